#include "tools/inspect/rewrite/patch/flink_lines.h"

#include "base/error.h"
#include "tools/inspect/flink/entry_decoder.h"
#include "tools/inspect/flink/value_decoder.h"
#include "tools/inspect/flink/value_encoder.h"

namespace weir::rewrite {
namespace {

using Json = simdjson::dom::element;

bool DecodesWhole(const flink::DataType& type, std::string_view bytes) {
  flink::ValueTree tree;
  return flink::TakeValue(type, bytes, tree) == flink::Outcome::kDecoded && bytes.empty();
}

// Where a dump cannot find the end of a key or namespace, its hex has what follows too.
Status CheckAddress(FlinkState state, const Edit& edit) {
  const flink::StateInfo& info = state.info();
  const bool key_ends = DecodesWhole(state.header->key, edit.key) ||
                        (info.kind != EntryKind::kMap && info.name_space.length >= 0);
  if (key_ends && DecodesWhole(info.name_space, edit.name_space)) return {};
  return Error(
      StatusCode::kIncompatible,
      "the entries of state {} cannot be named, as only Java can tell where its {}, {}, ends",
      Quote(info.name), key_ends ? "namespace" : "key",
      Quote(key_ends ? info.name_space.name : state.header->key.name));
}

Status EncodeContent(const DumpLine& line, const flink::StateInfo& state, Content& content) {
  if (line.filter_times) {
    return {StatusCode::kInvalidArgument, "filter_times: Flink's state has none"};
  }
  if (state.kind == EntryKind::kTimer) content.Add({});
  return line.ForEachValue([&](const Json& json) -> Status {
    // A map's value starts with a flag for null.
    const bool is_map = state.kind == EntryKind::kMap;
    std::string bytes(is_map ? 1 : 0, static_cast<char>(json.is_null()));
    if (!is_map || !json.is_null()) {
      WEIR_RETURN_IF_ERROR(flink::EncodeValue(state.value, json, bytes).WithContext("value"));
    }
    // A dump shows all elements of such a list as one piece, which must not become one element.
    if (state.kind == EntryKind::kList && !DecodesWhole(state.value, bytes)) {
      return Error(StatusCode::kIncompatible, "only Java can tell where a {} ends",
                   Quote(state.value.name));
    }
    content.Add({bytes});
    return {};
  });
}

}  // namespace

Result<std::string> EncodeMember(const flink::DataType& type, Json json, std::string_view member) {
  std::string bytes;
  WEIR_RETURN_IF_ERROR(flink::EncodeValue(type, json, bytes).WithContext(member));
  return bytes;
}

Status EncodeLine(const DumpLine& line, FlinkState state, Edit& edit) {
  const flink::StateInfo& info = state.info();
  simdjson::dom::parser parser;
  const Json name_space =
      line.name_space ? *line.name_space : parser.parse(std::string("null")).value_unsafe();
  WEIR_ASSIGN_OR_RETURN(edit.key, EncodeMember(state.header->key, line.key, "key"));
  WEIR_ASSIGN_OR_RETURN(edit.name_space, EncodeMember(info.name_space, name_space, "namespace"));
  WEIR_RETURN_IF_ERROR(CheckAddress(state, edit));
  if (info.kind == EntryKind::kMap) {
    WEIR_ASSIGN_OR_RETURN(edit.map_key, EncodeMember(info.user_key, line.user_key, "user_key"));
  }
  edit.time = line.timestamp;
  return line.deletes ? Status() : EncodeContent(line, info, edit.content);
}

flink::KeyedEntry AsStored(FlinkState state, const Edit& edit, const Content& content,
                           std::string& scratch) {
  scratch.clear();
  content.ForEach(
      [&](const ListElement& value) { scratch.append(value.bytes) += flink::kListSeparator; });
  if (!scratch.empty()) scratch.pop_back();
  return {state.position, edit.group,
          flink::KeyPieces{edit.key, edit.name_space, edit.map_key, edit.time}, scratch};
}

DumpEntry EntryOf(const flink::OperatorMetadata& op, const flink::StateInfo& state) {
  return {.operator_name = op.name(),
          .state = state.name,
          .kind = state.kind,
          .operator_title = op.uid.empty() ? op.title : ""};
}

Status ReportEdit(const flink::OperatorMetadata& op, FlinkState state, const Edit& edit,
                  const Content& before, PatchReport& report) {
  const DumpEntry named = EntryOf(op, state.info());
  DumpEntry line;
  std::array<std::optional<PatchReport::Shown>, 2> sides;
  for (std::size_t side = 0; const Content* content : {&before, &edit.content}) {
    std::optional<PatchReport::Shown>& shown = sides[side++];
    if (content->empty()) continue;
    std::string scratch;
    flink::Entry entry;
    const Status decoded =
        flink::DecodeKeyedEntry(*state.header, AsStored(state, edit, *content, scratch), entry);
    WEIR_RETURN_IF_ERROR(decoded.WithContext(fmt::format("line {}", edit.line)));
    line = {};
    flink::ToDumpEntry(entry, line);
    shown = {std::move(line.value)};
  }
  line.operator_name = named.operator_name;
  line.operator_title = named.operator_title;
  if (edit.kind != EntryKind::kMap) line.user_key.clear();
  return report.Add(edit.line, edit.deletes, line, sides[0], sides[1]);
}

}  // namespace weir::rewrite
