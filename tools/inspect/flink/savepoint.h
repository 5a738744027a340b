#pragma once

// Flink's canonical savepoints, read with no JVM. See docs/flink-savepoints.md.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/inspect/flink/entry.h"
#include "tools/inspect/flink/metadata.h"
#include "tools/inspect/flink/state_stream.h"
#include "weir/function_ref.h"
#include "weir/key_groups.h"
#include "weir/status.h"

namespace weir::flink {

// Flink takes a savepoint's directory or its `_metadata`. This gives the former for either.
std::string_view DirectoryUri(std::string_view uri);

// True for any Flink checkpoint, so that Savepoint::Open() can say why it refuses one.
inline Result<bool> IsSavepoint(ObjectStore& store) { return HasMetadata(store); }

struct Usage {
  std::uint64_t entries = 0;  // Lines of a dump.
  std::uint64_t bytes = 0;    // Of keys and values before compression.

  friend bool operator==(const Usage&, const Usage&) = default;
};

struct StateSummary {
  std::string name;
  EntryKind kind = EntryKind::kValue;
  // Empty where the kind has none. The value of a list is one element.
  std::string key_type;
  std::string namespace_type;
  std::string user_key_type;
  std::string value_type;

  Usage total;
  std::map<KeyGroup, Usage> by_group;  // Only groups that have entries.
};

struct SubtaskSummary {
  std::uint32_t index = 0;
  KeyGroupRange groups;  // Empty if it has no keyed state.
  Usage total;
};

struct OperatorSummary {
  const OperatorMetadata* metadata = nullptr;  // Lives as long as the Savepoint.
  std::vector<SubtaskSummary> subtasks;
  std::vector<StateSummary> states;  // By name, empty ones included.
  // Raw and coordinator state, which have neither names nor types, and are never scanned.
  std::uint64_t unnamed_bytes = 0;
  // If a failure, such as an unknown serializer, then the states above are not all that there are.
  Status hidden;
};

enum class Detail { kHeaders, kEntries };

// Which entries to scan. Operators and key groups that are left out are not read.
struct Selection {
  bool Wants(const StateInfo& info) const { return !state || info.name == *state; }

  std::optional<std::string> operator_name;
  std::optional<std::string> state;
  KeyGroupRange groups = {0, kMaxKeyGroups};  // Has no bearing on operator state.
};

// Reads the keyed state that one kind of backend keeps in files of its own.
class BackendFiles {
 public:
  virtual ~BackendFiles() = default;

  virtual Result<bool> Recognizes(const IncrementalHandle& handle) = 0;
  virtual Result<StateHeader> ReadHeader(const IncrementalHandle& handle) = 0;
  virtual Status ReadEntries(const IncrementalHandle& handle, const Selection& selection,
                             FunctionRef<Status(const KeyedEntry&)> visit) = 0;
};

// Memory is the list of subtasks and their offsets, a buffer, and the largest entry.
class Savepoint {
 public:
  // Reads no entries. The store and `files` must outlive the result. Refuses with kIncompatible a
  // savepoint that names a file by an absolute path, and any other kind of checkpoint that `files`
  // does not recognize.
  static Result<Savepoint> Open(Directory directory, BackendFiles* files = nullptr);

  // If not, operators that the State Processor API added may still have canonical streams.
  bool is_canonical() const { return files_ == nullptr; }
  const Directory& directory() const { return directory_; }
  const Metadata& metadata() const { return metadata_; }

  // Gives each operator that has no uid the one that `other` stores for its id, if any.
  void AdoptUids(const Metadata& other);

  // The title of the operator with this name(), unless it has a uid.
  std::string_view TitleInPlaceOfUid(std::string_view operator_name) const;

  // The size of the state streams, which is about what a full scan reads.
  std::uint64_t stored_bytes() const;
  // How many files hold them. `_metadata` is one, if it has streams inline.
  std::uint64_t stored_files() const;

  // Reads every entry, to count it, or else only the names and types of the states.
  Result<std::vector<OperatorSummary>> Describe(Detail detail = Detail::kEntries) const;

  // Visits entries by operator, subtask and key group, and stops at the first failure of `visit`.
  // If a header is hidden, it visits all other streams and then fails with kIncompatible.
  Status Scan(const Selection& selection, FunctionRef<Status(const Entry&)> visit) const;

  // The same for keyed entries only, with their bytes as Usage counts them.
  using SizedVisitor = FunctionRef<Status(const Entry&, std::uint64_t bytes)>;
  Status ScanKeyed(const Selection& selection, SizedVisitor visit) const;

  // The same for the headers of each subtask, which have the types of its states.
  using HeaderVisitor = FunctionRef<void(const OperatorMetadata&, const StateHeader&)>;
  Status ScanHeaders(const Selection& selection, HeaderVisitor visit) const;

 private:
  Savepoint(Directory directory, Metadata metadata, BackendFiles* files)
      : directory_(std::move(directory)), metadata_(std::move(metadata)), files_(files) {}

  Directory directory_;
  Metadata metadata_;
  BackendFiles* files_;
};

}  // namespace weir::flink
