#include "table/bloom_filter.h"

#include <algorithm>

#include "base/hash.h"
#include "table/stored_key.h"

namespace weir::bloom_filter {
namespace {

constexpr std::size_t kBitsPerHash = 10;  // About 1% false positives.
constexpr std::uint16_t kPageGroup = 0xFFFF;

void ForEachBit(std::uint64_t hash, auto visit) {
  auto bits = static_cast<std::uint32_t>(hash);
  for (int probe = 0; probe < 6; ++probe) {
    bits *= 0x9E3779B9;
    visit(bits >> 26, 1 << (bits >> 23 & 7));
  }
}

}  // namespace

Hashes::Hashes(std::string_view row_key, std::size_t scope_size)
    : scope(Hash64(row_key.substr(0, scope_size))), row(scope) {
  if (row_key.size() == scope_size) {
    row = clear();
  } else if (const auto tag = static_cast<Tag>(row_key[scope_size]);
             tag == Tag::kMember || (tag == Tag::kSide && row_key.size() > scope_size + 1)) {
    row = Hash64(row_key.substr(scope_size)) ^ scope;
  }
}

std::string KeyOfPage(std::uint32_t lines, std::uint32_t page) {
  std::string key;
  AppendBigEndian(kPageGroup, key);
  AppendBigEndian(lines, key);
  AppendBigEndian(page, key);
  key.append(3, '\0');
  return key;
}

std::uint32_t LinesInKey(std::string_view key) {
  ByteReader in(key);
  return in.BigEndian<std::uint16_t>() == kPageGroup ? in.BigEndian<std::uint32_t>() : 0;
}

bool LineMayHold(const char* line, std::uint64_t hash) {
  int missing = 0;
  ForEachBit(hash, [&](std::size_t byte, int mask) { missing |= mask & ~line[byte]; });
  return missing == 0;
}

void Builder::Add(std::string_view row_key, std::size_t scope_size) {
  const Hashes hashes(row_key, scope_size);
  if (hashes_.empty() || hashes.scope != last_scope_) hashes_.push_back(last_scope_ = hashes.scope);
  if (hashes.row != hashes.scope) hashes_.push_back(hashes.row);
}

std::size_t Builder::bytes() const {
  return (hashes_.size() * kBitsPerHash / 8 / kLineBytes + 1) * kLineBytes;
}

Status Builder::Finish(FunctionRef<Status(std::string_view, std::string_view)> write) const {
  const auto lines = static_cast<std::uint32_t>(bytes() / kLineBytes);
  BulkString filter(lines * kLineBytes, '\0');
  for (std::size_t i = 0; i < hashes_.size(); ++i) {
    constexpr std::size_t kLookAhead = 16;
    const std::uint64_t ahead = hashes_[std::min(i + kLookAhead, hashes_.size() - 1)];
    __builtin_prefetch(&filter[OffsetOf(ahead, lines)]);
    const std::uint64_t hash = hashes_[i];
    char* line = &filter[OffsetOf(hash, lines)];
    ForEachBit(hash, [&](std::size_t byte, int mask) {
      line[byte] = static_cast<char>(line[byte] | mask);
    });
  }
  for (std::uint32_t page = 0; page * kPageBytes < filter.size(); ++page) {
    WEIR_RETURN_IF_ERROR(write(KeyOfPage(lines, page),
                               std::string_view(filter).substr(page * kPageBytes, kPageBytes)));
  }
  return {};
}

}  // namespace weir::bloom_filter
