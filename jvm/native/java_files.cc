#include "java_files.h"

#include <array>
#include <string>
#include <utility>

#include "java.h"

namespace weir::jni {
namespace {

// Attaching costs more than a read from a fast store, so a thread stays attached until it ends.
class Attachment {
 public:
  Attachment() = default;
  Attachment(const Attachment&) = delete;
  Attachment& operator=(const Attachment&) = delete;
  ~Attachment() {
    if (attached_to_ != nullptr) attached_to_->DetachCurrentThread();
  }

  // Null if the JVM has no room for the thread.
  static JNIEnv* OfThisThread(JavaVM* jvm) {
    void* env = nullptr;
    if (jvm->GetEnv(&env, JNI_VERSION_1_8) == JNI_OK) return static_cast<JNIEnv*>(env);
    thread_local Attachment attachment;
    auto name = std::to_array("weir");
    JavaVMAttachArgs arguments{.version = JNI_VERSION_1_8, .name = name.data(), .group = nullptr};
    // As a daemon, it does not keep the JVM from exiting.
    if (jvm->AttachCurrentThreadAsDaemon(&env, &arguments) != JNI_OK) return nullptr;
    attachment.attached_to_ = jvm;
    return static_cast<JNIEnv*>(env);
  }

 private:
  JavaVM* attached_to_ = nullptr;
};

// Lets any thread call Java, and leaves its references and its pending exception as they were.
class Visit {
 public:
  explicit Visit(JavaVM* jvm) : env_(Attachment::OfThisThread(jvm)) {
    if (env_ == nullptr) return;
    pending_ = env_->ExceptionOccurred();
    env_->ExceptionClear();
    entered_ = env_->PushLocalFrame(kReferences) == JNI_OK;
  }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit() {
    if (env_ == nullptr) return;
    env_->ExceptionClear();
    if (entered_) env_->PopLocalFrame(nullptr);
    if (pending_ == nullptr) return;
    env_->Throw(pending_);
    env_->DeleteLocalRef(pending_);
  }

  // Whether Java may be called.
  bool ok() const { return entered_ && env_->ExceptionCheck() == JNI_FALSE; }
  JNIEnv* env() const { return env_; }

 private:
  static constexpr jint kReferences = 8;

  JNIEnv* const env_;
  jthrowable pending_ = nullptr;
  bool entered_ = false;
};

// A reference that every thread may use. It is null if the JVM has no room for it.
class SharedReference {
 public:
  SharedReference(JavaVM* jvm, JNIEnv* env, jobject local)
      : jvm_(jvm), object_(env->NewGlobalRef(local)) {}
  SharedReference(const SharedReference&) = delete;
  SharedReference& operator=(const SharedReference&) = delete;
  ~SharedReference() {
    if (JNIEnv* env = Attachment::OfThisThread(jvm_); env != nullptr) env->DeleteGlobalRef(object_);
  }

  jobject get() const { return object_; }

 private:
  JavaVM* const jvm_;
  jobject object_;
};

// RemoteReads.java catches all else. It may pass, so the read is tried again.
Status Exhausted() { return {StatusCode::kIoError, "the JVM lacks the memory or threads to read"}; }

class JavaFiles final : public RemoteFiles {
 public:
  struct Methods {
    jmethodID start = nullptr;
    jmethodID await = nullptr;
    jmethodID cancel = nullptr;
    jmethodID place_of = nullptr;
  };

  JavaFiles(JavaVM* jvm, JNIEnv* env, jobject reads, const Methods& methods)
      : jvm_(jvm), reads_(jvm, env, reads), methods_(methods) {}

  bool has_object() const { return reads_.get() != nullptr; }

  Status Read(std::string_view id, std::uint64_t offset, std::span<char> out,
              const std::stop_token& cancel) override {
    const Visit visit(jvm_);
    if (!visit.ok()) return Exhausted();
    JNIEnv* env = visit.env();
    jobject target = env->NewDirectByteBuffer(out.data(), static_cast<jlong>(out.size()));
    if (!visit.ok()) return Exhausted();
    const Result<jbyteArray> name = ToJava(env, id);
    if (!name.ok()) return Exhausted();
    jobject started = env->CallObjectMethod(reads_.get(), methods_.start, *name,
                                            static_cast<jlong>(offset), target);
    if (!visit.ok()) return Exhausted();

    const SharedReference read(jvm_, env, started);
    if (read.get() == nullptr) return Exhausted();
    const std::stop_callback on_cancel(cancel, [&] { Cancel(read.get()); });
    jobject reply = env->CallObjectMethod(reads_.get(), methods_.await, started, target);
    if (!visit.ok()) return Exhausted();
    if (reply == nullptr) return {};
    const std::string failure = FromJava(env, static_cast<jbyteArray>(reply));
    return {static_cast<StatusCode>(failure.front()), failure.substr(1)};
  }

  std::string PlaceOf(std::string_view id) const override {
    const Visit visit(jvm_);
    if (!visit.ok()) return std::string(id);
    const Result<jbyteArray> name = ToJava(visit.env(), id);
    if (!name.ok()) return std::string(id);
    jobject place = visit.env()->CallObjectMethod(reads_.get(), methods_.place_of, *name);
    return visit.ok() ? FromJava(visit.env(), static_cast<jbyteArray>(place)) : std::string(id);
  }

 private:
  void Cancel(jobject read) const {
    const Visit visit(jvm_);
    if (visit.ok()) visit.env()->CallVoidMethod(reads_.get(), methods_.cancel, read);
  }

  JavaVM* const jvm_;
  const SharedReference reads_;
  const Methods methods_;
};

}  // namespace

Result<std::shared_ptr<RemoteFiles>> FilesInJava(JNIEnv* env, jobject reads) {
  jclass type = env->GetObjectClass(reads);
  const auto find = [&](const char* name, const char* signature) {
    return JavaStatus(env).ok() ? env->GetMethodID(type, name, signature) : nullptr;
  };
  const JavaFiles::Methods methods{
      .start = find("start", "([BJLjava/nio/ByteBuffer;)Ljava/util/concurrent/Future;"),
      .await = find("await", "(Ljava/util/concurrent/Future;Ljava/nio/ByteBuffer;)[B"),
      .cancel = find("cancel", "(Ljava/util/concurrent/Future;)V"),
      .place_of = find("placeOf", "([B)[B")};
  WEIR_RETURN_IF_ERROR(JavaStatus(env));
  JavaVM* jvm = nullptr;
  env->GetJavaVM(&jvm);
  auto files = std::make_shared<JavaFiles>(jvm, env, reads, methods);
  if (!files->has_object()) return Status::OutOfMemory();
  return files;
}

}  // namespace weir::jni
