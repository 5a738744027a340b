#include "runtime/file_source.h"

#include <algorithm>
#include <vector>

#include "base/error.h"

namespace weir {

Status FileSource::VerifySize(std::uint64_t size, std::optional<std::string_view> original) const {
  WEIR_ASSIGN_OR_RETURN(const std::uint64_t actual, Size());
  if (actual == size) return {};
  return Error(StatusCode::kCorruption, "file '{}' is damaged: it has {} bytes instead of {}",
               Printable(original.value_or(path())), actual, size);
}

Status FileSource::Verify(std::uint64_t size, const ContentHash& hash,
                          std::optional<std::string_view> original) const {
  WEIR_RETURN_IF_ERROR(VerifySize(size, original));
  std::vector<char> buffer(std::min<std::uint64_t>(size, 128 << 10));
  ContentHasher hasher;
  for (std::uint64_t offset = 0; offset < size; offset += buffer.size()) {
    buffer.resize(std::min<std::uint64_t>(buffer.size(), size - offset));
    WEIR_RETURN_IF_ERROR(ReadAt(offset, buffer));
    hasher.Add({buffer.data(), buffer.size()});
  }
  if (hasher.Digest() == hash) return {};
  return Error(StatusCode::kCorruption, "file '{}' is damaged: its checksum is {} instead of {}",
               Printable(original.value_or(path())), hasher.Digest().ToHex(), hash.ToHex());
}

}  // namespace weir
