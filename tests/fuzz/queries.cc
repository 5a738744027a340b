#include <array>
#include <sstream>
#include <utility>

#include "fuzz/snapshots.h"
#include "fuzz/target.h"
#include "support/assertions.h"
#include "support/dump_sink.h"
#include "tools/inspect/query/changed_fields.h"
#include "tools/inspect/query/flat_rows.h"

namespace weir::fuzz {
namespace {

using test::Must;

constexpr std::array<const char*, 5> kStates = {"latest", "recent", "cart", "late", "rules"};

// Takes each hit apart, as --format csv and `weir diff` do.
class Dissector final : public query::EntrySink {
 public:
  explicit Dissector(query::StateLayout layout) : rows_(std::move(layout)) {}

  Status Begin(const DumpEntry& entry) override {
    previous_ = std::exchange(value_, entry.value);
    WEIR_RETURN_IF_ERROR(rows_.Begin(entry, [](auto /*cells*/) { return Status(); }));
    return dump.Begin(entry);
  }
  Status Continue(std::string_view more) override {
    value_ += more;
    WEIR_RETURN_IF_ERROR(rows_.Continue(more, [](auto /*cells*/) { return Status(); }));
    return dump.Continue(more);
  }
  Status End() override {
    bool changed = false;
    Must(query::ForEachChangedField(previous_, value_, [&](const auto& /*field*/) {
      changed = true;
      return Status();
    }));
    Require(changed == (previous_ != value_), "values differ if and only if a field does");
    return dump.End();
  }

  test::DumpSink dump;

 private:
  query::FlatRows rows_;
  std::string previous_;
  std::string value_;
};

// The first line is the prefix of a key, and each other a condition.
void Run(std::string_view input) {
  query::Query query = {.state = kStates.at(TakeChoice(input) % kStates.size())};
  std::istringstream lines{std::string(input)};
  std::string line;
  if (std::getline(lines, line) && !line.empty()) query.key_prefix = line;
  while (std::getline(lines, line) && query.conditions.size() < 8) {
    Result<query::Condition> condition = query::Condition::Parse(line);
    if (!condition.ok()) return;
    query.conditions.push_back(*std::move(condition));
  }
  Dissector pruned(Must(query::LayoutOfChosenState(Sample(), query)));
  if (!query::Scan(Sample(), query, pruned).ok()) return;
  query.prune = false;
  test::DumpSink whole;
  if (!query::Scan(Sample(), query, whole).ok()) return;
  Require(pruned.dump.lines == whole.lines, "pruning changes no answer");
}

Seeds Queries() {
  return {WithChoice(0, "a,1\ntag != A, \"t1,t2\""), WithChoice(1, "a\ntag^=t1\nprice>=-5.5"),
          WithChoice(2, "\nuser_key=k,kk\nshop<>ab"), WithChoice(3, "a,\n.timestamp<1e3"),
          WithChoice(4, "\nuser_key^=t")};
}

}  // namespace

const Target kQueries = {"queries", Run, Queries};

}  // namespace weir::fuzz
