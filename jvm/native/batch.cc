#include "batch.h"

#include <optional>

#include "wire.h"

namespace weir::jni {

Batch::Batch(std::string_view bytes) {
  while (!bytes.empty()) {
    Member& member = members_.emplace_back();
    Request& request = member.request;
    request.verb = static_cast<Verb>(TakeInteger<std::uint8_t>(bytes));
    member.runs = TakeInteger<std::uint8_t>(bytes) != 0;
    member.state = TakeInteger<std::int32_t>(bytes);
    request.number = TakeInteger<std::int32_t>(bytes);
    request.group = static_cast<KeyGroup>(TakeInteger<std::uint32_t>(bytes));
    const auto key_end = TakeInteger<std::uint32_t>(bytes);
    const auto namespace_end = TakeInteger<std::uint32_t>(bytes);
    const auto map_key_end = TakeInteger<std::uint32_t>(bytes);
    const std::string_view parts = TakePiece(bytes);
    request.key = parts.substr(0, key_end);
    request.name_space = parts.substr(key_end, namespace_end - key_end);
    request.map_key = parts.substr(namespace_end, map_key_end - namespace_end);
    request.payload = parts.substr(map_key_end);
  }
}

std::vector<StateAddress> Batch::ReadsOf(int state) const {
  std::vector<StateAddress> reads;
  for (const Member& member : members_) {
    if (member.state != state) continue;
    const Request& request = member.request;
    StateAddress address{
        .key = request.key, .name_space = request.name_space, .group = request.group};
    if (!request.map_key.empty()) address.map_key = request.map_key;
    // An address cannot name the middle of a scan.
    const bool starts_scan = request.verb == Verb::kScan && !address.map_key;
    if (request.verb == Verb::kGet || starts_scan) reads.push_back(address);
    if (request.verb != Verb::kMerge) continue;
    for (std::string_view sources = request.payload; !sources.empty();) {
      address.name_space = TakePiece(sources);
      reads.push_back(address);
    }
  }
  return reads;
}

}  // namespace weir::jni
