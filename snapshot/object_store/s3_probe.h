#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "snapshot/object_store/s3_address.h"
#include "snapshot/object_store/s3_client.h"

namespace weir {

// Finds out whether a server does what publishing relies on, by trying it on an object of its own.
// That object's name is one that ObjectStore never shows. Thread-safe.
class S3Probe {
 public:
  // Both must outlive the probe.
  S3Probe(S3Client& client, const S3Address& address) : client_(client), address_(address) {}

  // kIncompatible if the server falls short. That verdict is kept, as success is; after any other
  // failure the next call tries again.
  Status CheckServer(const std::stop_token& cancel);

  // Deletes the objects of probes that were killed, or were not allowed to delete.
  Status RemoveLeftovers(const std::stop_token& cancel);

 private:
  Status TryOnce(const std::stop_token& cancel);
  Status Examine(const std::string& name, const std::stop_token& cancel);
  Status DeleteOld(const std::vector<ObjectInfo>& listed, const std::stop_token& cancel);

  S3Client& client_;
  const S3Address& address_;
  std::mutex mutex_;
  std::condition_variable_any ended_;
  bool running_ = false;
  std::optional<Status> verdict_;
};

}  // namespace weir
