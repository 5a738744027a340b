#include "tools/inspect/flink/input.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "tools/inspect/flink/java_text.h"
#include "tools/inspect/flink/snappy_chunk.h"

namespace weir::flink {
namespace {

// Reads grow while they follow each other: a header costs little, and a scan few requests.
constexpr std::uint64_t kFirstWindowBytes = 64 << 10;
constexpr std::uint32_t kMaxListSize = 1 << 20;
constexpr std::uint64_t kMaxWindowBytes = 4 << 20;

constexpr std::string_view kEndsEarly = "the data ends early";

}  // namespace

Input::Input(const Directory& directory, StreamHandle stream)
    : directory_(&directory),
      store_(directory.store),
      stream_(std::move(stream)),
      end_(stream_.size) {
  if (!stream_.absolute) return;
  if (directory.job == nullptr) {
    Fail(Error(StatusCode::kIncompatible,
               "the file {} lies outside the directory, and is not read without --follow-paths",
               Quote(stream_.path)));
  } else if (Result<Place> place = directory.job->Find(stream_.path); !place.ok()) {
    Fail(place.status());
  } else if (!place->exists && !directory.job->follows_recorded_uris()) {
    Fail(Error(StatusCode::kNotFound,
               "the file '{}' is not near the checkpoint; if it is where Flink wrote it, add "
               "--follow-paths",
               Printable(stream_.path)));
  } else {
    store_ = place->store;
    stream_.path = place->name;
  }
}

Input::Input(std::string bytes, std::string name)
    : stream_{.path = std::move(name), .size = bytes.size()},
      end_(stream_.size),
      window_(std::move(bytes)) {}

void Input::Fail(Status failure) {
  if (ok()) status_ = std::move(failure);
}

void Input::Expect(bool condition, std::string_view otherwise) {
  if (condition || !ok()) return;
  Fail(Error(StatusCode::kCorruption, "{} is damaged near byte {}: {}", Quote(stream_.path),
             stream_.offset + position_, otherwise));
}

void Input::StopAtUnknownClass(std::string class_name) {
  if (!ok()) return;
  Fail(Error(StatusCode::kIncompatible, "the unknown serializer {} hides the rest of the header",
             Quote(class_name)));
  unknown_class_ = std::move(class_name);
}

void Input::Select(std::uint64_t begin, std::uint64_t end, bool compressed) {
  Expect(begin <= end && end <= stream_.size, "its offsets are out of order or out of range");
  if (!ok()) return;
  position_ = begin;
  end_ = end;
  compressed_ = compressed;
  plain_used_ = plain_.size();
}

bool Input::AtEnd() {
  while (ok() && compressed_ && plain_used_ == plain_.size() && remaining() > 0) ReadChunk();
  return !ok() || (remaining() == 0 && plain_used_ == plain_.size());
}

bool Input::Flag() {
  const auto byte = Number<std::uint8_t>();
  Expect(byte <= 1, "a flag is neither 0 nor 1");
  return byte == 1;
}

std::uint32_t Input::Count() {
  const auto count = Number<std::int32_t>();
  Expect(count >= 0, "a count is negative");
  return std::max(count, 0);
}

std::uint32_t Input::ListSize() {
  const std::uint32_t size = Count();
  Expect(size <= kMaxListSize, "a list is longer than the limit of 1,048,576 items");
  return ok() ? size : 0;
}

std::uint64_t Input::Offset() {
  const auto offset = Number<std::int64_t>();
  Expect(offset >= 0, "an offset or size is negative");
  return std::max<std::int64_t>(offset, 0);
}

std::string Input::Text() {
  std::string stored;
  Read(Number<std::uint16_t>(), stored);
  std::optional<std::string> text = FromModifiedUtf8(stored);
  Expect(text.has_value(), "a name is not valid text");
  return std::move(text).value_or("");
}

void Input::Read(std::uint64_t count, std::string& out) {
  out.clear();
  Expect(compressed_ || count <= remaining(), kEndsEarly);
  while (ok() && out.size() < count) out += Next(count - out.size());
}

void Input::ReadToEnd(std::string& out) {
  out.clear();
  while (!AtEnd()) out += Next(kMaxWindowBytes);
}

void Input::Skip(std::uint64_t count) {
  while (ok() && compressed_ && count > 0) count -= Next(count).size();
  Expect(count <= remaining(), kEndsEarly);
  if (ok()) position_ += count;
}

std::string_view Input::Next(std::uint64_t most) {
  if (!compressed_) return NextStored(most);
  Expect(!AtEnd(), kEndsEarly);
  if (!ok()) return {};
  const std::string_view bytes = std::string_view(plain_).substr(plain_used_, most);
  plain_used_ += bytes.size();
  return bytes;
}

std::string_view Input::NextStored(std::uint64_t most) {
  Expect(remaining() > 0, kEndsEarly);
  if (ok() && (position_ < window_start_ || position_ - window_start_ >= window_.size())) {
    FillWindow();
  }
  if (!ok()) return {};
  const std::string_view bytes =
      std::string_view(window_).substr(position_ - window_start_, std::min(most, remaining()));
  position_ += bytes.size();
  return bytes;
}

void Input::FillWindow() {
  const bool follows = position_ == window_start_ + window_.size();
  const std::uint64_t wanted = std::clamp<std::uint64_t>(follows ? 2 * window_.size() : 0,
                                                         kFirstWindowBytes, kMaxWindowBytes);
  const std::uint64_t length = std::min(wanted, stream_.size - position_);
  Result<std::string> bytes = store_->ReadRange(stream_.path, stream_.offset + position_, length);
  if (!bytes.ok()) return Fail(std::move(bytes).status());
  Expect(bytes->size() == length, "the file is shorter than the checkpoint says");
  window_ = *std::move(bytes);
  window_start_ = position_;
  if (directory_->on_read) directory_->on_read(stream_.path, window_.size());
}

void Input::ReadStored(std::uint64_t count, std::string& out) {
  out.clear();
  while (ok() && out.size() < count) out += NextStored(count - out.size());
}

void Input::ReadChunk() {
  ReadStored(kChunkHeaderBytes, chunk_);
  if (!ok()) return;
  const ChunkHeader header = ParseChunkHeader(chunk_);
  ReadStored(header.size, chunk_);
  if (!ok()) return;
  plain_used_ = 0;
  const Status status = DecodeChunk(header, chunk_, plain_);
  Expect(status.ok(), status.message());
}

}  // namespace weir::flink
