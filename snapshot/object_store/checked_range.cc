#include "snapshot/object_store/checked_range.h"

#include <algorithm>

#include "base/error.h"
#include "snapshot/object_store/cancel.h"

namespace weir {
namespace {

constexpr std::uint64_t kPieceBytes = 256 << 10;

}  // namespace

Result<CheckedRange> CheckedRange::Open(FileSystem& file_system, const LocalFile& file) {
  WEIR_ASSIGN_OR_RETURN(std::unique_ptr<File> opened, file_system.OpenFile(file.path));
  WEIR_ASSIGN_OR_RETURN(const std::uint64_t size, opened->Size());
  if (size != file.size) {
    return Error(StatusCode::kCorruption, "file '{}' is damaged: it has {} bytes instead of {}",
                 Printable(file.path), size, file.size);
  }
  return CheckedRange(std::make_shared<Source>(Source{std::move(opened), file.path}), 0, size,
                      file.hash);
}

Status CheckedRange::Read(std::uint64_t offset, std::span<char> out) {
  if (offset == 0) pass_ = ContentHasher();
  WEIR_RETURN_IF_ERROR(source_->file->ReadAt(begin_ + offset, out));
  pass_.Add({out.data(), out.size()});
  if (offset + out.size() < size_ || pass_.Digest() == hash_) return {};
  return Error(StatusCode::kCorruption,
               "file '{}' is damaged: the checksum of {} bytes from offset {} is {} instead of {}",
               Printable(source_->path), size_, begin_, pass_.Digest().ToHex(), hash_.ToHex());
}

Status CheckedRange::ReadAll(FunctionRef<Status(std::uint64_t, std::string_view)> take,
                             const std::stop_token& cancel) {
  std::string piece;
  std::uint64_t offset = 0;
  do {
    WEIR_RETURN_IF_ERROR(CheckCancelled(cancel));
    piece.resize(std::min(kPieceBytes, size_ - offset));
    WEIR_RETURN_IF_ERROR(Read(offset, piece));
    WEIR_RETURN_IF_ERROR(take(offset, piece));
    offset += piece.size();
  } while (offset < size_);
  return {};
}

Result<std::vector<CheckedRange>> CheckedRange::Split(std::uint64_t part_bytes,
                                                      const std::stop_token& cancel) {
  std::vector<CheckedRange> parts;
  ContentHasher hasher;
  const auto cut = [&](std::uint64_t offset, std::string_view piece) {
    while (!piece.empty()) {
      const std::uint64_t begin = parts.size() * part_bytes;
      const std::uint64_t end = std::min(begin + part_bytes, size_);
      const std::string_view share = piece.substr(0, end - offset);
      hasher.Add(share);
      piece.remove_prefix(share.size());
      offset += share.size();
      if (offset < end) break;
      parts.push_back({source_, begin_ + begin, end - begin, hasher.Digest()});
      hasher = ContentHasher();
    }
    return Status();
  };
  WEIR_RETURN_IF_ERROR(ReadAll(cut, cancel));
  return parts;
}

}  // namespace weir
