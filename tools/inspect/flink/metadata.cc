#include "tools/inspect/flink/metadata.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "serializers/scalar_text.h"
#include "snapshot/object_store/object_name.h"
#include "tools/inspect/flink/checkpoint_properties.h"
#include "tools/inspect/flink/metadata_format.h"

namespace weir::flink {
namespace {

using namespace metadata_format;

constexpr std::uint32_t kMasterStateMagic = 0xC96B1696;
constexpr std::int32_t kFirstFormatWithChannelTypes = 6;
constexpr std::int32_t kNewestFormat = 6;
constexpr std::size_t kOperatorIdBytes = 16;
constexpr std::uint64_t kMaxTrailerBytes = 64 << 10;

class MetadataParser {
 public:
  explicit MetadataParser(Input& in) : in_(in) {}

  Metadata Parse() {
    in_.Expect(in_.Number<std::uint32_t>() == kMagic, "it is not Flink's checkpoint metadata");
    format_ = in_.Number<std::int32_t>();
    if (format_ < kOldestFormat || format_ > kNewestFormat) {
      in_.Fail(Error(StatusCode::kIncompatible,
                     "Flink's metadata has format {}, and this version reads formats {} to {}",
                     format_, kOldestFormat, kNewestFormat));
    }
    Metadata metadata{.format = format_, .checkpoint_id = static_cast<std::int64_t>(in_.Offset())};
    metadata.master_states.begin = in_.position();
    Repeat([&] {
      in_.Expect(in_.Number<std::uint32_t>() == kMasterStateMagic, "expected a master state");
      const std::uint32_t size = in_.Count();
      in_.Skip(size);
      metadata.master_bytes += size;
    });
    metadata.master_states.end = in_.position();
    Repeat([&] { metadata.operators.push_back(Operator()); });
    metadata.size = in_.position() + in_.remaining();
    ReadTrailer(metadata);
    return metadata;
  }

 private:
  void Repeat(auto read) {
    for (auto left = in_.ListSize(); left > 0 && in_.ok(); --left) read();
  }

  Handle NextHandle() { return static_cast<Handle>(in_.Number<std::uint8_t>()); }

  OperatorMetadata Operator() {
    OperatorMetadata result;
    if (format_ >= kFirstFormatWithNames) {
      result.title = in_.Text();
      result.uid = in_.Text();
    }
    std::string id;
    in_.Read(kOperatorIdBytes, id);
    AppendHex(id, result.id);
    result.parallelism = in_.Count();
    result.max_parallelism = max_parallelism_ = in_.Count();
    in_.Expect(result.parallelism > 0 && result.parallelism <= max_parallelism_ &&
                   max_parallelism_ <= kMaxKeyGroups,
               "an operator's parallelism is out of range");
    const Handle coordinator = NextHandle();
    in_.Expect(coordinator <= Handle::kInline, "a coordinator's state is not inline");
    result.coordinator = Stream(coordinator);

    const auto count = in_.Number<std::int32_t>();
    result.finished = count == -1;
    in_.Expect(count >= -1 && std::cmp_less_equal(count, result.parallelism),
               "an operator has more subtasks than its parallelism");
    for (std::int32_t i = 0; i < count && in_.ok(); ++i) {
      result.subtasks.push_back(Subtask());
      in_.Expect(result.subtasks.back().index < result.parallelism, "a subtask is out of range");
    }
    std::ranges::sort(result.subtasks, {}, &SubtaskMetadata::index);
    in_.Expect(std::ranges::adjacent_find(result.subtasks, {}, &SubtaskMetadata::index) ==
                   result.subtasks.end(),
               "a subtask is listed twice");
    return result;
  }

  SubtaskMetadata Subtask() {
    const auto index = in_.Number<std::int32_t>();
    if (index < 0) return {.index = static_cast<std::uint32_t>(~index), .finished = true};
    SubtaskMetadata result{.index = static_cast<std::uint32_t>(index)};
    result.operator_state = OperatorState();
    result.raw_operator_state = OperatorState();
    result.keyed = Keyed();
    KeyedHandle raw = Keyed();
    in_.Expect(!std::holds_alternative<IncrementalHandle>(raw), "raw state is not in one stream");
    if (auto* groups = std::get_if<KeyGroupsHandle>(&raw)) result.raw_keyed = std::move(*groups);
    for (std::vector<ChannelHandle>& channels : result.channels) {
      Repeat([&] { channels.push_back(Channel(result.in_flight_bytes)); });
    }
    return result;
  }

  std::optional<OperatorStateHandle> OperatorState() {
    if (in_.Count() == 0) return std::nullopt;
    const Handle type = NextHandle();
    if (type == Handle::kNone) return std::nullopt;
    in_.Expect(type == Handle::kOperatorState || type == Handle::kMergedOperatorState,
               "unknown kind of operator state");
    OperatorStateHandle result;
    Repeat([&] {
      auto& [mode, offsets] = result.states[in_.Text()];
      mode = in_.Number<std::uint8_t>();
      const std::uint32_t elements = in_.Count();
      in_.Expect(elements <= in_.remaining() / sizeof(std::int64_t), "offsets are missing");
      for (auto left = elements; left > 0 && in_.ok(); --left) offsets.push_back(in_.Offset());
    });
    if (type == Handle::kMergedOperatorState) {
      in_.Text();  // Two directories of merged files, and whether the state is empty.
      in_.Text();
      in_.Flag();
    }
    result.stream = Stream();
    if (result.states.empty() && result.stream.size == 0) return std::nullopt;
    return result;
  }

  KeyedHandle Keyed() {
    switch (const Handle type = NextHandle()) {
      case Handle::kNone:
        return {};
      case Handle::kKeyGroups:
      case Handle::kKeyGroupsV2:
      case Handle::kCanonicalKeyGroups:
        return KeyGroups(type);
      case Handle::kIncremental:
      case Handle::kIncrementalV2:
        return Incremental(type == Handle::kIncrementalV2);
      case Handle::kChangelog:
      case Handle::kChangelogV2:
        return Changelog(type == Handle::kChangelogV2);
      default:
        in_.Expect(false, "unknown kind of keyed state");
        return {};
    }
  }

  // With an empty log, as in a savepoint, it is no more than the handle that it wraps.
  KeyedHandle Changelog(bool second_version) {
    const bool is_nested = std::exchange(in_changelog_, true);
    const KeyGroupRange groups = Groups();
    in_.Offset();  // The bytes that were uploaded.
    const std::uint32_t wrapped = in_.Count();
    KeyedHandle inner = wrapped == 1 && !is_nested ? Keyed() : KeyedHandle();
    const auto* files = std::get_if<IncrementalHandle>(&inner);
    const bool is_whole = wrapped == 0 || (files != nullptr && files->groups == groups);
    if (!is_whole || in_.Count() > 0) {
      in_.Fail({StatusCode::kIncompatible,
                "this is a Flink changelog checkpoint, which cannot be read without Flink; take a "
                "native savepoint, or a checkpoint with the changelog off"});
    }
    in_.Skip((second_version ? 2 : 1) * sizeof(std::int64_t));  // Ids, and then the handle's.
    in_.Text();
    in_changelog_ = is_nested;
    return inner;
  }

  KeyGroupRange Groups() {
    const std::uint32_t first = in_.Count();
    const std::uint32_t count = in_.Count();
    in_.Expect(first + count <= max_parallelism_, "key groups are out of range");
    return in_.ok() ? KeyGroupRange{first, first + count} : KeyGroupRange{};
  }

  KeyGroupsHandle KeyGroups(Handle type) {
    KeyGroupsHandle result{.canonical = type == Handle::kCanonicalKeyGroups, .groups = Groups()};
    while (result.offsets.size() < result.groups.size() && in_.ok()) {
      result.offsets.push_back(in_.Offset());
    }
    result.stream = Stream();
    if (type == Handle::kKeyGroupsV2) in_.Text();  // The handle's id.
    return result;
  }

  IncrementalHandle Incremental(bool second_version) {
    IncrementalHandle result{
        .checkpoint_id = in_.Number<std::int64_t>(), .backend_id = in_.Text(), .groups = Groups()};
    if (second_version) in_.Number<std::int64_t>();  // The bytes that were uploaded.
    result.meta = Stream();
    Repeat([&] { result.shared_files.push_back({in_.Text(), Stream()}); });
    Repeat([&] { result.private_files.push_back({in_.Text(), Stream()}); });
    if (second_version) in_.Text();  // The handle's id.
    return result;
  }

  ChannelHandle Channel(std::uint64_t& bytes) {
    constexpr std::uint8_t kFirstMergedType = 3;
    const std::uint64_t begin = in_.position();
    const bool merged =
        format_ >= kFirstFormatWithChannelTypes && in_.Number<std::uint8_t>() >= kFirstMergedType;
    in_.Count();  // The subtask.
    if (!merged) {
      in_.Skip(2 * sizeof(std::int32_t));  // The gate or partition, and its channel.
      in_.Skip(in_.Count() * sizeof(std::int64_t));
    }
    bytes += in_.Offset();
    ChannelHandle channel{.before = {begin, in_.position()}, .stream = Stream()};
    channel.after.begin = in_.position();
    if (merged) in_.Skip(in_.Count());
    channel.after.end = in_.position();
    return channel;
  }

  StreamHandle Stream() { return Stream(NextHandle()); }

  // An absent stream is an empty one.
  StreamHandle Stream(Handle type) {
    StreamHandle stream{.path = std::string(kMetadataName)};
    switch (type) {
      case Handle::kNone:
      case Handle::kEmptyFileSegment:
        break;
      case Handle::kInline:
        stream.inline_name = in_.Text();
        stream.size = in_.Count();
        stream.offset = in_.position();
        in_.Skip(stream.size);
        break;
      case Handle::kRelativeFile:
        stream = {.path = in_.Text(), .size = in_.Offset()};
        if (!CheckObjectName(stream.path).ok()) {
          in_.Expect(false, Quote(stream.path) + " is not a path inside the directory");
        }
        break;
      case Handle::kAbsoluteFile:
        stream = {.absolute = true, .size = in_.Offset()};
        stream.path = in_.Text();
        break;
      case Handle::kFileSegment:
        stream = {.absolute = true, .merged = true, .offset = in_.Offset(), .size = in_.Offset()};
        in_.Count();  // Whether it is shared.
        stream.path = in_.Text();
        in_.Text();  // The segment's id.
        break;
      default:
        in_.Expect(false, "unknown kind of stream");
    }
    return stream;
  }

  // The trailer is a Java object that holds no user text, so the names in it tell enough.
  void ReadTrailer(Metadata& metadata) {
    using enum Metadata::Purpose;
    std::string trailer;
    in_.Read(std::min(in_.remaining(), kMaxTrailerBytes), trailer);
    in_.Expect(format_ == kOldestFormat ? trailer.empty() : trailer.starts_with("\xAC\xED"),
               "the list of operators ends in the wrong place");
    const auto names = [&](std::string_view name) { return trailer.find(name) != trailer.npos; };
    if (names("CANONICAL")) metadata.purpose = kCanonicalSavepoint;
    if (names("NATIVE")) metadata.purpose = kNativeSavepoint;
    if (names("checkpoint.CheckpointType")) metadata.purpose = kCheckpoint;
    // Savepoints that the State Processor API wrote have a null here.
    metadata.has_sound_properties =
        trailer.empty() || IsCheckpointProperties(trailer) || trailer == kJavaNull;
  }

  Input& in_;
  std::int32_t format_ = 0;
  bool in_changelog_ = false;
  std::uint32_t max_parallelism_ = 0;  // Of the operator that is being read.
};

}  // namespace

std::vector<StreamHandle> SubtaskMetadata::RawStreams() const {
  std::vector<StreamHandle> streams;
  if (raw_operator_state) streams.push_back(raw_operator_state->stream);
  if (raw_keyed) streams.push_back(raw_keyed->stream);
  return streams;
}

Result<bool> HasMetadata(ObjectStore& store) {
  const Result<std::string> start = store.ReadRange(kMetadataName, 0, sizeof kMagic);
  if (start.status().code() == StatusCode::kNotFound) return false;
  WEIR_RETURN_IF_ERROR(start.status());
  return ByteReader(*start).BigEndian<std::uint32_t>() == kMagic;
}

Result<Metadata> ReadMetadata(const Directory& directory) {
  WEIR_ASSIGN_OR_RETURN(const auto files, directory.store->List(kMetadataName));
  if (files.empty() || files[0].name != kMetadataName) {
    return Error(StatusCode::kNotFound, "{} has no {}, so it is not a complete Flink savepoint",
                 Quote(directory.store->uri()), kMetadataName);
  }
  Input in(directory, {.path = files[0].name, .size = files[0].size});
  Metadata metadata = MetadataParser(in).Parse();
  WEIR_RETURN_IF_ERROR(in.status());
  return metadata;
}

}  // namespace weir::flink
