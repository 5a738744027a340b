#include "scan.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "java.h"
#include "wire.h"

namespace weir::jni {
namespace {

constexpr std::size_t kBatchBytes = 64 << 10;

}  // namespace

Result<const StateEntry*> EntriesByGroup::Next() {
  if (cursors_.empty()) return nullptr;
  if (heads_.empty()) {
    for (EntryCursor& cursor : cursors_) {
      WEIR_ASSIGN_OR_RETURN(heads_.emplace_back(), cursor.Next());
    }
  } else if (heads_[current_] != nullptr) {
    WEIR_ASSIGN_OR_RETURN(heads_[current_], cursors_[current_].Next());
  }
  const auto group_of = [](const StateEntry* head) {
    return head != nullptr ? head->group : std::numeric_limits<KeyGroup>::max();
  };
  current_ = std::ranges::min_element(heads_, {}, group_of) - heads_.begin();
  return heads_[current_];
}

Result<jbyteArray> Scan::NextBatch(JNIEnv* env) noexcept {
  return cursor_.Run([&](EntriesByGroup& entries) -> Result<jbyteArray> {
    Reply batch;
    const StateDescriptor* state = nullptr;
    auto name = names_.end();
    while (batch.size() < kBatchBytes) {
      WEIR_ASSIGN_OR_RETURN(const StateEntry* entry, entries.Next());
      if (entry == nullptr) break;
      const bool new_state = std::exchange(state, entry->state) != entry->state;
      if (new_state) name = std::ranges::find(names_, state->name);
      if (name == names_.end()) continue;
      batch.AddInteger(std::int32_t{new_state});
      if (new_state) batch.AddPiece(state->host_data);
      batch.AddInteger(static_cast<std::int32_t>(name - names_.begin()));
      batch.AddInteger(entry->group);
      batch.AddInteger(entry->time);
      batch.AddPiece(entry->key);
      batch.AddPiece(entry->name_space);
      batch.AddPiece(entry->map_key);
      batch.AddPiece(with_values_ ? entry->value : "");
    }
    return ToJava(env, batch.overflow());
  });
}

}  // namespace weir::jni
