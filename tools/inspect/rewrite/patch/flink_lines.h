#pragma once

// From lines of a dump to the bytes of Flink's serializers, and back.

#include <string>

#include "tools/inspect/flink/metadata.h"
#include "tools/inspect/flink/state_stream.h"
#include "tools/inspect/rewrite/dump_line.h"
#include "tools/inspect/rewrite/edit.h"
#include "tools/inspect/rewrite/patch/report.h"

namespace weir::rewrite {

// A keyed state with the serializers that one subtask has for it. Valid until a state is declared.
struct FlinkState {
  const flink::StateInfo& info() const { return header->states[position]; }

  const flink::StateHeader* header;
  std::size_t position;
};

inline StateId IdOf(const flink::StateInfo& state) { return StateIdOf("", state.name); }

// A failure names the member.
Result<std::string> EncodeMember(const flink::DataType& type, simdjson::dom::element json,
                                 std::string_view member);

// Fills in the key, the namespace and the content. Values have no stamps.
Status EncodeLine(const DumpLine& line, FlinkState state, Edit& edit);

// The entry as a savepoint has it. The result points into the edit and into `scratch`.
flink::KeyedEntry AsStored(FlinkState state, const Edit& edit, const Content& content,
                           std::string& scratch);

// Names an entry in the report.
DumpEntry EntryOf(const flink::OperatorMetadata& op, const flink::StateInfo& state);

Status ReportEdit(const flink::OperatorMetadata& op, FlinkState state, const Edit& edit,
                  const Content& before, PatchReport& report);

}  // namespace weir::rewrite
