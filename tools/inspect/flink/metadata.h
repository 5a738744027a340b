#pragma once

// The `_metadata` file of a Flink checkpoint or savepoint, of any kind but a changelog's.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "tools/inspect/flink/input.h"
#include "weir/key_groups.h"
#include "weir/status.h"

namespace weir::flink {

inline constexpr std::string_view kMetadataName = "_metadata";

// Keyed state in one stream.
struct KeyGroupsHandle {
  bool canonical = false;  // Otherwise only the backend that wrote the stream can read it.
  KeyGroupRange groups;
  std::vector<std::uint64_t> offsets;  // One for each group.
  StreamHandle stream;
};

// Keyed state as a backend's own files.
struct IncrementalHandle {
  struct File {
    std::string local_name;  // Unchecked text, not to be used as a path.
    StreamHandle stream;
  };

  std::int64_t checkpoint_id = 0;
  std::string backend_id;
  KeyGroupRange groups;
  StreamHandle meta;
  std::vector<File> shared_files;
  std::vector<File> private_files;
};

using KeyedHandle = std::variant<std::monostate, KeyGroupsHandle, IncrementalHandle>;

struct OperatorStateHandle {
  struct State {
    std::uint8_t mode = 0;               // Split, union or broadcast. The header says it too.
    std::vector<std::uint64_t> offsets;  // Of its elements.
  };

  std::map<std::string, State> states;
  StreamHandle stream;
};

struct SubtaskMetadata {
  std::uint32_t index = 0;
  bool finished = false;
  KeyedHandle keyed;
  std::optional<OperatorStateHandle> operator_state;
  std::vector<StreamHandle> raw_streams;        // Those that the operator wrote itself.
  std::vector<StreamHandle> in_flight_streams;  // Channels may share one.
  std::uint64_t in_flight_bytes = 0;  // Of the records that an unaligned checkpoint holds.
};

struct OperatorMetadata {
  std::string id;     // 32 hexadecimal digits.
  std::string uid;    // Empty if the job set none, and before format 5.
  std::string title;  // As Flink's web page shows it. Empty before format 5.
  std::uint32_t parallelism = 0;
  std::uint32_t max_parallelism = 0;
  StreamHandle coordinator;
  std::vector<SubtaskMetadata> subtasks;  // By index; those with no state may be missing.

  // What Weir's commands call it.
  const std::string& name() const { return uid.empty() ? id : uid; }
};

struct Metadata {
  enum class Purpose { kNotRecorded, kCheckpoint, kCanonicalSavepoint, kNativeSavepoint };

  std::int32_t format = 0;
  std::int64_t checkpoint_id = 0;
  Purpose purpose = Purpose::kNotRecorded;
  std::vector<OperatorMetadata> operators;
  std::uint64_t master_bytes = 0;  // Of the states of checkpoint hooks.
  bool has_sound_properties = true;
};

// Whether the store's root has a `_metadata` that starts like Flink's.
Result<bool> HasMetadata(ObjectStore& store);

// Inline streams are not loaded. Fails with kNotFound if there is no such file, kIncompatible for
// a format or handle that is not supported, and kCorruption for damage, which includes a relative
// path that leaves the directory.
Result<Metadata> ReadMetadata(const Directory& directory);

}  // namespace weir::flink
