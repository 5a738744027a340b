// The methods of NativeLibrary.java that concern cuts and their entries.

#include <utility>

#include "java.h"
#include "scan.h"
#include "wire.h"

namespace weir::jni {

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

JNIEXPORT jlong Java_weir_jvm_NativeLibrary_scanCut(JNIEnv* env, jobject library, jlong pending,
                                                    jobjectArray state_names,
                                                    jboolean with_values) {
  return Caller(env, library).Guard([&]() -> Result<jlong> {
    WEIR_ASSIGN_OR_RETURN(const Cut cut, Borrow<PendingCut>(pending).Wait());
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
