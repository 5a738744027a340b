#include "tools/inspect/query/keyed_scan.h"

#include <algorithm>

#include "state/live_rows.h"
#include "table/list_elements.h"
#include "tools/inspect/query/filter_times.h"
#include "tools/inspect/query/json_form.h"

namespace weir::query {
namespace {

// A wanted state, and where its wanted rows are.
struct Target {
  Target(const Part& part, WantedState wanted)
      : selector(std::move(wanted.selector)),
        state(&selector.state()),
        id(StateIdOf(*state)),
        family(FamilyOf(state->kind)),
        groups(wanted.groups),
        has_filter_times(wanted.has_filter_times),
        forms(part, *state),
        entry{part.operator_id, part.instance, FullName(*state), EntryKindOf(state->kind)} {
    const std::optional<std::string>& key = selector.key();
    if (!key) return;
    if (const std::optional<KeyGroup> group = GroupOfKey(part, *key)) {
      groups = groups.Intersect({*group, *group + 1});
    }
    if (family == Family::kRows) AppendSized(*key, sized_key);  // Timers start with their time.
  }

  std::string PrefixIn(KeyGroup group) const { return StatePrefix(group, id) + sized_key; }

  // Whether the file's states, groups and key range leave room for a wanted row.
  bool Overlaps(const TableRef& ref) const {
    const TableInfo& file = ref.info();
    if (file.family != family || ref.StatsOf(id) == nullptr) return false;
    const KeyGroupRange shared = file.Occupied(ref.placement.visible.Intersect(groups));
    if (shared.empty()) return false;
    const std::string last = PrefixIn(shared.end - 1);
    const KeyRange shown = ref.keys();
    return shown.to > PrefixIn(shared.begin) && shown.from.substr(0, last.size()) <= last;
  }

  Selector selector;
  const StateDescriptor* state;
  StateId id;
  Family family;
  KeyGroupRange groups;
  bool has_filter_times;
  std::string sized_key;
  StateForms forms;
  DumpEntry entry;
};

class KeyedScan {
 public:
  KeyedScan(const Part& part, const TableSet& tables, std::vector<Target> targets, EntrySink& sink)
      : part_(part),
        tables_(tables),
        targets_(std::move(targets)),
        sink_(sink),
        filter_times_(part, tables) {
    std::ranges::stable_sort(targets_, {}, &Target::id);
  }

  Status ScanAllFiles() {
    for (const Family family : {Family::kRows, Family::kTimers}) {
      RowCursor rows(tables_.runs(family));
      WEIR_RETURN_IF_ERROR(rows.Seek(StatePrefix(0)));
      while (rows.valid()) {
        Target* target = TargetOf(family, rows.key());
        WEIR_RETURN_IF_ERROR(target != nullptr ? Step(*target, rows) : rows.Next());
      }
    }
    return {};
  }

  Status ScanAdmittedFiles() {
    std::vector<TableRef> admitted;
    std::vector<TableRef> skipped;
    for (const TableRef& ref : tables_.refs()) {
      bool overlaps = false;
      const bool admit = std::ranges::any_of(targets_, [&](Target& target) {
        if (!target.Overlaps(ref)) return false;
        overlaps = true;
        return target.selector.FiltersAdmit(ref.info());
      });
      if (admit) admitted.push_back(ref);
      if (!admit && overlaps && !part_.holds_each_key_once) skipped.push_back(ref);
    }
    if (!skipped.empty()) skipped_.emplace(std::move(skipped));
    const TableSet files(std::move(admitted));
    WEIR_RETURN_IF_ERROR(ScanTargets(files, Family::kRows));
    return ScanTargets(files, Family::kTimers);
  }

 private:
  Target* TargetOf(Family family, std::string_view stored_key) {
    for (Target& target :
         std::ranges::equal_range(targets_, StateOf(stored_key), {}, &Target::id)) {
      if (target.family == family && target.groups.Contains(GroupOf(stored_key))) return &target;
    }
    return nullptr;
  }

  Status ScanTargets(const TableSet& files, Family family) {
    RowCursor rows(files.runs(family), {.as_stored = true});
    for (KeyGroup group = part_.groups.begin; group < part_.groups.end; ++group) {
      for (Target& target : targets_) {
        if (target.family != family || !target.groups.Contains(group)) continue;
        const std::string prefix = target.PrefixIn(group);
        if (!rows.valid() || rows.key() < prefix) WEIR_RETURN_IF_ERROR(rows.Seek(prefix));
        while (rows.valid() && rows.key().starts_with(prefix)) {
          WEIR_RETURN_IF_ERROR(Step(target, rows));
        }
        if (!rows.valid()) return {};
      }
    }
    return {};
  }

  // Hands over the entry at the cursor if it is a hit, and moves on.
  Status Step(Target& target, RowCursor& rows) {
    if (rows.row().empty()) return rows.Next();
    WEIR_ASSIGN_OR_RETURN(const KeyParts key, ParseStoredKey(target.family, rows.key()));
    if (key.tag == Tag::kSide) return rows.Next();
    const Match by_key = target.selector.MatchKey(key);
    if (by_key == Match::kNo) return rows.Next();
    const bool is_list = target.state->kind == StateKind::kList;
    if (is_list && by_key == Match::kYes && !skipped_ && !target.selector.tests_values()) {
      Identify(target, key);
      return EmitList(target, rows, ScopeAt(rows));
    }
    WEIR_ASSIGN_OR_RETURN(const std::optional<Row> hit, ReadHit(target, key, by_key, rows));
    if (!hit) return rows.Next();
    Identify(target, key);
    if (is_list) return EmitListAround(target, rows);

    target.entry.value.clear();
    if (target.family == Family::kRows) {
      AppendValue(target, {hit->payload, hit->stamp}, target.entry.value);
    }
    if (target.has_filter_times) {
      WEIR_RETURN_IF_ERROR(filter_times_.Read(*target.state, key, target.entry.filter_times));
    }
    WEIR_RETURN_IF_ERROR(sink_.Add(target.entry));
    return rows.Next();
  }

  // The cursor's row with its value in place, until the next call. A large one is read only now.
  Result<std::string_view> WholeRow(const Target& target, const RowCursor& rows) {
    const std::string_view row = rows.row();
    if (!IsIndirect(row)) return row;
    if (IsStamped(row) && part_.clocks.CutoffOf(target.state->ttl).Expires(StampOf(row))) {
      return std::string_view();
    }
    return rows.source().Present(rows.key(), row, large_row_);
  }

  // The row, if it is accepted, the newest version and alive. The checks that read files come last.
  Result<std::optional<Row>> ReadHit(const Target& target, const KeyParts& key, Match by_key,
                                     const RowCursor& rows) {
    WEIR_ASSIGN_OR_RETURN(const std::string_view bytes, WholeRow(target, rows));
    const std::optional<Row> row = Row::Parse(bytes);
    const Match by_value = row ? MatchSomeValue(target, *row) : Match::kYes;
    if (by_value == Match::kNo) return std::nullopt;
    WEIR_ASSIGN_OR_RETURN(const bool outdated, IsOutdated(rows.key(), rows.source()));
    if (outdated) return std::nullopt;
    WEIR_ASSIGN_OR_RETURN(const std::optional<Row> live,
                          ReadLiveRow(tables_, *target.state, part_.clocks, key, bytes));
    if (!live || std::min(by_key, by_value) == Match::kYes) return live;
    target.selector.ReportUndecodable();
    return std::nullopt;
  }

  Match MatchSomeValue(const Target& target, const Row& row) const {
    if (!target.selector.tests_values()) return Match::kYes;
    if (!row.is_list()) return target.selector.MatchValue(row.payload);
    Match match = Match::kNo;
    ListElements elements(row, part_.clocks.CutoffOf(target.state->ttl));
    for (ListElement element; elements.Next(element);) {
      match = std::max(match, target.selector.MatchValue(element.bytes));
      if (match == Match::kYes) break;
    }
    return elements.ok() ? match : Match::kYes;  // Whoever reads the list reports the damage.
  }

  // Whether a skipped file has a newer version of the key.
  Result<bool> IsOutdated(std::string_view key, const TableRef& source) const {
    if (!skipped_) return false;
    LookUpBuffers buffers;
    return skipped_->Overrides(source.info().family, key, source.placement.sequence, buffers);
  }

  static std::string ScopeAt(const RowCursor& rows) {
    return std::string(rows.key().substr(0, ScopeSize(rows.key())));
  }

  // One row of a list is a hit. The others may lie behind the cursor, or in skipped files.
  Status EmitListAround(Target& target, RowCursor& rows) {
    const std::string scope = ScopeAt(rows);
    const Run own_file(&rows.source(), 1);  // An export keeps each list in one.
    RowCursor list(
        part_.holds_each_key_once ? std::span<const Run>(&own_file, 1) : tables_.runs(target.id),
        {.state = target.id, .scope = scope});
    WEIR_RETURN_IF_ERROR(list.Seek(scope));
    WEIR_RETURN_IF_ERROR(EmitList(target, list, scope));
    return rows.Seek(EndOfScope(scope));
  }

  // Leaves the cursor behind the list.
  Status EmitList(Target& target, RowCursor& rows, const std::string& scope) {
    bool begun = false;
    std::string& text = target.entry.value;
    const auto emit = [&](const ListElement& element) {
      text.assign(1, begun ? ',' : '[');
      AppendValue(target, element, text);
      return std::exchange(begun, true) ? sink_.Continue(text) : sink_.Begin(target.entry);
    };
    const Cutoff cutoff = part_.clocks.CutoffOf(target.state->ttl);
    while (rows.valid() && rows.key().starts_with(scope)) {
      WEIR_ASSIGN_OR_RETURN(const KeyParts key, ParseStoredKey(Family::kRows, rows.key()));
      WEIR_ASSIGN_OR_RETURN(const std::string_view bytes, WholeRow(target, rows));
      WEIR_ASSIGN_OR_RETURN(const std::optional<Row> row,
                            ReadLiveRow(tables_, *target.state, part_.clocks, key, bytes));
      ListElements elements(row.value_or(Row()), cutoff);
      for (ListElement element; elements.Next(element);) WEIR_RETURN_IF_ERROR(emit(element));
      if (!elements.ok()) return MalformedRow(*target.state, key.key);
      WEIR_RETURN_IF_ERROR(rows.Next());
    }
    if (!begun) return {};
    WEIR_RETURN_IF_ERROR(sink_.Continue("]"));
    return sink_.End();
  }

  static void Identify(Target& target, const KeyParts& key) {
    DumpEntry& entry = target.entry;
    entry.key_group = key.group;
    entry.timestamp = key.time;
    for (std::string* text : {&entry.key, &entry.name_space, &entry.user_key}) text->clear();
    target.forms.key.Append(key.key, entry.key);
    target.forms.name_space.AppendNamespace(key.name_space, entry.name_space);
    if (entry.kind == EntryKind::kMap) target.forms.map_key.Append(key.suffix, entry.user_key);
  }

  static void AppendValue(const Target& target, const ListElement& value, std::string& out) {
    target.forms.value.AppendValue(
        value.bytes, target.state->ttl ? std::optional(value.stamp) : std::nullopt, out);
  }

  const Part& part_;
  const TableSet& tables_;
  std::vector<Target> targets_;  // By id.
  EntrySink& sink_;
  FilterTimesReader filter_times_;
  RowBuffers large_row_;
  // The files that filters ruled out, if there are any that may hold newer versions.
  std::optional<TableSet> skipped_;
};

}  // namespace

Status ScanKeyedState(const Part& part, const TableSet& tables, std::vector<WantedState> states,
                      bool prune, EntrySink& sink) {
  std::vector<Target> targets;
  targets.reserve(states.size());
  for (WantedState& state : states) targets.emplace_back(part, std::move(state));
  KeyedScan scan(part, tables, std::move(targets), sink);
  return prune ? scan.ScanAdmittedFiles() : scan.ScanAllFiles();
}

}  // namespace weir::query
