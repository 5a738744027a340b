#include "tools/inspect/flink/checkpoint_properties.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "base/coding.h"

namespace weir::flink {
namespace {

using namespace std::string_literals;

// The object has few forms, so each is written out. The single letters are the tags of the Java
// Object Serialization Specification, chapter 6: s an object, ~ an enum constant, r a class, t a
// string, x the end of a class, p no superclass, q a reference.

constexpr std::size_t kFlags = 7;  // Any byte is a valid one.

std::string Utf(std::string_view text) {
  std::string bytes;
  AppendBigEndian(static_cast<std::uint16_t>(text.size()), bytes);
  return bytes.append(text);
}

std::string Ours(std::string_view name) {
  return "org.apache.flink.runtime.checkpoint."s.append(name);
}

std::string Field(std::string_view name, std::string class_name) {
  std::ranges::replace(class_name, '.', '/');
  return 'L' + Utf(name) + 't' + Utf('L' + class_name + ';');
}

std::string Object(std::string_view class_name, std::uint64_t serial_version,
                   const std::vector<std::string>& fields) {
  std::string bytes = "sr" + Utf(class_name);
  AppendBigEndian(serial_version, bytes);
  AppendBigEndian(static_cast<std::uint16_t>(fields.size()), bytes += '\2');
  for (const std::string& field : fields) bytes += field;
  return bytes + "xp";
}

std::string EnumClass(std::string_view name) {
  return 'r' + Utf(name) + std::string(8, '\0') + "\x12\0\0x"s;
}

std::string FirstEnum(std::string_view class_name, std::string_view constant) {
  return '~' + EnumClass(class_name) + EnumClass("java.lang.Enum") + "pt" + Utf(constant);
}

std::string BeforeFlags() {
  std::vector<std::string> fields;
  for (const char* flag : {"discardCancelled", "discardFailed", "discardFinished",
                           "discardSubsumed", "discardSuspended", "forced", "unclaimed"}) {
    fields.push_back('Z' + Utf(flag));
  }
  fields.push_back(Field("checkpointType", Ours("SnapshotType")));
  return "\xAC\xED\0\5"s + Object(Ours("CheckpointProperties"), 2, fields);
}

std::string CheckpointType(std::string_view name, std::string_view sharing) {
  const std::string strategy = Ours("SnapshotType$SharingFilesStrategy");
  return Object(Ours("CheckpointType"), 0xD6DE4F0305AE1D3A,
                {Field("name", "java.lang.String"), Field("sharingFilesStrategy", strategy)}) +
         't' + Utf(name) + FirstEnum(strategy, sharing);
}

std::string SavepointType(std::string_view format, std::string_view name, std::string_view action) {
  const std::string formats = "org.apache.flink.core.execution.SavepointFormatType";
  const std::string actions = Ours("SavepointType$PostCheckpointAction");
  return Object(Ours("SavepointType"), 0xA087D308A45814B8,
                {Field("formatType", formats), Field("name", "java.lang.String"),
                 Field("postCheckpointAction", actions)}) +
         FirstEnum(formats, format) + 't' + Utf(name) + '~' + EnumClass(actions) + "q\0~\0\tt"s +
         Utf(action);
}

}  // namespace

bool IsCheckpointProperties(std::string_view bytes) {
  const std::string start = BeforeFlags();
  if (!bytes.starts_with(start) || bytes.size() < start.size() + kFlags) return false;
  bytes.remove_prefix(start.size() + kFlags);

  std::vector<std::string> types = {CheckpointType("Checkpoint", "FORWARD_BACKWARD"),
                                    CheckpointType("Full Checkpoint", "FORWARD")};
  for (const char* format : {"CANONICAL", "NATIVE"}) {
    types.push_back(SavepointType(format, "Savepoint", "NONE"));
    types.push_back(SavepointType(format, "Suspend Savepoint", "SUSPEND"));
    types.push_back(SavepointType(format, "Terminate Savepoint", "TERMINATE"));
  }
  return std::ranges::any_of(types, [&](const auto& type) { return bytes.starts_with(type); });
}

}  // namespace weir::flink
