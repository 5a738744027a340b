#pragma once

// What every native method needs. Text crosses as UTF-8 bytes, because JNI's strings are not UTF-8.

#include <jni.h>

#include <exception>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "weir/status.h"

namespace weir::jni {

std::string FromJava(JNIEnv* env, jbyteArray bytes);
std::string FromJava(JNIEnv* env, jbyteArray bytes, jsize size);  // Only its start.
std::vector<std::string> FromJava(JNIEnv* env, jobjectArray arrays);
Result<jbyteArray> ToJava(JNIEnv* env, std::string_view bytes);

// A failure if Java code has thrown. The exception stays pending, and is what the caller sees.
Status JavaStatus(JNIEnv* env);

// Calls the `byte[] call(byte[], byte[])` of a Native.Callback.
Result<std::string> CallBack(JNIEnv* env, jobject callback, std::string_view first,
                             std::string_view second);

// Raises a WeirException, unless an exception is pending.
void Throw(JNIEnv* env, std::string_view message) noexcept;

// Runs the body of a native method, which returns a Result. No C++ exception may reach the JVM.
template <typename Body>
auto Guarded(JNIEnv* env, Body body) noexcept -> std::remove_cvref_t<decltype(*body())> {
  try {
    auto result = body();
    if (result.ok()) [[likely]] {
      return *result;
    }
    Throw(env, result.status().ToString());
  } catch (const std::exception& exception) {
    Throw(env, exception.what());
  }
  return {};
}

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
