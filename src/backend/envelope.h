#pragma once

// The wrapping of descriptions and manifests:
//
//   magic     4 bytes
//   version   u32   of the content's format
//   size      u32   of the content
//   content         as one LZ4 block
//   checksum  16 bytes, XXH3-128 of all before it, high half first

#include <cstdint>
#include <string>
#include <string_view>

#include "weir/status.h"

namespace weir {

inline constexpr std::size_t kMaxEnvelopeBytes = std::size_t{1} << 30;

struct EnvelopeKind {
  std::string_view name;   // For messages.
  std::string_view magic;  // 4 bytes.
  std::uint32_t version;   // The newest.
};

Result<std::string> Seal(const EnvelopeKind& kind, std::string_view content);

// Fails with kIncompatible for a later version, and with kCorruption for anything else. Gives no
// more than the first `limit` bytes of the content, though the checksum covers all.
Result<std::string> Unseal(const EnvelopeKind& kind, std::string_view envelope,
                           std::size_t limit = kMaxEnvelopeBytes);

// REQUIRES: Unseal() accepts the envelope.
std::uint32_t VersionOf(std::string_view envelope);

}  // namespace weir
