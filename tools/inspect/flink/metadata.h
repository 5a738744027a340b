#pragma once

// The `_metadata` file of a Flink checkpoint or savepoint, of any kind but one with a changelog.

#include <array>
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

// Bytes of `_metadata` that mean nothing to the tool.
struct Passage {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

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

// The records that an unaligned checkpoint holds for a channel. Channels may share a stream.
struct ChannelHandle {
  Passage before;
  StreamHandle stream;
  Passage after;
};

struct SubtaskMetadata {
  // Those that the operator wrote itself.
  std::vector<StreamHandle> RawStreams() const;

  std::uint32_t index = 0;
  bool finished = false;
  KeyedHandle keyed;
  std::optional<OperatorStateHandle> operator_state;
  std::optional<KeyGroupsHandle> raw_keyed;
  std::optional<OperatorStateHandle> raw_operator_state;
  std::array<std::vector<ChannelHandle>, 2> channels;  // Inputs and outputs.
  std::uint64_t in_flight_bytes = 0;
};

struct OperatorMetadata {
  std::string id;     // 32 hexadecimal digits.
  std::string uid;    // Empty if the job set none, and before format 5.
  std::string title;  // As Flink's web page shows it. Empty before format 5.
  std::uint32_t parallelism = 0;
  std::uint32_t max_parallelism = 0;
  bool finished = false;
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
  Passage master_states;           // Those of checkpoint hooks, from their count on.
  std::uint64_t master_bytes = 0;  // Without their frames.
  bool has_sound_properties = true;
  std::uint64_t size = 0;  // Of the file.
};

// Whether the store's root has a `_metadata` that starts like Flink's.
Result<bool> HasMetadata(ObjectStore& store);

// Inline streams are not loaded. Fails with kNotFound if there is no such file, kIncompatible for
// a format or handle that is not supported, and kCorruption for damage, which includes a relative
// path that leaves the directory.
Result<Metadata> ReadMetadata(const Directory& directory);

// Whether the stream is a range of `_metadata`. An absent one counts as such.
inline bool IsInline(const StreamHandle& stream) { return stream.path == kMetadataName; }

// The reverse of ReadMetadata(), in the same format, so that the same release of Flink can read it.
// Passages and inline streams come from the `_metadata` in `source`. It records no purpose.
// REQUIRES: all other streams are whole files in the new directory.
Result<std::string> EncodeMetadata(const Metadata& metadata, const Directory& source);

}  // namespace weir::flink
