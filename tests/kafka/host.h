#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "store_options.h"
#include "store_root.h"
#include "support/assertions.h"
#include "support/files.h"

namespace weir::test {

inline std::string Fixture(const std::string& store) {
  return WEIR_KAFKA_FIXTURES "/2/shop/" + store + "/0";
}

// Runs a store's backend as the Java side does, with the least memory that one can have.
class KafkaHost {
 public:
  // The root is `path` within the host's folder.
  explicit KafkaHost(const std::string& path = "root")
      : uri_(folder_ / path), root_(Must(kafka::StoreRoot::Open(uri_, "store", {}))) {
    options_.memory = MemoryBudget(MemoryBudget::kMinimumShare);
    backend_ = Must(Backend::Open(options_));
  }

  const TempDir& folder() const { return folder_; }
  const std::string& uri() const { return uri_; }
  Backend& backend() { return *backend_; }

  // Later lines of a description prevail.
  void Save(const std::string& lines = "", const std::string& current_at = "0") {
    const std::vector<StateDescriptor> states = backend_->states();
    StateDescriptor entries = *std::ranges::find(states, kafka::kEntries, &StateDescriptor::name);
    entries.host_data =
        "engine=kafka-streams\nkind=key-value\nformat=plain\ncurrent.at=" + current_at + "\n" +
        lines;
    Must(backend_->AmendState(entries));
    Must(root_.Publish(Must(backend_->Snapshot())));
  }

  // What was not saved is lost. The store must then be opened again.
  void Restore() {
    backend_.reset();
    const Snapshot newest = Must(root_.LoadNewest()).value();
    backend_ = Must(Backend::Restore(options_, Must(newest.Source(options_.operator_id))));
  }

 private:
  TempDir folder_;
  std::string uri_;
  kafka::StoreRoot root_;
  BackendOptions options_ = kafka::StoreOptions(folder_ / "work", "store");
  std::unique_ptr<Backend> backend_;
};

}  // namespace weir::test
