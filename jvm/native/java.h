#pragma once

// What every native method needs. Text crosses as UTF-8 bytes, because JNI's strings are not UTF-8.

#include <jni.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "binding/catch.h"

namespace weir::jni {

std::string FromJava(JNIEnv* env, jbyteArray bytes);
std::string FromJava(JNIEnv* env, jbyteArray bytes, jsize size);  // Only its start.
std::vector<std::string> FromJava(JNIEnv* env, jobjectArray arrays);
Result<jbyteArray> ToJava(JNIEnv* env, std::string_view bytes);

// A failure if Java code has thrown. The exception stays pending, and is what the caller sees.
Status JavaStatus(JNIEnv* env);

// Calls the `byte[] call(byte[], byte[])` of a NativeLibrary.Callback.
Result<std::string> CallBack(JNIEnv* env, jobject callback, std::string_view first,
                             std::string_view second);

// The Java side of a native method.
class Caller {
 public:
  Caller(JNIEnv* env, jobject library) : env_(env), library_(library) {}

  // Yields the value, or else raises the engine's exception.
  template <typename T>
  T Return(const Result<T>& result) const noexcept {
    Return(result.status());
    return result.ok() ? *result : T();
  }
  void Return(const Status& status) const noexcept {
    if (!status.ok()) [[unlikely]] {
      Throw(status);
    }
  }

  // For a method that uses no session or cursor, which catch exceptions themselves.
  auto Guard(const auto& body) const noexcept { return Return(binding::Catch(body)); }

 private:
  void Throw(const Status& failure) const noexcept;

  JNIEnv* env_;
  jobject library_;
};

// Java holds a native object as a long, and frees it with Free().
template <typename T>
jlong Release(std::unique_ptr<T> object) {
  return reinterpret_cast<jlong>(object.release());
}

template <typename T>
T& Borrow(jlong address) {
  return *reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr): as JNI demands.
}

template <typename T>
void Free(jlong address) {
  delete &Borrow<T>(address);
}

}  // namespace weir::jni
