// An input is a state's header and then one of its values: as Flink stored it, or as JSON.

#include <set>

#include "fuzz/target.h"
#include "savepoint/stored_entries.h"
#include "tools/inspect/flink/value_decoder.h"
#include "tools/inspect/flink/value_encoder.h"

namespace weir::fuzz {
namespace {

enum Form : std::uint8_t { kStored, kJson };

std::optional<std::string> Shown(const flink::DataType& type, std::string_view bytes) {
  flink::ValueTree value;
  if (!DecodeValue(type, bytes, value)) return std::nullopt;
  std::string json;
  AppendJson(value.root(), json);
  return json;
}

void Run(std::string_view input) {
  static simdjson::dom::parser parser;
  const bool is_json = TakeChoice(input) % 2 == kJson;
  flink::Input in(std::string(input), "a state");
  const Result<flink::StateInfo> state = ReadKeyedState(in);
  if (!state.ok()) return;
  input.remove_prefix(in.position());

  const std::optional<std::string> text = is_json ? std::string(input) : Shown(state->value, input);
  if (!text) return;
  simdjson::dom::element json;
  const bool parses = parser.parse(*text).get(json) == simdjson::SUCCESS;
  Require(parses || is_json, "a value is shown as JSON");
  std::string bytes;
  if (!parses || !EncodeValue(state->value, json, bytes).ok()) return;
  const std::optional<std::string> again = Shown(state->value, bytes);
  Require(is_json || again == text, "a value that is written back is shown as before");
}

Seeds Values() {
  std::set<std::string> seeds;
  for (const std::string fixture : {"types", "serializers"}) {
    test::ForEachStoredEntry(
        WEIR_TESTS_DIR "/savepoint/fixtures/" + fixture,
        [&](const flink::StateHeader& header, const flink::KeyedEntry& stored) {
          const flink::StateInfo& state = header.states[stored.state];
          std::string_view value = stored.value;
          if (state.kind == EntryKind::kMap) value.remove_prefix(1);
          flink::ValueTree first;
          if (std::string_view rest = value;
              TakeValue(state.value, rest, first) == flink::Outcome::kDecoded) {
            value.remove_suffix(rest.size());
          }
          seeds.insert(WithChoice(kStored, state.stored + std::string(value)));
          seeds.insert(WithChoice(kJson, state.stored + Shown(state.value, value).value_or("")));
        });
  }
  return {seeds.begin(), seeds.end()};
}

}  // namespace

const Target kFlinkValues = {"flink_values", Run, Values};

}  // namespace weir::fuzz
