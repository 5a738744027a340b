#include "snapshot/object_store/aws_runtime.h"

#include <aws/common/shutdown_types.h>
#include <aws/io/channel_bootstrap.h>
#include <aws/io/event_loop.h>
#include <aws/io/host_resolver.h>
#include <aws/io/tls_channel_handler.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <new>
#include <system_error>
#include <thread>
#include <utility>

#include "base/error.h"
#include "snapshot/object_store/cancel.h"

namespace weir {
namespace {

constexpr std::chrono::seconds kTimeToEndThreads(2);
constexpr std::uint64_t kLatestExpiry = 7258118400;  // In 2200. More could overflow the clock.

Status Failure(int error) {
  return {StatusCode::kIoError, error != 0 ? aws_error_str(error) : "it gave none"};
}

std::string TextOf(aws_byte_cursor bytes) {
  return bytes.len == 0 ? "" : std::string(reinterpret_cast<const char*>(bytes.ptr), bytes.len);
}

S3Credentials KeysOf(const aws_credentials* given) {
  S3Credentials keys = {TextOf(aws_credentials_get_access_key_id(given)),
                        TextOf(aws_credentials_get_secret_access_key(given)),
                        TextOf(aws_credentials_get_session_token(given))};
  const std::uint64_t expiry = aws_credentials_get_expiration_timepoint_seconds(given);
  if (expiry < kLatestExpiry) keys.expires = std::chrono::sys_seconds(std::chrono::seconds(expiry));
  return keys;
}

}  // namespace

// The library's callbacks share it, since they may come after a search has been given up.
struct AwsRuntime::Progress {
  using Share = std::shared_ptr<Progress>;

  static void OnAnswer(aws_credentials* given, int code, void* share) {
    const std::unique_ptr<Share> self(static_cast<Share*>(share));
    Progress& progress = **self;
    const std::lock_guard lock(progress.mutex);
    if (given != nullptr) aws_credentials_acquire(given);
    progress.credentials.reset(given);
    progress.error = code;
    progress.asking = false;
    progress.changed.notify_all();
  }

  static void OnThreadsEnded(void* share) {
    const std::unique_ptr<Share> self(static_cast<Share*>(share));
    Progress& progress = **self;
    const std::lock_guard lock(progress.mutex);
    --progress.owners_of_threads;
    progress.changed.notify_all();
  }

  std::mutex mutex;
  std::condition_variable_any changed;
  int owners_of_threads = 0;
  bool asking = false;
  int error = 0;
  AwsOwned<aws_credentials, aws_credentials_release> credentials;
};

AwsRuntime::AwsRuntime(std::string ca_bundle)
    : ca_bundle_(std::move(ca_bundle)), progress_(std::make_shared<Progress>()) {
  // Never undone, because the host may use the library too.
  static std::once_flag initialized;
  std::call_once(initialized, aws_auth_library_init, aws_default_allocator());
}

// A thread that is still ending could meet the process's exit.
AwsRuntime::~AwsRuntime() {
  if (tls_ != nullptr) aws_tls_ctx_release(tls_);
  if (bootstrap_ != nullptr) aws_client_bootstrap_release(bootstrap_);
  if (resolver_ != nullptr) aws_host_resolver_release(resolver_);
  if (loops_ != nullptr) aws_event_loop_group_release(loops_);
  std::unique_lock lock(progress_->mutex);
  if (progress_->asking) return;
  progress_->changed.wait_for(lock, kTimeToEndThreads,
                              [&] { return progress_->owners_of_threads == 0; });
}

Result<aws_client_bootstrap*> AwsRuntime::Bootstrap() {
  if (bootstrap_ != nullptr) return bootstrap_;
  aws_allocator* const allocator = aws_default_allocator();
  // A call that fails may or may not tell of its end, so its share is left to it.
  const auto count = [&](auto* owner) {
    const std::lock_guard lock(progress_->mutex);
    if (owner != nullptr) ++progress_->owners_of_threads;
    return owner;
  };
  aws_shutdown_callback_options ending = {Progress::OnThreadsEnded, new Progress::Share(progress_)};
  loops_ = count(aws_event_loop_group_new_default(allocator, 1, &ending));
  if (loops_ == nullptr) return Failure(aws_last_error());

  ending.shutdown_callback_user_data = new Progress::Share(progress_);
  aws_host_resolver_default_options names = {
      .max_entries = 4, .el_group = loops_, .shutdown_options = &ending};
  resolver_ = count(aws_host_resolver_new_default(allocator, &names));
  if (resolver_ == nullptr) return Failure(aws_last_error());

  const aws_client_bootstrap_options both = {.event_loop_group = loops_,
                                             .host_resolver = resolver_};
  bootstrap_ = aws_client_bootstrap_new(allocator, &both);
  if (bootstrap_ == nullptr) return Failure(aws_last_error());
  return bootstrap_;
}

Result<aws_tls_ctx*> AwsRuntime::Tls() {
  if (tls_ != nullptr) return tls_;
  aws_tls_ctx_options options{};
  aws_tls_ctx_options_init_default_client(&options, aws_default_allocator());
  if (ca_bundle_.empty() || aws_tls_ctx_options_override_default_trust_store_from_path(
                                &options, nullptr, ca_bundle_.c_str()) == AWS_OP_SUCCESS) {
    tls_ = aws_tls_client_ctx_new(aws_default_allocator(), &options);
  }
  const int error = aws_last_error();
  aws_tls_ctx_options_clean_up(&options);
  if (tls_ != nullptr) return tls_;
  return Error(StatusCode::kInvalidArgument,
               "cannot load the certificates to trust, so set AWS_CA_BUNDLE to a file of them: {}",
               aws_error_str(error));
}

Result<S3Credentials> AwsRuntime::Ask(aws_credentials_provider* provider,
                                      std::chrono::seconds patience,
                                      const std::stop_token& cancel) {
  if (provider == nullptr) {
    return Status(StatusCode::kInvalidArgument, "its settings are wrong or incomplete");
  }
  const std::shared_ptr<aws_credentials_provider> owned(provider, aws_credentials_provider_release);
  std::unique_lock lock(progress_->mutex);
  // On a thread of its own, because a credential_process runs within the call, and may hang.
  std::thread asker;
  try {
    asker = std::thread([owned, progress = progress_] {
      auto* const share = new (std::nothrow) Progress::Share(progress);
      if (share != nullptr &&
          aws_credentials_provider_get_credentials(owned.get(), Progress::OnAnswer, share) != 0) {
        Progress::OnAnswer(nullptr, aws_last_error(), share);
      }
    });
  } catch (const std::system_error& error) {
    return Error(StatusCode::kOutOfMemory, "cannot start a thread: {}", error.code().message());
  }
  progress_->asking = true;
  if (!progress_->changed.wait_for(lock, cancel, patience, [&] { return !progress_->asking; })) {
    asker.detach();
    WEIR_RETURN_IF_ERROR(CheckCancelled(cancel));
    return Error(StatusCode::kIoError, "it gave no answer in {} s", patience.count());
  }
  lock.unlock();
  asker.join();
  if (!progress_->credentials) return Failure(progress_->error);
  return KeysOf(progress_->credentials.get());
}

}  // namespace weir
