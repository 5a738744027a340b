// The methods of NativeLibrary.java that concern no backend: the version, and scratch folders.

#include "base/temporary_folder.h"
#include "java.h"

namespace weir::jni {

extern "C" {

JNIEXPORT jbyteArray Java_weir_jvm_NativeLibrary_versionText(JNIEnv* env, jobject library) {
  return Caller(env, library).Guard([&] { return ToJava(env, WEIR_VERSION); });
}

// It is named as a backend's own folder is, so that backends sweep it.
JNIEXPORT jlong Java_weir_jvm_NativeLibrary_newFolder(JNIEnv* env, jobject library,
                                                      jbyteArray parent) {
  return Caller(env, library).Guard([&]() -> Result<jlong> {
    WEIR_ASSIGN_OR_RETURN(auto folder,
                          TemporaryFolder::Create(FromJava(env, parent), "weir-scratch-"));
    return Release(std::move(folder));
  });
}

JNIEXPORT jbyteArray Java_weir_jvm_NativeLibrary_folderPath(JNIEnv* env, jobject library,
                                                            jlong folder) {
  return Caller(env, library).Guard([&] {
    return ToJava(env, Borrow<TemporaryFolder>(folder).path());
  });
}

JNIEXPORT void Java_weir_jvm_NativeLibrary_freeFolder(JNIEnv*, jobject, jlong folder) {
  Free<TemporaryFolder>(folder);
}

}  // extern "C"

}  // namespace weir::jni
