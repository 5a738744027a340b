// The methods of NativeLibrary.java that concern cuts and their entries.

#include <utility>

#include "held_cut.h"
#include "java.h"
#include "java_files.h"
#include "scan.h"
#include "wire.h"

namespace weir::jni {

extern "C" {

JNIEXPORT jbyteArray Java_weir_jvm_NativeLibrary_awaitCut(JNIEnv* env, jobject library,
                                                          jlong held) {
  return Caller(env, library).Guard([&]() -> Result<jbyteArray> {
    WEIR_ASSIGN_OR_RETURN(const Cut cut, Borrow<HeldCut>(held).Wait());
    Reply reply;
    reply.AddPiece(cut.description());
    for (const CutFile& file : cut.files()) {
      reply.AddPiece(file.id);
      reply.AddPiece(file.path);
    }
    return ToJava(env, reply.overflow());
  });
}

JNIEXPORT void Java_weir_jvm_NativeLibrary_cancelCut(JNIEnv*, jobject, jlong held) {
  Borrow<HeldCut>(held).stop.request_stop();
}

JNIEXPORT jlong Java_weir_jvm_NativeLibrary_copyCut(JNIEnv* env, jobject library, jlong held) {
  return Caller(env, library).Guard([&]() -> Result<jlong> {
    return Release(std::make_unique<HeldCut>(Borrow<HeldCut>(held)));
  });
}

JNIEXPORT jbyteArray Java_weir_jvm_NativeLibrary_fetchFile(JNIEnv* env, jobject library,
                                                           jlong address, jbyteArray id) {
  return Caller(env, library).Guard([&]() -> Result<jbyteArray> {
    auto& held = Borrow<HeldCut>(address);
    const CutFile file{.id = FromJava(env, id)};
    WEIR_ASSIGN_OR_RETURN(const Cut cut, held.Wait());
    WEIR_ASSIGN_OR_RETURN(held.fetched, cut.Fetch(file, held.stop.get_token()));
    WEIR_RETURN_IF_ERROR(cut.Verify(file));
    return ToJava(env, *held.fetched);
  });
}

JNIEXPORT void Java_weir_jvm_NativeLibrary_freeCut(JNIEnv*, jobject, jlong held) {
  Free<HeldCut>(held);
}

JNIEXPORT jlong Java_weir_jvm_NativeLibrary_storeCut(JNIEnv* env, jobject library, jlong held,
                                                     jobject reads) {
  return Caller(env, library).Guard([&]() -> Result<jlong> {
    WEIR_ASSIGN_OR_RETURN(const Cut cut, Borrow<HeldCut>(held).Wait());
    WEIR_ASSIGN_OR_RETURN(auto place, FilesInJava(env, reads));
    WEIR_ASSIGN_OR_RETURN(StoredCut stored, cut.StoreAt(std::move(place)));
    return Release(std::make_unique<StoredCut>(std::move(stored)));
  });
}

JNIEXPORT void Java_weir_jvm_NativeLibrary_settleStoredCut(JNIEnv* env, jobject library,
                                                           jlong address, jboolean is_complete) {
  Caller(env, library).Guard([&] {
    const auto& stored = Borrow<StoredCut>(address);
    if (is_complete == JNI_TRUE) {
      stored.Confirm();
    } else {
      stored.Withdraw();
    }
    return Status();
  });
}

JNIEXPORT void Java_weir_jvm_NativeLibrary_freeStoredCut(JNIEnv*, jobject, jlong stored) {
  Free<StoredCut>(stored);
}

JNIEXPORT jlong Java_weir_jvm_NativeLibrary_scanCut(JNIEnv* env, jobject library, jlong held,
                                                    jobjectArray state_names,
                                                    jboolean with_values) {
  return Caller(env, library).Guard([&]() -> Result<jlong> {
    WEIR_ASSIGN_OR_RETURN(const Cut cut, Borrow<HeldCut>(held).Wait());
    std::vector<std::string> names = FromJava(env, state_names);
    std::vector<EntryCursor> cursors;
    cursors.push_back(names.size() == 1 ? cut.Entries("", names.front()) : cut.Entries());
    return Release(
        std::make_unique<Scan>(std::move(cursors), std::move(names), with_values == JNI_TRUE));
  });
}

JNIEXPORT jbyteArray Java_weir_jvm_NativeLibrary_nextBatch(JNIEnv* env, jobject library,
                                                           jlong address) {
  return Caller(env, library).Return(Borrow<Scan>(address).NextBatch(env));
}

JNIEXPORT void Java_weir_jvm_NativeLibrary_freeScan(JNIEnv*, jobject, jlong scan) {
  Free<Scan>(scan);
}

}  // extern "C"

}  // namespace weir::jni
