#include "snapshot/object_store/object_name.h"

#include <algorithm>
#include <random>

#include "base/error.h"
#include "base/utf8.h"

namespace weir {
namespace {

// These leave room for a prefix in S3's 1,024 bytes, and for a temporary file's suffix in 255.
constexpr std::size_t kLongestName = 700;
constexpr std::size_t kLongestSegment = 200;

// What is wrong with the name, or null.
const char* FaultOf(std::string_view name) {
  if (name.size() > kLongestName) return "it is longer than 700 bytes";
  if (!IsValidUtf8(name)) return "it is not UTF-8";
  if (std::ranges::any_of(name, [](unsigned char c) { return c < 0x20 || c == 0x7F; })) {
    return "it holds a control character";
  }
  while (true) {
    const std::string_view segment = name.substr(0, name.find('/'));
    if (segment.empty()) return "it is empty, or has a leading, trailing or doubled '/'";
    if (segment == "." || segment == "..") return "'.' and '..' could lead out of the store";
    if (segment.size() > kLongestSegment) return "a segment is longer than 200 bytes";
    if (segment.ends_with(kUploadSuffix)) return "its ending is kept for temporary files";
    if (segment.size() == name.size()) return nullptr;
    name.remove_prefix(segment.size() + 1);
  }
}

}  // namespace

Status CheckObjectName(std::string_view name) {
  const char* fault = FaultOf(name);
  if (fault == nullptr) return {};
  return Error(StatusCode::kInvalidArgument, "{} cannot name an object: {}", Quote(name), fault);
}

Status CheckObjectPrefix(std::string_view prefix) {
  const char* fault = FaultOf(std::string(prefix) + "x");
  if (fault == nullptr || FaultOf(prefix) == nullptr) return {};
  return Error(StatusCode::kInvalidArgument, "no object's name can start with {}: {}",
               Quote(prefix), fault);
}

std::string NewWriteId() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

}  // namespace weir
