#include "backend/envelope.h"

#include <lz4.h>

#include <algorithm>

#include "base/coding.h"
#include "base/error.h"
#include "base/hash.h"
#include "table/row.h"

namespace weir {
namespace {

constexpr std::size_t kMagicBytes = 4;
constexpr std::size_t kHeaderBytes = 12;
constexpr std::size_t kChecksumBytes = 16;

std::string ChecksumOf(std::string_view bytes) {
  const ContentHash hash = ContentHash::Of(bytes);
  std::string checksum;
  AppendBigEndian(hash.high, checksum);
  AppendBigEndian(hash.low, checksum);
  return checksum;
}

}  // namespace

Result<std::string> Seal(const EnvelopeKind& kind, std::string_view content) {
  if (content.size() > kMaxEnvelopeBytes) {
    return Error(StatusCode::kLimitExceeded, "a {} of {} bytes is over the limit of {}", kind.name,
                 content.size(), kMaxEnvelopeBytes);
  }
  std::string envelope(kind.magic);
  AppendBigEndian(kind.version, envelope);
  AppendBigEndian(static_cast<std::uint32_t>(content.size()), envelope);
  const int size = static_cast<int>(content.size());
  envelope.resize(kHeaderBytes + LZ4_compressBound(size));
  envelope.resize(kHeaderBytes + LZ4_compress_default(content.data(), &envelope[kHeaderBytes], size,
                                                      LZ4_compressBound(size)));
  return envelope + ChecksumOf(envelope);
}

Result<std::string> Unseal(const EnvelopeKind& kind, std::string_view envelope, std::size_t limit) {
  const auto damaged = [&](std::string_view how) {
    return Error(StatusCode::kCorruption, "the {} is damaged: {}", kind.name, how);
  };
  if (!envelope.starts_with(kind.magic)) return damaged("it does not start as one");
  if (envelope.size() < kHeaderBytes + kChecksumBytes) return damaged("it is cut short");
  const std::string_view covered = envelope.substr(0, envelope.size() - kChecksumBytes);
  if (!envelope.ends_with(ChecksumOf(covered))) return damaged("its checksum does not match");

  ByteReader in(covered.substr(kind.magic.size()));
  if (const auto version = in.BigEndian<std::uint32_t>(); version > kind.version) {
    return Error(StatusCode::kIncompatible,
                 "the {} has the newer format {}, but this Weir reads formats up to {}", kind.name,
                 version, kind.version);
  }
  const std::size_t size = in.BigEndian<std::uint32_t>();
  const std::string_view block = in.rest();
  if (size > kMaxEnvelopeBytes || size > kMaxLz4Ratio * block.size() || block.size() > INT32_MAX) {
    return damaged("its size is impossible");
  }
  std::string content(std::min(size, limit), '\0');
  const int packed = static_cast<int>(block.size());
  const int wanted = static_cast<int>(content.size());
  const int unpacked =
      size > limit
          ? LZ4_decompress_safe_partial(block.data(), content.data(), packed, wanted, wanted)
          : LZ4_decompress_safe(block.data(), content.data(), packed, wanted);
  if (unpacked != wanted) return damaged("it does not decompress");
  return content;
}

std::uint32_t VersionOf(std::string_view envelope) {
  return LoadBigEndian<std::uint32_t>(&envelope[kMagicBytes]);
}

}  // namespace weir
