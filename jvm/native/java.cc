#include "java.h"

#include <limits>

namespace weir::jni {
namespace {

// Null if the heap is full. REQUIRES: the size fits a jsize.
jbyteArray NewArray(JNIEnv* env, std::string_view bytes) {
  const auto size = static_cast<jsize>(bytes.size());
  jbyteArray array = env->NewByteArray(size);
  if (array != nullptr && size > 0) {
    env->SetByteArrayRegion(array, 0, size, reinterpret_cast<const jbyte*>(bytes.data()));
  }
  return array;
}

// Frees the local references of a callback, of which one native call may make millions.
class LocalFrame {
 public:
  explicit LocalFrame(JNIEnv* env) : env_(env), pushed_(env->PushLocalFrame(4) == JNI_OK) {}
  LocalFrame(const LocalFrame&) = delete;
  LocalFrame& operator=(const LocalFrame&) = delete;
  ~LocalFrame() {
    if (pushed_) env_->PopLocalFrame(nullptr);
  }

 private:
  JNIEnv* env_;
  bool pushed_;
};

}  // namespace

std::string FromJava(JNIEnv* env, jbyteArray bytes) {
  return FromJava(env, bytes, bytes != nullptr ? env->GetArrayLength(bytes) : 0);
}

std::string FromJava(JNIEnv* env, jbyteArray bytes, jsize size) {
  std::string copy(size, '\0');
  if (size > 0) env->GetByteArrayRegion(bytes, 0, size, reinterpret_cast<jbyte*>(copy.data()));
  return copy;
}

std::vector<std::string> FromJava(JNIEnv* env, jobjectArray arrays) {
  std::vector<std::string> copies;
  for (jsize i = 0; i < env->GetArrayLength(arrays); ++i) {
    jobject element = env->GetObjectArrayElement(arrays, i);
    copies.push_back(FromJava(env, static_cast<jbyteArray>(element)));
    env->DeleteLocalRef(element);
  }
  return copies;
}

Result<jbyteArray> ToJava(JNIEnv* env, std::string_view bytes) {
  if (bytes.size() > std::numeric_limits<jsize>::max()) {
    return Status(StatusCode::kLimitExceeded,
                  std::to_string(bytes.size()) + " bytes are more than a Java array can hold");
  }
  jbyteArray array = NewArray(env, bytes);
  WEIR_RETURN_IF_ERROR(JavaStatus(env));
  return array;
}

Status JavaStatus(JNIEnv* env) {
  if (env->ExceptionCheck() == JNI_FALSE) return {};
  return {StatusCode::kCancelled, "Java code threw an exception"};
}

Result<std::string> CallBack(JNIEnv* env, jobject callback, std::string_view first,
                             std::string_view second) {
  const LocalFrame frame(env);
  WEIR_RETURN_IF_ERROR(JavaStatus(env));
  jmethodID call = env->GetMethodID(env->GetObjectClass(callback), "call", "([B[B)[B");
  WEIR_RETURN_IF_ERROR(JavaStatus(env));
  WEIR_ASSIGN_OR_RETURN(jbyteArray first_array, ToJava(env, first));
  WEIR_ASSIGN_OR_RETURN(jbyteArray second_array, ToJava(env, second));
  jobject result = env->CallObjectMethod(callback, call, first_array, second_array);
  WEIR_RETURN_IF_ERROR(JavaStatus(env));
  return FromJava(env, static_cast<jbyteArray>(result));
}

// An exception that is pending stays. Each step that fails leaves one of its own.
void Caller::Throw(const Status& failure) const noexcept {
  if (env_->ExceptionCheck() == JNI_TRUE) return;
  const auto text = binding::Catch([&]() -> Result<std::string> { return failure.ToString(); });
  jmethodID describe = env_->GetMethodID(env_->GetObjectClass(library_), "exception",
                                         "([B)Ljava/lang/RuntimeException;");
  if (describe == nullptr) return;
  jbyteArray message = NewArray(env_, text.ok() ? *text : failure.message());
  if (message == nullptr) return;
  jobject exception = env_->CallObjectMethod(library_, describe, message);
  if (env_->ExceptionCheck() == JNI_FALSE) env_->Throw(static_cast<jthrowable>(exception));
}

}  // namespace weir::jni
