// The methods of NativeLibrary.java that concern cuts and their entries.

#include <algorithm>
#include <utility>

#include "binding/cursor.h"
#include "java.h"
#include "wire.h"

namespace weir::jni {
namespace {

constexpr std::size_t kBatchBytes = 64 << 10;

struct Scan {
  binding::Cursor cursor;
  std::vector<std::string> names;  // Java knows a state by its place here.
  bool with_values = false;
};

Result<jbyteArray> NextBatch(JNIEnv* env, const Scan& scan, EntryCursor& entries) {
  Reply batch;
  const StateDescriptor* state = nullptr;
  auto name = scan.names.end();
  while (batch.size() < kBatchBytes) {
    WEIR_ASSIGN_OR_RETURN(const StateEntry* entry, entries.Next());
    if (entry == nullptr) break;
    const bool new_state = std::exchange(state, entry->state) != entry->state;
    if (new_state) name = std::ranges::find(scan.names, state->name);
    if (name == scan.names.end()) continue;
    batch.AddInteger(std::int32_t{new_state});
    if (new_state) batch.AddPiece(state->host_data);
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

JNIEXPORT jbyteArray Java_weir_jvm_NativeLibrary_awaitCut(JNIEnv* env, jobject library,
                                                          jlong pending) {
  return Caller(env, library).Guard([&]() -> Result<jbyteArray> {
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

JNIEXPORT void Java_weir_jvm_NativeLibrary_verifyFile(JNIEnv* env, jobject library, jlong pending,
                                                      jbyteArray id) {
  Caller(env, library).Guard([&]() -> Status {
    WEIR_ASSIGN_OR_RETURN(const Cut cut, Borrow<PendingCut>(pending).Wait());
    return cut.Verify({.id = FromJava(env, id)});
  });
}

JNIEXPORT void Java_weir_jvm_NativeLibrary_freeCut(JNIEnv*, jobject, jlong pending) {
  Free<PendingCut>(pending);
}

JNIEXPORT jlong Java_weir_jvm_NativeLibrary_openScan(JNIEnv* env, jobject library, jlong pending,
                                                     jobjectArray state_names,
                                                     jboolean with_values) {
  return Caller(env, library).Guard([&]() -> Result<jlong> {
    WEIR_ASSIGN_OR_RETURN(const Cut cut, Borrow<PendingCut>(pending).Wait());
    std::vector<std::string> names = FromJava(env, state_names);
    EntryCursor cursor = names.size() == 1 ? cut.Entries("", names.front()) : cut.Entries();
    return Release(std::make_unique<Scan>(
        Scan{binding::Cursor(std::move(cursor)), std::move(names), with_values == JNI_TRUE}));
  });
}

JNIEXPORT jbyteArray Java_weir_jvm_NativeLibrary_nextBatch(JNIEnv* env, jobject library,
                                                           jlong address) {
  Scan& scan = Borrow<Scan>(address);
  return Caller(env, library).Return(scan.cursor.Run([&](EntryCursor& entries) {
    return NextBatch(env, scan, entries);
  }));
}

JNIEXPORT void Java_weir_jvm_NativeLibrary_freeScan(JNIEnv*, jobject, jlong scan) {
  Free<Scan>(scan);
}

}  // extern "C"

}  // namespace weir::jni
