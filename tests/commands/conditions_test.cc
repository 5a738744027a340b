// Inequality, prefixes, map keys, timer times and limits, against what the backend's cuts show.

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "commands/helpers.h"
#include "support/assertions.h"
#include "support/dump_sink.h"
#include "support/history.h"
#include "tools/inspect/query/key_census.h"

namespace weir::test {
namespace {

using query::Query;
using Wanted = std::function<bool(const Expected&)>;

Query Where(const Words& conditions) {
  Query query;
  for (const std::string& text : conditions) {
    query.conditions.push_back(Must(query::Condition::Parse(text)));
  }
  return query;
}

Wanted SomeOffer(std::function<bool(const Offer&)> passes) {
  return [passes = std::move(passes)](const Expected& entry) {
    return std::ranges::any_of(entry.offers, passes);
  };
}

bool Has(const Expected& entry, const std::string& text) {
  return entry.line.find(text) != std::string::npos;
}

struct Answer : DumpSink {
  query::ReadStats stats;
};

class RandomState : public testing::TestWithParam<std::uint64_t> {
 protected:
  RandomState() {
    history_.Run(500);
    entries_ = history_.Publish(root_);
  }

  Answer Ask(const Query& query) const {
    Answer answer;
    const auto source = Must(query::Source::Open(root_));
    Must(query::Scan(*source, query, answer));
    answer.stats = source->stats();
    return answer;
  }

  // Asks with and without pruning.
  void Check(Query query, const Wanted& wanted) {
    Words expected;
    for (const Expected& entry : entries_) {
      if (wanted(entry)) expected.push_back(entry.line);
    }
    const Answer pruned = Ask(query);
    EXPECT_EQ(Sorted(pruned.keyed), Sorted(expected));
    query.prune = false;
    const Answer full = Ask(query);
    EXPECT_EQ(pruned.lines, full.lines);
    hits_ += expected.size();
  }

  TempDir directory_;
  std::string root_ = directory_ / "root";
  History history_{GetParam(), {}};
  std::vector<Expected> entries_;
  std::size_t hits_ = 0;
};

TEST_P(RandomState, PassWhatTheModelDoesWithAndWithoutPruning) {
  const auto shop = [](const Expected& entry) { return std::get<0>(entry.key.value()); };
  const auto id = [](const Expected& entry) { return std::get<1>(entry.key.value()); };
  for (int round = 0; round < 3; ++round) {
    const std::string tag = history_.RandomTag();
    const std::string start = tag.substr(0, 2);
    const std::int64_t number = std::get<1>(history_.RandomKey());
    const std::string digits = std::to_string(number);
    SCOPED_TRACE(testing::Message() << tag << ' ' << number);
    Check(Where({"tag!=A,\"" + tag + '"'}),
          SomeOffer([&](const Offer& offer) { return offer.tag != "A" && offer.tag != tag; }));
    Check(Where({"tag ^= \"" + start + "\", A", "price != " + digits}),
          SomeOffer([&](const Offer& offer) {
            return (offer.tag.starts_with(start) || offer.tag.starts_with('A')) && offer.price &&
                   offer.price != number;
          }));
    Check({.key_prefix = "a," + digits},
          [&](const Expected& entry) { return shop(entry) == "a" && id(entry) == number; });
    const std::int64_t time = 500 + 10 * number;
    Check(Where({"timestamp<" + std::to_string(time)}), [&](const Expected& entry) {
      return entry.offers.empty() && Field(entry.line, "timestamp") < time;
    });
  }
  Check({.key_prefix = "a"}, [&](const Expected& entry) { return shop(entry).starts_with('a'); });
  Check({.key_prefix = "a,"}, [&](const Expected& entry) { return shop(entry) == "a"; });
  Check(Where({"user_key^=k", "user_key!=kk"}),
        [](const Expected& entry) { return Has(entry, R"("user_key":"k",)"); });
  Check(Where({"namespace!=5"}),
        [](const Expected& entry) { return Has(entry, R"("namespace":-1)"); });
  EXPECT_GT(hits_, entries_.size());

  // Nearly all keys are those of the shop "a", and all states with values index it.
  for (const auto& [condition, wanted] : std::map<std::string, Wanted>{
           {"shop!=a", [&](const Expected& entry) { return shop(entry) != "a"; }},
           {"shop^=x", [&](const Expected& entry) { return shop(entry).starts_with('x'); }}}) {
    Query query = Where({condition});
    query.state = "log";
    const std::uint64_t all_files = Ask({.state = "log"}).stats.files_read;
    EXPECT_LT(Ask(query).stats.files_read, all_files) << condition;
    Check(query,
          [&test = wanted](const Expected& entry) { return entry.state == "log" && test(entry); });
  }
}

TEST_P(RandomState, ALimitGivesTheFirstHitsAndStopsReading) {
  Query query = Where({"tag^=t"});
  const Answer all = Ask(query);
  query.limit = 3;
  for (const bool prune : {true, false}) {
    query.prune = prune;
    const Answer first = Ask(query);
    EXPECT_EQ(first.lines, Words(all.lines.begin(), all.lines.begin() + 3));
    EXPECT_LT(3 * first.stats.bytes_read, 2 * all.stats.bytes_read);
  }
}

TEST_P(RandomState, KeysAreCountedOnceHoweverTheirEntriesLie) {
  std::map<std::string, std::set<ShopKey>> by_state;
  std::map<ShopKey, std::uint64_t> items;
  for (const Expected& entry : entries_) {
    by_state[entry.state].insert(entry.key.value());
    items[entry.key.value()] += std::max<std::size_t>(1, entry.offers.size());
  }
  const auto source = Must(query::Source::Open(root_));
  query::Summary summary = Must(query::Summarize(*source));
  query::Scratch scratch = Must(query::Scratch::Create());
  scratch.sort_bytes = 2 << 10;
  ASSERT_OK(query::CountKeys(*source, scratch, summary));

  const query::OperatorSummary& op = summary.operators.at(0);
  EXPECT_EQ(op.live_keys, items.size());
  for (const query::StateSummary& state : op.states) {
    const std::optional count = by_state[state.name].size();
    EXPECT_EQ(state.live_keys, IsKeyed(state.kind) ? count : std::nullopt) << state.name;
  }
  ASSERT_EQ(op.largest_keys.size(), 10);
  EXPECT_TRUE(std::ranges::is_sorted(op.largest_keys, std::greater(), &query::LargeKey::bytes));
  for (const query::LargeKey& large : op.largest_keys) {
    const auto entry = std::ranges::find_if(
        entries_, [&](const Expected& one) { return Has(one, R"("key":)" + large.key); });
    ASSERT_NE(entry, entries_.end());
    EXPECT_EQ(large.items, items[entry->key.value()]) << large.key;
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomState, testing::Values(1, 2),
                         testing::PrintToStringParamName());

TEST(Conditions, MayHaveSpacesOnEitherSideOfTheOperator) {
  for (const std::string_view text : {"a!=x,y", "a != x, y", "a!= x , y ", R"( a <> "x" , y)"}) {
    const query::Condition condition = Must(query::Condition::Parse(text));
    EXPECT_EQ(condition.field, "a") << text;
    EXPECT_TRUE(condition.negated) << text;
    ASSERT_EQ(condition.operands.size(), 2) << text;
    EXPECT_EQ(condition.operands[0].text + condition.operands[1].text, "xy") << text;
  }
}

}  // namespace
}  // namespace weir::test
