#include "lsm/read_plan.h"

#include <algorithm>

namespace weir {
namespace {

// Of each run. A scan may stop early, and a long one reads ahead by itself.
constexpr std::size_t kBlocksOfAScan = 8;
constexpr std::size_t kRowsOfAScan = 32;
constexpr std::uint64_t kValueBytesOfAScan = 256 << 10;

}  // namespace

bool ReadPlan::Takes(const Table& table) const {
  return hints_.takes_local_files() || table.is_remote() || table.has_remote_values();
}

void ReadPlan::Append(Step step, std::string_view key, bool starts_chain) {
  step.key_offset = keys_.size();
  step.key_size = key.size();
  keys_ += key;
  if (starts_chain) chains_.push_back({steps_.size(), steps_.size()});
  steps_.push_back(step);
  chains_.back().end = steps_.size();
}

void ReadPlan::AddAlone(const Step& step, std::string_view key) {
  const Table& table = *step.ref->table;
  if (!Takes(table) || (step.hash && table.AskInMemory(*step.hash) == false)) return;
  Append(step, key, /*starts_chain=*/true);
}

void ReadPlan::AddLookUp(std::span<const TableRef* const> files, const Probe& probe,
                         bool every_version) {
  const std::size_t steps_before = steps_.size();
  bool is_likely_found = false;
  for (const TableRef* ref : files) {
    const Step step = {
        .ref = ref, .hash = ref->HashFor(probe), .filter_is_exact = ref->FiltersExactly(probe)};
    const std::optional<bool> may_hold = ref->table->AskInMemory(*step.hash);
    // The rare mistake of a filter is worth no file to be opened.
    if (!may_hold.value_or(!is_likely_found)) continue;
    if (Takes(*ref->table)) Append(step, probe.key, every_version || steps_.size() == steps_before);
    is_likely_found |= may_hold && step.filter_is_exact && !every_version;
    if (is_likely_found && !ref->table->is_remote()) return;
  }
}

void ReadPlan::AddClear(Run run, const Probe& probe) {
  if (const TableRef* ref = FileWithClears(run, probe.scope)) {
    AddAlone({.ref = ref, .hash = probe.hashes.clear()}, probe.scope);
  }
}

void ReadPlan::AddScan(const TableRef& ref, const Probe& from) {
  AddAlone({.ref = &ref,
            .hash = from.hashes.scope,
            .prefix_size = from.scope.size(),
            .blocks = kBlocksOfAScan},
           from.key);
}

void ReadPlan::AddBlocks(const TableRef& ref, std::string_view from, std::size_t prefix_size,
                         std::size_t blocks) {
  AddAlone({.ref = &ref, .prefix_size = prefix_size, .blocks = blocks}, from);
}

Status ReadPlan::Start() {
  for (const Step& step : steps_) step.ref->table->HintTail(hints_);
  WEIR_RETURN_IF_ERROR(hints_.Send());

  for (const Step& step : steps_) {
    const Table& table = *step.ref->table;
    if (step.hash) {
      WEIR_RETURN_IF_ERROR(table.HintFilter(*step.hash, step.ref->about_missing_pages(), hints_));
    }
    WEIR_RETURN_IF_ERROR(table.HintIndex(KeyOf(step), hints_));
  }
  WEIR_RETURN_IF_ERROR(hints_.Send());

  for (Chain& chain : chains_) WEIR_RETURN_IF_ERROR(HintBlocks(chain));
  return hints_.Send();
}

// Goes as far as the first step that is all but sure to find its row.
Status ReadPlan::HintBlocks(Chain& chain) {
  hints_.NextReader();
  while (chain.first_unhinted < chain.end) {
    Step& step = steps_[chain.first_unhinted++];
    const Table& table = *step.ref->table;
    std::optional<bool> may_hold;
    if (step.hash) {
      WEIR_ASSIGN_OR_RETURN(may_hold, table.Ask(*step.hash, step.ref->about_missing_pages()));
    }
    step.is_excluded = may_hold == false;
    if (step.is_excluded) continue;
    WEIR_RETURN_IF_ERROR(
        cursor_.HintBlocks(table, KeyOf(step), step.prefix_size, step.blocks, hints_));
    if (may_hold && step.filter_is_exact) break;
  }
  return {};
}

Status ReadPlan::Follow() {
  while (!chains_.empty()) {
    for (Chain& chain : chains_) WEIR_RETURN_IF_ERROR(Follow(chain));
    WEIR_RETURN_IF_ERROR(hints_.Send());
    std::erase_if(chains_, [](const Chain& chain) { return chain.first == chain.end; });
  }
  return {};
}

// A block is read twice this way, so that needs a reason: it may point to values, or it may lack
// the row, which would leave a look-up to wait for the store all alone.
Status ReadPlan::Follow(Chain& chain) {
  const auto steps = [&](std::size_t begin, std::size_t end) {
    return std::span(steps_).subspan(begin, end - begin);
  };
  const auto has_values = [&](const Step& step) {
    const Table& table = *step.ref->table;
    return !step.is_excluded &&
           (hints_.takes_local_files() ? !table.value_files().empty() : table.has_remote_values());
  };
  const auto is_remote = [](const Step& step) {
    return step.ref->table->is_remote() && step.ref->table->AskInMemory(*step.hash) != false;
  };
  const std::span<const Step> hinted = steps(chain.first, chain.first_unhinted);
  const bool may_go_on = std::ranges::any_of(steps(chain.first_unhinted, chain.end), is_remote);
  chain.first = chain.end;
  if (!may_go_on && std::ranges::none_of(hinted, has_values)) return {};

  for (const Step& step : hinted) {
    if (step.is_excluded) continue;
    WEIR_ASSIGN_OR_RETURN(const bool found, HintValues(step));
    if (found) return {};
  }
  chain.first = chain.first_unhinted;
  return HintBlocks(chain);
}

// False if the file has none of the step's rows.
Result<bool> ReadPlan::HintValues(const Step& step) {
  const Table& table = *step.ref->table;
  const std::string_view key = KeyOf(step);
  const auto is_wanted = [&] {
    return step.prefix_size == 0 ? cursor_.key() == key
                                 : cursor_.key().starts_with(key.substr(0, step.prefix_size));
  };
  hints_.NextReader();
  cursor_.Open(table);
  WEIR_RETURN_IF_ERROR(cursor_.Seek(key));
  const bool found = is_wanted();
  std::uint64_t bytes = 0;
  for (std::size_t rows = 1; is_wanted(); ++rows) {
    if (IsIndirect(cursor_.row())) {
      WEIR_ASSIGN_OR_RETURN(const ValuePointer pointer, table.PointerIn(cursor_.row()));
      table.HintValue(pointer, hints_);
      bytes += pointer.stored_size;
    }
    if (step.prefix_size == 0 || rows == kRowsOfAScan || bytes > kValueBytesOfAScan) break;
    WEIR_RETURN_IF_ERROR(cursor_.Next());
  }
  return found;
}

}  // namespace weir
