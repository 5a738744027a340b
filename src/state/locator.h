#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash.h"
#include "base/short_bytes.h"
#include "hot/bookmark.h"
#include "hot/row_key.h"
#include "table/stored_key.h"

namespace weir {

// The place of a value or a map entry. It borrows a buffer of the Locator that
// made it, and each of its keys is valid until the next is asked for.
class Cell {
 public:
  // A copy would have to wait for the stores that have just made the key. So would the comparison
  // of the key, for a store that changes nothing.
  const RowKey& row() const {
    const auto tag = static_cast<char>(key_.role == Role::kPlain ? Tag::kValue : Tag::kMember);
    if (bytes_[key_.scope_size] != tag) bytes_[key_.scope_size] = tag;
    return key_;
  }

  RowKey side() const {
    bytes_[key_.scope_size] = static_cast<char>(Tag::kSide);
    // That of a map's entry is a member too, so that it goes when the map is cleared.
    if (key_.role == Role::kMember) return MemberKey(key_.bytes, key_.scope_size, key_.scope_hash);
    return {.bytes = key_.bytes, .hash = HashOfSideRow(key_.hash)};
  }

 private:
  friend class Locator;
  Cell(char* bytes, const RowKey& key) : bytes_(bytes), key_(key) {}

  char* bytes_;
  RowKey key_;
};

// A key and namespace, laid out and hashed once for all the states that a record touches. The
// arguments of its setters may point into the locator itself.
class Locator {
 public:
  Locator() { SetKey(0, {}, Hash64({})); }

  // REQUIRES: hash == Hash64(key)
  void SetKey(KeyGroup group, std::string_view key, std::uint64_t hash) {
    group_ = group;
    last_read_.row = nullptr;
    hash_ = key_hash_ = hash;
    const Span placed = Place(kStatePrefixBytes, key);
    StoreBigEndian(static_cast<std::uint16_t>(group), bytes_.data());
    bytes_[placed.end()] = 0;
    key_ = placed;
    name_space_ = {placed.end() + 1, 0};
  }

  void SetNamespace(std::string_view name_space) {
    last_read_.row = nullptr;
    hash_ = key_hash_ + HashOfNamespace(name_space);
    name_space_ = Place(key_.end(), name_space);
  }

  void Set(KeyGroup group, std::string_view key, std::string_view name_space) {
    SetKey(group, key, Hash64(key));
    SetNamespace(name_space);
  }

  // Piece by piece, as one wide copy would wait for the stores that have just made the other.
  void CopyFrom(const Locator& other) {
    SetKey(other.group_, other.key(), other.key_hash_);
    if (other.name_space_.size > 0) name_space_ = Place(key_.end(), other.name_space());
    hash_ = other.hash_;
  }

  std::size_t size() const { return name_space_.end(); }
  KeyGroup group() const { return group_; }
  std::uint64_t hash() const { return hash_; }  // Of the key and namespace.
  std::uint64_t key_hash() const { return key_hash_; }
  std::uint64_t namespace_hash() const { return hash_ - key_hash_; }  // Zero if it is empty.
  std::string_view key() const { return {&bytes_[key_.begin], key_.size}; }
  std::string_view sized_key() const {
    return {&bytes_[kStatePrefixBytes], key_.end() - kStatePrefixBytes};
  }
  std::string_view name_space() const { return {&bytes_[name_space_.begin], name_space_.size}; }

  Cell Value(StateId state) {
    char* const place = &bytes_[kGroupBytes];
    if (LoadBigEndian<StateId>(place) != state) StoreBigEndian(state, place);
    return {bytes_.data(),
            {.bytes = {bytes_.data(), name_space_.end() + 1},
             .hash = HashOfValue(key_hash_, namespace_hash(), state),
             .scope_size = static_cast<std::uint32_t>(name_space_.end())}};
  }

  // Only the last value that was read under this key and namespace is remembered.
  void Remember(StateId state, const Bookmark& value) {
    last_state_ = state;
    last_read_ = value;
  }
  Bookmark Recall(StateId state) const { return state == last_state_ ? last_read_ : Bookmark(); }

  Cell Entry(StateId state, std::string_view map_key) {
    const RowKey key = Member(state, Tag::kMember, map_key);
    return {long_key_.data(), key};
  }

  // These two are valid until the next call of their kind. The second finds the list's tail.
  RowKey Member(StateId state, Tag tag, std::string_view suffix);
  RowKey List(StateId state) {
    RowKey key = Value(state).key_;
    bytes_[key.scope_size] = static_cast<char>(Tag::kFragment);
    key.role = Role::kTail;
    key.scope_hash = MixHashes(hash_, ~state);
    return key;
  }

 private:
  struct Span {
    std::size_t end() const { return begin + size; }
    std::size_t begin = 0;
    std::size_t size = 0;
  };

  // Writes sized bytes at `offset`, and leaves room for two more.
  Span Place(std::size_t offset, std::string_view bytes) {
    if (bytes.size() >= 0x80 || offset + 0x80 + 2 > bytes_.size()) return PlaceLong(offset, bytes);
    MoveBytes(bytes, &bytes_[offset + 1]);
    bytes_[offset] = static_cast<char>(bytes.size());
    return {offset + 1, bytes.size()};
  }
  Span PlaceLong(std::size_t offset, std::string_view bytes);

  std::vector<char> bytes_;  // A row's key up to its tag.
  Span key_;
  Span name_space_;
  KeyGroup group_ = 0;
  std::uint64_t key_hash_ = 0;
  std::uint64_t hash_ = 0;
  StateId last_state_ = 0;
  Bookmark last_read_;
  std::vector<char> long_key_;  // Of the last member.
};

}  // namespace weir
