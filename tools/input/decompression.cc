#include "tools/input/decompression.h"

#define ZLIB_CONST
#include <archive.h>
#include <zlib.h>

#include <memory>
#include <utility>

#include "base/check.h"
#include "base/error.h"

namespace weir::input {
namespace {

// libarchive does not check gzip's CRC, so it would turn a damaged file into wrong rows.
class GzipStream final : public ByteStream {
 public:
  explicit GzipStream(ReadBuffer in) : in_(std::move(in)) {
    constexpr int kGzipWrapper = 16;
    WEIR_CHECK(inflateInit2(&zlib_, MAX_WBITS + kGzipWrapper) == Z_OK);
  }
  ~GzipStream() override { inflateEnd(&zlib_); }
  GzipStream(const GzipStream&) = delete;
  GzipStream& operator=(const GzipStream&) = delete;

  Result<std::size_t> Read(std::span<char> out) override {
    zlib_.next_out = reinterpret_cast<Bytef*>(out.data());
    zlib_.avail_out = static_cast<uInt>(out.size());
    while (zlib_.avail_out == out.size()) {
      WEIR_RETURN_IF_ERROR(in_.FillTo(1));
      if (in_.pending().empty()) {
        if (!in_member_) break;
        return Error(StatusCode::kCorruption, "the gzip data is cut short");
      }
      if (!in_member_ && in_.pending().front() == '\0') {
        in_.Consume(1);  // Some archivers pad to a whole block.
      } else {
        WEIR_RETURN_IF_ERROR(Inflate());
      }
    }
    return out.size() - zlib_.avail_out;
  }

 private:
  Status Inflate() {
    const std::string_view bytes = in_.pending();
    zlib_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    zlib_.avail_in = static_cast<uInt>(bytes.size());
    const int outcome = inflate(&zlib_, Z_NO_FLUSH);
    in_.Consume(bytes.size() - zlib_.avail_in);
    if (outcome != Z_OK && outcome != Z_STREAM_END) {
      return Error(StatusCode::kCorruption, "the gzip data is damaged: {}",
                   zlib_.msg != nullptr ? zlib_.msg : zError(outcome));
    }
    in_member_ = outcome == Z_OK;
    if (!in_member_) inflateReset(&zlib_);
    return {};
  }

  ReadBuffer in_;
  z_stream zlib_ = {};
  bool in_member_ = false;
};

using Archive = std::unique_ptr<archive, decltype(&archive_read_free)>;

Archive NewArchive() { return {archive_read_new(), archive_read_free}; }

// libarchive ends quietly at an empty lz4 frame, and at bytes that start no member. So the input
// stays pending until libarchive has used it, and whatever is left must be a further member.
class ArchiveStream final : public ByteStream {
 public:
  explicit ArchiveStream(ReadBuffer in) : in_(std::move(in)) {}

  // Returns whether the pending bytes are compressed, just once. If not, they are all still there.
  Result<bool> OpenMember() {
    archive_ = NewArchive();
    lent_ = used_ = 0;
    starved_ = false;
    for (const auto support :
         {archive_read_support_filter_zstd, archive_read_support_filter_xz,
          archive_read_support_filter_bzip2, archive_read_support_filter_lz4}) {
      // A warning means that this build of libarchive would run an external program.
      if (support(NewArchive().get()) == ARCHIVE_OK) support(archive_.get());
    }
    archive_read_support_format_raw(archive_.get());
    archive_read_support_format_empty(archive_.get());
    if (archive_read_open(archive_.get(), this, nullptr, Lend, nullptr) != ARCHIVE_OK) {
      return Failure();
    }
    const int layers = archive_filter_count(archive_.get()) - 1;
    if (layers == 0) return false;
    if (layers > 1) {
      return Error(StatusCode::kInvalidArgument, "this is compressed twice; decompress it once");
    }
    archive_entry* entry = nullptr;
    const int outcome = archive_read_next_header(archive_.get(), &entry);
    if (outcome != ARCHIVE_OK && outcome != ARCHIVE_EOF) return Failure();
    is_empty_ = outcome == ARCHIVE_EOF;
    return true;
  }

  ReadBuffer TakeInput() { return std::move(in_); }

  Result<std::size_t> Read(std::span<char> out) override {
    while (archive_) {
      const la_ssize_t count =
          is_empty_ ? 0 : archive_read_data(archive_.get(), out.data(), out.size());
      if (count > 0) return static_cast<std::size_t>(count);
      if (count < 0 || !input_status_.ok()) return Failure();
      DropUsedInput();
      archive_.reset();
      WEIR_RETURN_IF_ERROR(in_.FillTo(1));
      if (in_.pending().empty()) break;
      WEIR_ASSIGN_OR_RETURN(const bool is_member, OpenMember());
      if (!is_member) {
        return Error(StatusCode::kCorruption,
                     "the compressed data is damaged or cut short: other bytes follow it");
      }
    }
    return 0;
  }

 private:
  static la_ssize_t Lend(archive*, void* self, const void** bytes) {
    auto& stream = *static_cast<ArchiveStream*>(self);
    stream.DropUsedInput();
    const std::size_t held = stream.lent_ - stream.used_;
    stream.input_status_ = stream.in_.FillTo(held + 1);
    if (!stream.input_status_.ok()) return ARCHIVE_FATAL;
    const std::string_view fresh = stream.in_.pending().substr(held);
    stream.lent_ += fresh.size();
    stream.starved_ = fresh.empty();
    *bytes = fresh.data();
    return static_cast<la_ssize_t>(fresh.size());
  }

  void DropUsedInput() {
    const la_int64_t used = archive_filter_bytes(archive_.get(), -1);
    if (used > 0) in_.Consume(used - std::exchange(used_, used));
  }

  Status Failure() const {
    WEIR_RETURN_IF_ERROR(input_status_);
    const char* const cause = archive_error_string(archive_.get());
    return Error(StatusCode::kCorruption, "the compressed data is {}: {}",
                 starved_ ? "cut short" : "damaged, or needs special options",
                 cause != nullptr ? cause : "libarchive gives no cause");
  }

  ReadBuffer in_;
  Status input_status_;
  std::uint64_t lent_ = 0;  // Bytes that this archive was given, and has used.
  std::uint64_t used_ = 0;
  bool starved_ = false;
  bool is_empty_ = false;
  Archive archive_ = {nullptr, archive_read_free};
};

}  // namespace

Result<ReadBuffer> Decompress(ReadBuffer bytes) {
  WEIR_RETURN_IF_ERROR(bytes.FillTo(2));
  if (bytes.pending().starts_with("\x1F\x8B")) {
    return ReadBuffer(std::make_unique<GzipStream>(std::move(bytes)));
  }
  auto stream = std::make_unique<ArchiveStream>(std::move(bytes));
  WEIR_ASSIGN_OR_RETURN(const bool is_compressed, stream->OpenMember());
  return is_compressed ? ReadBuffer(std::move(stream)) : stream->TakeInput();
}

}  // namespace weir::input
