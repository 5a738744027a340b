#include "state/locator.h"

#include <algorithm>
#include <cstring>

namespace weir {
namespace {

char* Reserve(std::vector<char>& buffer, std::size_t size) {
  if (buffer.size() < size) buffer.resize(size);
  return buffer.data();
}

}  // namespace

Locator::Span Locator::PlaceLong(std::size_t offset, std::string_view bytes) {
  std::string sized;
  AppendSized(bytes, sized);
  std::ranges::copy(sized, Reserve(bytes_, offset + sized.size() + 0x80 + 2) + offset);
  return {offset + sized.size() - bytes.size(), bytes.size()};
}

RowKey Locator::Member(StateId state, Tag tag, std::string_view suffix) {
  const std::size_t scope_size = name_space_.end();
  const std::size_t size = scope_size + 1 + suffix.size();
  char* key = Reserve(long_key_, size);
  std::memcpy(key, bytes_.data(), scope_size);
  StoreBigEndian(state, key + kGroupBytes);
  key[scope_size] = static_cast<char>(tag);
  MoveBytes(suffix, key + scope_size + 1);
  return MemberKey({key, size}, scope_size, MixHashes(hash_, ~state));
}

}  // namespace weir
