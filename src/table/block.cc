#include "table/block.h"

#include <algorithm>

#include "base/short_bytes.h"
#include "table/row.h"

namespace weir {
namespace {

constexpr std::size_t kRestartBytes = sizeof(std::uint32_t);
constexpr std::size_t kEntriesPerRestart = 8;

std::uint32_t LoadU32(const char* bytes) {
  return __builtin_bswap32(LoadBigEndian<std::uint32_t>(bytes));
}

struct RawEntry {
  static RawEntry Take(ByteReader& in) {
    const std::uint64_t shared = in.Varint();
    const std::uint64_t key_size = in.Varint();
    const std::uint64_t value_size = in.Varint();
    return {shared, in.Bytes(key_size), in.Bytes(value_size)};
  }

  std::uint64_t shared = 0;
  std::string_view rest_of_key;
  std::string_view value;
};

}  // namespace

std::optional<Block> Block::Parse(std::string_view bytes) {
  if (bytes.size() < kRestartBytes) return std::nullopt;
  const std::size_t end = bytes.size() - kRestartBytes;
  // The count's top bits announce other layouts, and so make it too large here.
  const std::size_t restart_bytes = LoadU32(&bytes[end]) * kRestartBytes;
  if (restart_bytes == 0 || restart_bytes >= end) return std::nullopt;
  return Block{bytes.substr(0, end - restart_bytes),
               bytes.substr(end - restart_bytes, restart_bytes)};
}

void BlockCursor::Open(Block block, std::size_t suffix_bytes) {
  block_ = block;
  key_size_ = suffix_bytes_ = suffix_bytes;
  in_ = ByteReader(block.entries);
  has_key_ = false;
}

ByteReader BlockCursor::FromRestart(std::size_t number) const {
  ByteReader in(block_.entries);
  in.Bytes(LoadU32(&block_.restarts[number * kRestartBytes]));
  if (in.empty()) in.Fail();
  return in;
}

[[gnu::flatten]] bool BlockCursor::Seek(std::string_view target) {
  std::size_t low = 0;
  for (std::size_t high = block_.restarts.size() / kRestartBytes; high - low > 1;) {
    const std::size_t middle = (low + high) / 2;
    ByteReader in = FromRestart(middle);
    const RawEntry entry = RawEntry::Take(in);
    const std::string_view key = entry.rest_of_key;
    if (!in.ok() || entry.shared != 0 || key.size() < suffix_bytes_) {
      in_.Fail();
      return false;
    }
    (CompareBytes(key.substr(0, key.size() - suffix_bytes_), target) <= 0 ? low : high) = middle;
  }
  in_ = FromRestart(low);
  has_key_ = false;
  while (Next()) {
    if (CompareBytes(key(), target) >= 0) return true;
  }
  return false;
}

bool BlockCursor::Next() {
  if (in_.empty()) return false;
  const RawEntry entry = RawEntry::Take(in_);
  const std::size_t size = entry.shared + entry.rest_of_key.size();
  if (entry.shared > (has_key_ ? key_size_ : 0) || size < suffix_bytes_) in_.Fail();
  if (!in_.ok()) return false;
  if (key_.size() <= size) key_.resize(size + size / 2 + 1);
  MoveBytes(entry.rest_of_key, &key_[entry.shared]);
  key_size_ = size;
  has_key_ = true;
  value_ = entry.value;
  return true;
}

void BlockCursor::ReleaseIfLarge() {
  if (key_.size() > kLargeRowBytes) *this = BlockCursor();
}

void BlockBuilder::Add(std::string_view key, std::string_view value) {
  // Long keys that differ only at their ends restart seldom, or they would be most of the bytes.
  if (restarts_.empty() || (++since_restart_ >= kEntriesPerRestart &&
                            entries_.size() - restarts_.back() >= 2 * key.size())) {
    restarts_.push_back(static_cast<std::uint32_t>(entries_.size()));
    since_restart_ = 0;
    last_key_.clear();
  }
  const std::size_t shared = std::ranges::mismatch(key, last_key_).in1 - key.begin();
  for (const std::size_t size : {shared, key.size() - shared, value.size()}) {
    AppendVarint(size, entries_);
  }
  entries_.append(key.substr(shared)).append(value);
  last_key_ = key;
}

std::string BlockBuilder::Finish() {
  restarts_.push_back(static_cast<std::uint32_t>(restarts_.size()));
  for (const std::uint32_t word : restarts_) AppendBigEndian(__builtin_bswap32(word), entries_);
  entries_.shrink_to_fit();
  return std::move(entries_);
}

}  // namespace weir
