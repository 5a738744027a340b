#pragma once

#include <aws/auth/credentials.h>
#include <aws/io/event_loop.h>
#include <aws/io/host_resolver.h>

#include <chrono>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "weir/s3.h"

namespace weir {

template <auto Release>
struct AwsReleasing {
  void operator()(auto* object) const { Release(object); }
};
template <typename T, auto Release>
using AwsOwned = std::unique_ptr<T, AwsReleasing<Release>>;

// What the providers of aws-c-auth run on. It starts its threads only when one needs them, and
// lasts for one search, so that none are left in the host's process. For one thread.
class AwsRuntime {
 public:
  explicit AwsRuntime(std::string ca_bundle);
  AwsRuntime(const AwsRuntime&) = delete;
  AwsRuntime& operator=(const AwsRuntime&) = delete;
  ~AwsRuntime();

  Result<aws_client_bootstrap*> Bootstrap();
  Result<aws_tls_ctx*> Tls();

  // Takes over a provider that was just made, or null if that failed, and waits for its answer.
  Result<S3Credentials> Ask(aws_credentials_provider* provider, std::chrono::seconds patience,
                            const std::stop_token& cancel);

 private:
  struct Progress;

  const std::string ca_bundle_;
  const std::shared_ptr<Progress> progress_;
  aws_event_loop_group* loops_ = nullptr;
  aws_host_resolver* resolver_ = nullptr;
  aws_client_bootstrap* bootstrap_ = nullptr;
  aws_tls_ctx* tls_ = nullptr;
};

}  // namespace weir
