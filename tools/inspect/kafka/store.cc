#include "tools/inspect/kafka/store.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <map>

#include "base/error.h"
#include "state/live_rows.h"
#include "store_options.h"

namespace weir::kafka {
namespace {

constexpr std::array<std::string_view, 3> kFormats = {"plain", "timestamped", "headers"};

bool ParseInteger(std::string_view text, std::int64_t& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end();
}

// The lines of name=value in the host data. The first that is missing or malformed is kept.
class Description {
 public:
  explicit Description(std::string_view text) {
    while (!text.empty()) {
      const std::string_view line = text.substr(0, text.find('\n'));
      text.remove_prefix(std::min(line.size() + 1, text.size()));
      const std::size_t sign = line.find('=');
      if (sign != std::string_view::npos) lines_[line.substr(0, sign)] = line.substr(sign + 1);
    }
  }

  std::string_view Text(std::string_view name) const {
    const auto line = lines_.find(name);
    return line != lines_.end() ? line->second : "";
  }

  std::int64_t Number(std::string_view name, std::int64_t least = 0) {
    std::int64_t number = 0;
    if (ParseInteger(Text(name), number) && number >= least) return number;
    Refuse(name);
    return least;
  }

  // The position of the line's value among `words`.
  std::size_t Choice(std::string_view name, std::span<const std::string_view> words) {
    const auto word = std::ranges::find(words, Text(name));
    if (word != words.end()) return word - words.begin();
    Refuse(name);
    return 0;
  }

  // From the lines <prefix><topic>.<partition>=<offset>.
  std::vector<Offset> Offsets(std::string_view prefix) {
    std::vector<Offset> offsets;
    for (const auto& [name, value] : lines_) {
      if (!name.starts_with(prefix)) continue;
      const std::string_view place = name.substr(prefix.size());
      const std::size_t dot = place.rfind('.');
      Offset& offset = offsets.emplace_back(Offset{std::string(place.substr(0, dot))});
      offset.offset = Number(name, INT64_MIN);
      if (!ParseInteger(place.substr(dot + 1), offset.partition)) Refuse(name);
    }
    return offsets;
  }

  const Status& status() const { return status_; }

 private:
  void Refuse(std::string_view name) {
    if (!status_.ok()) return;
    status_ = Error(StatusCode::kIncompatible, "its {} is {}, which this version cannot read",
                    Printable(name), Quote(Text(name)));
  }

  std::map<std::string_view, std::string_view> lines_;
  Status status_;
};

const StateDescriptor* EntriesOf(const Part& part) {
  for (const StoredState& state : part.states) {
    if (FullName(state.descriptor) == kEntries) return &state.descriptor;
  }
  return nullptr;
}

void ReadTimes(Description& description, Store& store) {
  store.retention = description.Number("retention.ms");
  store.stream_time = description.Number("stream.time", -1);
  bool shows_more = false;
  if (store.kind == EntryKind::kWindow) {
    store.window_size = description.Number("window.ms");
    store.retains_duplicates = description.Text("duplicates") == "true";
    shows_more = description.Text("emits.on.close") == "true";
  }
  const std::int64_t edge = store.stream_time - store.retention;
  store.first_live_time = shows_more || edge == INT64_MAX ? edge : edge + 1;
}

std::int64_t ReadLong(ByteReader& in) {
  return static_cast<std::int64_t>(in.BigEndian<std::uint64_t>());
}

// Kafka's varints are in zigzag form. A negative one is nullopt.
std::optional<std::uint64_t> ReadLength(ByteReader& in) {
  const std::uint64_t zigzag = in.Varint();
  return zigzag % 2 == 0 ? std::optional(zigzag / 2) : std::nullopt;
}

std::string_view ReadSized(ByteReader& in) { return in.Bytes(ReadLength(in).value_or(UINT64_MAX)); }

bool ReadHeaders(std::string_view bytes, std::vector<Header>& headers) {
  if (bytes.empty()) return true;
  ByteReader in(bytes);
  for (std::uint64_t left = ReadLength(in).value_or(UINT64_MAX); left > 0 && in.ok(); --left) {
    Header& header = headers.emplace_back(Header{ReadSized(in)});
    if (const auto size = ReadLength(in)) header.value = in.Bytes(*size);
  }
  return in.ok() && in.empty();
}

// What the stored keys of the span start with.
std::string StoredPrefix(const Store& store, const KeySpan& keys) {
  const StateId state = StateIdOf(*store.entries);
  std::string prefix;
  if (store.has_windows()) {
    prefix = StatePrefix(0, state);
    if (!keys.is_prefix) AppendSized(keys.bytes, prefix);
  } else {
    AppendKey(Family::kRows, {.state = state, .suffix = keys.bytes}, prefix);
  }
  return prefix;
}

// Nullopt if it has expired.
Result<std::optional<Entry>> LiveEntry(const Store& store, const KeyParts& key, const Row& row) {
  if (!store.has_windows()) return std::optional(Entry{key.suffix, 0, 0, row.payload});
  ByteReader times(key.suffix);
  const std::int64_t time = ReadLong(times);
  Entry entry = {key.key, time, time, row.payload};
  if (store.kind == EntryKind::kSession) {
    entry.start = ReadLong(times);
  } else {
    entry.end += std::min(store.window_size, INT64_MAX - std::max<std::int64_t>(time, 0));
  }
  if (!times.ok()) return MalformedRow(*store.entries, key.key);
  return time >= store.first_live_time ? std::optional(entry) : std::nullopt;
}

}  // namespace

std::string_view NameOf(ValueFormat format) { return kFormats[static_cast<std::size_t>(format)]; }

bool IsStore(std::span<const std::vector<Part>> operators) {
  if (operators.size() != 1 || operators[0].size() != 1) return false;
  const StateDescriptor* entries = EntriesOf(operators[0][0]);
  return entries != nullptr && Description(entries->host_data).Text("engine") == "kafka-streams";
}

Result<Store> Store::Read(const Part& part) {
  using enum EntryKind;
  Store store = {.part = &part, .entries = EntriesOf(part)};
  Description description(store.entries->host_data);
  const std::array kinds = {NameOf(kKeyValue), NameOf(kWindow), NameOf(kSession)};
  store.kind = static_cast<EntryKind>(description.Choice("kind", kinds));
  store.format = static_cast<ValueFormat>(description.Choice("format", kFormats));
  if (store.has_windows()) ReadTimes(description, store);
  store.changelog = description.Offsets("offset.");
  store.topic_id = description.Text("topic.id");
  store.position = description.Offsets("position.");
  store.current_at = description.Number("current.at");
  WEIR_RETURN_IF_ERROR(description.status().WithContext("store " + Quote(store.name())));
  return store;
}

Status Store::ForEachEntry(const TableSet& tables, const KeySpan& keys,
                           FunctionRef<Status(const Entry&)> visit) const {
  const std::string prefix = StoredPrefix(*this, keys);
  const bool is_one_row = !has_windows() && !keys.is_prefix;
  RowCursor rows(tables.runs(StateIdOf(*entries)), {.state = StateIdOf(*entries)});
  WEIR_RETURN_IF_ERROR(rows.Seek(prefix));
  while (rows.valid() && (is_one_row ? rows.key() == prefix : rows.key().starts_with(prefix))) {
    WEIR_ASSIGN_OR_RETURN(const KeyParts key, ParseStoredKey(Family::kRows, rows.key()));
    const std::string_view bytes = key.tag == Tag::kMember ? rows.row() : "";
    WEIR_ASSIGN_OR_RETURN(const auto row, ReadLiveRow(tables, *entries, part->clocks, key, bytes));
    if (row) {
      WEIR_ASSIGN_OR_RETURN(const std::optional<Entry> entry, LiveEntry(*this, key, *row));
      if (entry && entry->key.starts_with(keys.bytes)) WEIR_RETURN_IF_ERROR(visit(*entry));
    }
    WEIR_RETURN_IF_ERROR(rows.Next());
  }
  return {};
}

std::optional<Record> Store::Unpack(std::string_view stored_value) const {
  ByteReader in(stored_value);
  Record record;
  if (has_headers() && !ReadHeaders(ReadSized(in), record.headers)) return std::nullopt;
  if (has_timestamps()) record.timestamp = ReadLong(in);
  record.value = in.rest();
  return in.ok() ? std::optional(std::move(record)) : std::nullopt;
}

std::string WithoutItsAge(std::string host_data) {
  const std::string lines = '\n' + host_data;
  const std::size_t start = lines.find("\ncurrent.at=");
  if (start == lines.npos || lines.find("\nengine=kafka-streams\n") == lines.npos) return host_data;
  const std::size_t end = std::min(host_data.find('\n', start), host_data.size());
  return host_data.erase(start, end + 1 - start);
}

}  // namespace weir::kafka
