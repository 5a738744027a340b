#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "base/coding.h"
#include "snapshot/object_store/object_store.h"
#include "tools/inspect/flink/job_folders.h"
#include "weir/status.h"

namespace weir::flink {

// Where a checkpoint's files are.
struct Directory {
  ObjectStore* store = nullptr;
  // Optional. Told of each read.
  std::function<void(std::string_view file, std::uint64_t size)> on_read;
  // Optional. Without it, no file outside the store is read.
  JobFolders* job = nullptr;
};

// A range of a file. A stream that Flink stored inline is a range of `_metadata`.
struct StreamHandle {
  std::string path;  // A valid object name, unless `absolute`.
  bool absolute = false;
  bool merged = false;  // The file has other streams too.
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::string inline_name;  // Of an inline stream: the URI that its file would have had.
};

// Reads what Java's DataOutput wrote, through a buffer of bounded size. The first failure stays,
// and later reads yield zero or nothing, so a parser checks once, and in the condition of each
// loop.
class Input {
 public:
  // The directory must outlive this. It fails at once if it cannot tell where the stream is.
  Input(const Directory& directory, StreamHandle stream);
  // `name` is for messages.
  Input(std::string bytes, std::string name);

  bool ok() const { return status_.ok(); }
  const Status& status() const { return status_; }
  void Fail(Status failure);
  // Fails with kCorruption, naming the file and the position, unless the condition holds.
  void Expect(bool condition, std::string_view otherwise);

  // Fails with kIncompatible. The bytes may well be sound, but only that class knows their end.
  void StopAtUnknownClass(std::string class_name);
  const std::string& unknown_class() const { return unknown_class_; }

  // In stored bytes from the start of the stream.
  std::uint64_t position() const { return position_; }
  std::uint64_t remaining() const { return end_ - position_; }

  // Goes on with just this part of the stream, which may be in Snappy's framing format.
  void Select(std::uint64_t begin, std::uint64_t end, bool compressed);
  bool AtEnd();

  template <std::integral T>
  T Number() {
    std::array<char, sizeof(T)> bytes = {};
    for (std::size_t at = 0; at < bytes.size() && ok();) {
      at += Next(bytes.size() - at).copy(&bytes[at], bytes.size() - at);
    }
    return ok() ? static_cast<T>(LoadBigEndian<std::make_unsigned_t<T>>(bytes.data())) : T{0};
  }
  bool Flag();
  std::uint32_t Count();   // An int that is not negative.
  std::uint64_t Offset();  // A long that is not negative.
  std::string Text();      // Java's writeUTF(), as UTF-8.

  // The Count() of operators, files, fields and the like. It has a limit, as zeros are valid items,
  // and each takes more memory than it has bytes.
  std::uint32_t ListSize();

  // These replace `out`, which grows only as bytes arrive.
  void Read(std::uint64_t count, std::string& out);
  void ReadToEnd(std::string& out);

  void Skip(std::uint64_t count);

 private:
  // At least one byte and at most `most`, or else a failure.
  std::string_view Next(std::uint64_t most);
  std::string_view NextStored(std::uint64_t most);
  void FillWindow();
  void ReadStored(std::uint64_t count, std::string& out);
  void ReadChunk();

  const Directory* directory_ = nullptr;
  ObjectStore* store_ = nullptr;
  StreamHandle stream_;
  Status status_;
  std::string unknown_class_;
  std::uint64_t position_ = 0;
  std::uint64_t end_ = 0;

  std::string window_;  // Stored bytes from window_start_ on.
  std::uint64_t window_start_ = 0;

  bool compressed_ = false;
  std::string chunk_;
  std::string plain_;
  std::size_t plain_used_ = 0;
};

}  // namespace weir::flink
