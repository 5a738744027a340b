#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/file_system.h"
#include "tools/inspect/flink/input.h"
#include "tools/inspect/query/sorter.h"

namespace weir::rewrite {

// The files of a Flink savepoint that is being written. It counts only once it has its `_metadata`,
// and without that the files go with this object.
class SavepointFolder {
 public:
  // The bytes of one file, on their way to the local disk.
  class Output {
   public:
    // What is appended to it is written by a later Spill().
    std::string& buffer() { return buffer_; }
    std::uint64_t size() const { return written_ + buffer_.size(); }
    Status Spill(std::size_t at_least = 1 << 20);

   private:
    friend class SavepointFolder;
    Output() = default;

    std::shared_ptr<const FileSource> place_;
    std::unique_ptr<File> file_;
    ContentHasher hasher_;
    std::uint64_t written_ = 0;
    std::string buffer_;
  };

  // It must be empty, since Flink removes it when it disposes of the savepoint.
  static Result<std::unique_ptr<SavepointFolder>> Create(const std::string& uri,
                                                         query::Scratch scratch);
  SavepointFolder(const SavepointFolder&) = delete;
  SavepointFolder& operator=(const SavepointFolder&) = delete;
  ~SavepointFolder();

  Result<std::unique_ptr<Output>> NewFile() const;
  Result<flink::StreamHandle> Add(Output& file);
  Result<flink::StreamHandle> Add(const LocalFile& file);
  Result<flink::StreamHandle> AddBytes(std::string bytes);
  // By a hard link where it can, as Flink never changes a file.
  Result<flink::StreamHandle> AddCopy(const flink::Directory& from,
                                      const flink::StreamHandle& stream);

  Status Publish(std::string_view metadata);

  const std::string& uri() const { return store_->uri(); }
  std::uint64_t bytes() const { return bytes_; }

 private:
  SavepointFolder(std::unique_ptr<ObjectStore> store, query::Scratch scratch)
      : store_(std::move(store)), scratch_(std::move(scratch)) {}
  const std::string& NewName(const ContentHash& hash);
  Result<flink::StreamHandle> Link(const flink::Directory& from, const flink::StreamHandle& stream);

  std::unique_ptr<ObjectStore> store_;
  query::Scratch scratch_;
  std::vector<std::string> names_;
  std::uint64_t bytes_ = 0;
};

}  // namespace weir::rewrite
