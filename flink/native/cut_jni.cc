// The methods of Native.java that concern cuts and their entries.

#include <algorithm>
#include <utility>

#include "java.h"
#include "weir/cut.h"
#include "wire.h"

namespace weir::jni {
namespace {

constexpr std::size_t kBatchBytes = 64 << 10;

struct Scan {
  EntryCursor cursor;
  std::vector<std::string> names;  // Java knows a state by its place here.
  bool with_values = false;
};

Result<jbyteArray> NextBatch(JNIEnv* env, Scan& scan) {
  Reply batch;
  const StateDescriptor* state = nullptr;
  auto name = scan.names.end();
  while (batch.size() < kBatchBytes) {
    WEIR_ASSIGN_OR_RETURN(const StateEntry* entry, scan.cursor.Next());
    if (entry == nullptr) break;
    const bool new_state = std::exchange(state, entry->state) != entry->state;
    if (new_state) name = std::ranges::find(scan.names, state->name);
    if (name == scan.names.end()) continue;
    batch.AddPiece(new_state ? std::string_view(state->host_data) : "");
    batch.AddInteger(static_cast<std::int32_t>(name - scan.names.begin()));
    batch.AddInteger(entry->group);
    batch.AddInteger(entry->time);
    batch.AddPiece(entry->key);
    batch.AddPiece(entry->name_space);
    batch.AddPiece(entry->map_key);
    batch.AddPiece(scan.with_values ? entry->value : "");
  }
  return ToJava(env, batch.overflow());
}

}  // namespace

extern "C" {

JNIEXPORT jbyteArray Java_weir_flink_Native_awaitCut(JNIEnv* env, jclass, jlong pending) {
  return Guarded(env, [&]() -> Result<jbyteArray> {
    WEIR_ASSIGN_OR_RETURN(const Cut cut, Borrow<PendingCut>(pending).Wait());
    Reply reply;
    reply.AddPiece(cut.description());
    for (const CutFile& file : cut.files()) {
      reply.AddPiece(file.id);
      reply.AddPiece(file.path);
    }
    return ToJava(env, reply.overflow());
  });
}

JNIEXPORT void Java_weir_flink_Native_verifyFile(JNIEnv* env, jclass, jlong pending,
                                                 jbyteArray id) {
  Guarded(env, [&]() -> Result<bool> {
    WEIR_ASSIGN_OR_RETURN(const Cut cut, Borrow<PendingCut>(pending).Wait());
    WEIR_RETURN_IF_ERROR(cut.Verify({.id = FromJava(env, id)}));
    return true;
  });
}

JNIEXPORT void Java_weir_flink_Native_freeCut(JNIEnv*, jclass, jlong pending) {
  Free<PendingCut>(pending);
}

JNIEXPORT jlong Java_weir_flink_Native_openScan(JNIEnv* env, jclass, jlong pending,
                                                jobjectArray state_names, jboolean with_values) {
  return Guarded(env, [&]() -> Result<jlong> {
    WEIR_ASSIGN_OR_RETURN(const Cut cut, Borrow<PendingCut>(pending).Wait());
    std::vector<std::string> names = FromJava(env, state_names);
    EntryCursor cursor = names.size() == 1 ? cut.Entries("", names.front()) : cut.Entries();
    return Release(
        std::make_unique<Scan>(Scan{std::move(cursor), std::move(names), with_values == JNI_TRUE}));
  });
}

JNIEXPORT jbyteArray Java_weir_flink_Native_nextBatch(JNIEnv* env, jclass, jlong scan) {
  return Guarded(env, [&] { return NextBatch(env, Borrow<Scan>(scan)); });
}

JNIEXPORT void Java_weir_flink_Native_freeScan(JNIEnv*, jclass, jlong scan) { Free<Scan>(scan); }

}  // extern "C"

}  // namespace weir::jni
