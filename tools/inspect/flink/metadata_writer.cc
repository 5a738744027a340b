// EncodeMetadata().

#include "base/check.h"
#include "base/utf8.h"
#include "serializers/scalar_text.h"
#include "tools/inspect/flink/java_text.h"
#include "tools/inspect/flink/metadata.h"
#include "tools/inspect/flink/metadata_format.h"

namespace weir::flink {
namespace {

using namespace metadata_format;

class MetadataWriter {
 public:
  MetadataWriter(const Metadata& metadata, const Directory& source)
      : metadata_(metadata),
        source_(source, {.path = std::string(kMetadataName), .size = metadata.size}) {}

  Result<std::string> Write() && {
    Int(kMagic);
    Int(metadata_.format);
    Long(metadata_.checkpoint_id);
    Copy(metadata_.master_states);
    Int(metadata_.operators.size());
    for (const OperatorMetadata& op : metadata_.operators) Operator(op);
    if (metadata_.format > kOldestFormat) out_ += kJavaNull;
    WEIR_RETURN_IF_ERROR(source_.status());
    return std::move(out_);
  }

 private:
  void Int(std::integral auto number) { AppendBigEndian(static_cast<std::uint32_t>(number), out_); }
  void Long(std::integral auto number) {
    AppendBigEndian(static_cast<std::uint64_t>(number), out_);
  }
  void Type(Handle type) { out_ += static_cast<char>(type); }

  // As writeUTF() has it: each UTF-16 unit as UTF-8, but a zero in two bytes. The text was read so.
  void Text(std::string_view text) {
    std::string bytes;
    for (const char16_t unit : ToUtf16(text).value_or(u"")) {
      if (unit == 0) {
        bytes += "\xC0\x80";
      } else {
        AppendUtf8(unit, bytes);
      }
    }
    AppendBigEndian(static_cast<std::uint16_t>(bytes.size()), out_);
    out_ += bytes;
  }

  void Copy(Passage passage) {
    source_.Select(passage.begin, passage.end, /*compressed=*/false);
    source_.Read(passage.end - passage.begin, copied_);
    out_ += copied_;
  }

  void Operator(const OperatorMetadata& op) {
    if (metadata_.format >= kFirstFormatWithNames) {
      Text(op.title);
      Text(op.uid);
    }
    WEIR_CHECK(ParseHex(op.id, out_));
    Int(op.parallelism);
    Int(op.max_parallelism);
    Stream(op.coordinator);
    Int(op.finished ? -1 : std::ssize(op.subtasks));
    for (const SubtaskMetadata& subtask : op.subtasks) Subtask(subtask);
  }

  void Subtask(const SubtaskMetadata& subtask) {
    Int(subtask.finished ? ~subtask.index : subtask.index);
    if (subtask.finished) return;
    OperatorState(subtask.operator_state);
    OperatorState(subtask.raw_operator_state);
    std::visit([this](const auto& handle) { Keyed(handle); }, subtask.keyed);
    subtask.raw_keyed ? Keyed(*subtask.raw_keyed) : Type(Handle::kNone);
    for (const std::vector<ChannelHandle>& channels : subtask.channels) {
      Int(channels.size());
      for (const ChannelHandle& channel : channels) {
        Copy(channel.before);
        Stream(channel.stream);
        Copy(channel.after);
      }
    }
  }

  void OperatorState(const std::optional<OperatorStateHandle>& handle) {
    Int(handle ? 1 : 0);
    if (!handle) return;
    Type(Handle::kOperatorState);
    Int(handle->states.size());
    for (const auto& [name, state] : handle->states) {
      Text(name);
      out_ += static_cast<char>(state.mode);
      Int(state.offsets.size());
      for (const std::uint64_t offset : state.offsets) Long(offset);
    }
    Stream(handle->stream);
  }

  // These take the forms without an id, for which Flink draws one.
  void Keyed(std::monostate) { Type(Handle::kNone); }

  void Keyed(const KeyGroupsHandle& handle) {
    Type(handle.canonical ? Handle::kCanonicalKeyGroups : Handle::kKeyGroups);
    Groups(handle.groups);
    for (const std::uint64_t offset : handle.offsets) Long(offset);
    Stream(handle.stream);
  }

  void Keyed(const IncrementalHandle& handle) {
    Type(Handle::kIncremental);
    Long(handle.checkpoint_id);
    Text(handle.backend_id);
    Groups(handle.groups);
    Stream(handle.meta);
    for (const auto* files : {&handle.shared_files, &handle.private_files}) {
      Int(files->size());
      for (const IncrementalHandle::File& file : *files) {
        Text(file.local_name);
        Stream(file.stream);
      }
    }
  }

  void Groups(KeyGroupRange groups) {
    Int(groups.begin);
    Int(groups.size());
  }

  void Stream(const StreamHandle& stream) {
    if (!IsInline(stream)) {
      WEIR_CHECK(!stream.absolute && stream.offset == 0);
      Type(Handle::kRelativeFile);
      Text(stream.path);
      Long(stream.size);
    } else if (stream.offset == 0) {
      Type(Handle::kNone);
    } else {
      Type(Handle::kInline);
      Text(stream.inline_name);
      Int(stream.size);
      Copy({stream.offset, stream.offset + stream.size});
    }
  }

  const Metadata& metadata_;
  Input source_;
  std::string out_;
  std::string copied_;
};

}  // namespace

Result<std::string> EncodeMetadata(const Metadata& metadata, const Directory& source) {
  return MetadataWriter(metadata, source).Write();
}

}  // namespace weir::flink
