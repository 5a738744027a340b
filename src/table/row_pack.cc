#include "table/row_pack.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/short_bytes.h"
#include "table/row.h"

namespace weir {
namespace {

constexpr char kPackMarker = '\x80';  // No row has this flag.
// A look-up walks half a pack.
constexpr std::size_t kPackBytes = 1 << 10;
// A pack has one key whole, and the index another. Long keys must not make up most of the bytes.
constexpr std::size_t kPackBytesPerKeyByte = 16;
// The index holds a lone row's key whole, and a pack's cut short. So a row goes alone only if it is
// this many times its key.
constexpr std::size_t kLoneRowBytesPerKeyByte = 256;

bool IsPack(std::string_view value) { return !value.empty() && value[0] == kPackMarker; }

std::size_t SharedBytes(std::string_view a, std::string_view b) {
  using Word = std::uint64_t;
  const std::size_t size = std::min(a.size(), b.size());
  std::size_t at = 0;
  for (; at + sizeof(Word) <= size; at += sizeof(Word)) {
    const Word difference = LoadBigEndian<Word>(&a[at]) ^ LoadBigEndian<Word>(&b[at]);
    if (difference != 0) return at + std::countl_zero(difference) / 8;
  }
  while (at < size && a[at] == b[at]) ++at;
  return at;
}

// Whether the first bytes of `last`, and then `rest`, make a higher key that shares no more.
bool Ascends(std::string_view last, std::size_t shared, std::string_view rest) {
  const auto byte = [](char c) { return static_cast<unsigned char>(c); };
  return !rest.empty() &&
         (shared < last.size() ? byte(rest[0]) > byte(last[shared]) : shared == last.size());
}

char* RoomFor(std::size_t size, std::vector<char>& buffer) {
  if (buffer.size() < size) buffer.resize(size);
  return buffer.data();
}

char* StoreSized(std::string_view bytes, char* out) {
  out = StoreVarint(bytes.size(), out);
  MoveBytes(bytes, out);
  return out + bytes.size();
}

}  // namespace

Status RowPacker::Add(std::string_view key, std::string_view row, Sink sink) {
  std::size_t shared = SharedBytes(last_key(), key);
  // RocksDB sees only the keys of packs, and would let a file pass that cannot be read.
  if (!Ascends(last_key(), shared, key.substr(shared))) [[unlikely]] {
    return {StatusCode::kCorruption, "the rows for a table file are out of order"};
  }
  const bool alone =
      row.size() >= std::max(kPackBytes, kLoneRowBytesPerKeyByte * key.size()) && !IsPack(row);
  if (size_ > 0 && (alone || size_ >= std::max(kPackBytes, kPackBytesPerKeyByte * shared))) {
    // The shortest key between the two keeps the file's index small.
    const std::string_view between = key.substr(0, shared + 1);
    WEIR_RETURN_IF_ERROR(Close(between.size() < key.size() ? between : last_key(), sink));
  }
  MoveBytes(key, RoomFor(key.size(), last_key_));
  last_key_size_ = key.size();
  if (alone) return sink(key, row);

  if (size_ == 0) shared = 0;
  const std::string_view rest = key.substr(shared);
  char* out = RoomFor(size_ + 1 + 3 * kMaxVarintBytes + rest.size() + row.size(), pack_) + size_;
  if (size_ == 0) *out++ = kPackMarker;
  size_ = StoreSized(row, StoreSized(rest, StoreVarint(shared, out))) - pack_.data();
  return {};
}

Status RowPacker::Finish(Sink sink) { return size_ > 0 ? Close(last_key(), sink) : Status(); }

Status RowPacker::Close(std::string_view key, Sink sink) {
  return sink(key, {pack_.data(), std::exchange(size_, 0)});
}

void RowUnpacker::Open(std::string_view key, std::string_view value) {
  at_lone_row_ = !IsPack(value);
  in_ = ByteReader(at_lone_row_ ? std::string_view() : value.substr(1));
  key_ = at_lone_row_ ? key : std::string_view();
  row_ = value;
}

bool RowUnpacker::Next() {
  if (in_.empty()) return std::exchange(at_lone_row_, false);
  const std::uint64_t shared = in_.Varint();
  const std::string_view rest = in_.Sized();
  row_ = in_.Sized();
  if (!Ascends(key_, shared, rest)) in_.Fail();
  if (!in_.ok()) return false;
  key_ = {RoomFor(shared + rest.size(), key_bytes_), shared + rest.size()};
  MoveBytes(rest, &key_bytes_[shared]);
  return true;
}

bool RowUnpacker::NextFrom(std::string_view target) {
  while (Next()) {
    if (CompareBytes(key_, target) >= 0) return true;
  }
  return false;
}

void RowUnpacker::ReleaseIfLarge() {
  if (key_bytes_.size() > kLargeRowBytes) *this = RowUnpacker();
}

}  // namespace weir
