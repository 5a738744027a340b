#include <fmt/format.h>
#include <gtest/gtest.h>
#include <re2/re2.h>
#include <zlib.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>
#include <sstream>

#include "support/assertions.h"
#include "support/files.h"
#include "table/pruning/automaton.h"
#include "table/pruning/filter_builder.h"
#include "table/pruning/pattern_set.h"
#include "table/pruning/trim.h"
#include "tools/inspect/query/filter_probe.h"

namespace weir::pruning {
namespace {

using namespace std::string_literals;
using Values = std::vector<std::string>;
using enum Comparison;

constexpr FilterBudget kAmple = {1 << 20, 1 << 20};

FieldFilter FilterOf(const Values& values, FilterBudget budget = {}) {
  FieldFilterBuilder builder(budget);
  for (const std::string& value : values) builder.Add(value);
  return builder.Finish();
}

// A probe that the bounds do not help.
FilterProbe ProbeOf(const std::optional<std::string>& expression) {
  if (expression) {
    EXPECT_TRUE(RE2(*expression, RE2::Latin1).ok()) << *expression;
    EXPECT_TRUE(std::ranges::all_of(*expression, [](char c) { return c >= ' ' && c <= '~'; }));
  }
  return FilterProbe({.has_values = true, .expression = expression});
}

StateId ExactAutomaton(const Values& values, Automaton& automaton) {
  PatternSet patterns(kAmple.bytes / 16);
  for (const std::string& value : values) patterns.Add(value);
  return patterns.AddTo(automaton);
}

bool Accepts(const Automaton& automaton, StateId state, std::string_view value) {
  for (const char symbol : value) {
    if (state == Automaton::kAcceptAll) return true;
    const auto byte = static_cast<std::uint8_t>(symbol);
    const auto edges = automaton.edges(state);
    const auto edge = std::ranges::lower_bound(edges, byte, {}, &Edge::last);
    if (edge == edges.end() || edge->first > byte) return false;
    state = edge->target;
  }
  return automaton.accepting(state);
}

std::string RandomText(std::mt19937_64& random, std::string_view alphabet, std::size_t size) {
  std::string text(size, '\0');
  for (char& c : text) {
    c = alphabet.empty() ? static_cast<char>(random()) : alphabet[random() % alphabet.size()];
  }
  return text;
}

// Each seed has its own alphabet, lengths and shared parts.
class ValueSource {
 public:
  explicit ValueSource(std::uint64_t seed) : random_(seed) {
    const Values alphabets = {"aA",
                              "aAkKsSbB",
                              "0123456789",
                              "019/:-a",
                              "\n\r\0 a"s,
                              R"(\.+*?()|[]{}^$-&~#)",
                              "\xA5\xC3\xE3\xFF\x80\x64",
                              ""};
    alphabet_ = alphabets[seed % alphabets.size()];
    max_size_ = std::array<std::size_t, 5>{2, 4, 9, 20, 80}[seed % 5];
    for (std::string& part : parts_) part = RandomText(random_, alphabet_, random_() % 5);
  }

  std::string Next() {
    std::string value = parts_[random_() % 2];
    value += RandomText(random_, alphabet_, random_() % (max_size_ + 1));
    value += parts_[2 + random_() % 2];
    return random_() % 16 == 0 ? value.substr(0, random_() % 3) : value;
  }

  Values Take(std::size_t count) {
    Values values(count);
    std::ranges::generate(values, [this] { return Next(); });
    return values;
  }

 private:
  std::mt19937_64 random_;
  std::string alphabet_;
  std::size_t max_size_;
  std::array<std::string, 4> parts_;
};

TEST(FieldFilter, RejectsWhatTheBoundsLetThrough) {
  const FieldFilter filter = FilterOf({"writer", "compactor", "reader", "writer"});
  EXPECT_EQ(filter.min, "compactor");
  EXPECT_EQ(filter.max, "writer");
  EXPECT_EQ(filter.expression, "^((compacto|(read|writ)e)r)$");
  FilterProbe probe(filter);
  EXPECT_TRUE(probe.MayMatch(kEqual, "reader"));
  EXPECT_FALSE(probe.MayMatch(kEqual, "metadata"));
  EXPECT_FALSE(probe.MayMatch(kEqual, "reader\n"));
  EXPECT_TRUE(probe.MayContainAny(Values{"metadata", "writer"}));
  EXPECT_FALSE(probe.MayContainAny(Values{"metadata", "read"}));
}

TEST(FieldFilter, RangesUseOnlyTheBounds) {
  FilterProbe probe({.has_values = true, .min = "b", .max = "d", .expression = "^(x)$"});
  EXPECT_FALSE(probe.MayMatch(kLess, "b"));
  EXPECT_TRUE(probe.MayMatch(kLess, "ba"));
  EXPECT_TRUE(probe.MayMatch(kLessOrEqual, "b"));
  EXPECT_FALSE(probe.MayMatch(kLessOrEqual, "a"));
  EXPECT_FALSE(probe.MayMatch(kGreater, "d"));
  EXPECT_TRUE(probe.MayMatch(kGreater, "c"));
  EXPECT_TRUE(probe.MayMatch(kGreaterOrEqual, "d"));
  EXPECT_FALSE(probe.MayMatch(kGreaterOrEqual, "\x80"));
}

TEST(FieldFilter, NoValuesIsNotTheEmptyValue) {
  FilterProbe none(FilterOf({}));
  for (const auto comparison : {kEqual, kLess, kLessOrEqual, kGreater, kGreaterOrEqual}) {
    EXPECT_FALSE(none.MayMatch(comparison, ""));
    EXPECT_FALSE(none.MayMatch(comparison, "a"));
  }
  EXPECT_TRUE(FilterProbe(FilterOf({""})).MayMatch(kEqual, ""));
}

TEST(FieldFilter, AnExpressionThatDoesNotCompileAdmitsEverything) {
  EXPECT_TRUE(FilterProbe({.has_values = true, .expression = "^(a"}).MayMatch(kEqual, "b"));
}

TEST(FieldFilter, LongValuesGetShortTrueBounds) {
  const std::string low(1 << 20, 'a');
  const std::string high = "b" + std::string(1 << 20, '\xFF');
  const FieldFilter filter = FilterOf({low, high});
  EXPECT_EQ(filter.min, low.substr(0, kMaxBoundBytes));
  EXPECT_EQ(filter.max, "c");
  FilterProbe probe(filter);
  EXPECT_TRUE(probe.MayMatch(kEqual, low));
  EXPECT_TRUE(probe.MayMatch(kEqual, high));
  EXPECT_FALSE(probe.MayMatch(kEqual, "ab"));
  EXPECT_EQ(FilterOf({high.substr(1)}).max, std::nullopt);
  EXPECT_EQ(FilterOf({high.substr(1, kMaxBoundBytes)}).max, high.substr(1, kMaxBoundBytes));
}

TEST(FieldFilter, CountsRepeats) {
  Values values;
  for (int i = 0; i < 1000; ++i) values.push_back(fmt::format("n{:02}.aaaaaa", i));
  for (int i = 0; i < 100; ++i) values.push_back(fmt::format("n{:03}.aaaaaa", i));
  EXPECT_EQ(FilterOf({values.begin() + 100, values.end()}).expression, R"(^(n[0-9]{3}\.a{6})$)");
  EXPECT_EQ(FilterOf({"", "x", "xx", "xxx"}).expression, "^(x{0,3})$");
}

TEST(FieldFilter, EncodingIsPinnedAndChecked) {
  const std::string bytes = FilterOf({"a", "c"}).Encode();
  EXPECT_EQ(bytes, "\2\7\1a\1c\10^([ac])$");
  for (const FieldFilter& filter : {FilterOf({}), FilterOf({""}), FilterOf({"a", "c"}, {0, 0}),
                                    FilterOf({"9", "1.50"}), FilterOf({std::string(99, '\xFF')})}) {
    EXPECT_EQ(test::Must(FieldFilter::Decode(filter.Encode())), filter);
  }
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_ERROR(FieldFilter::Decode(bytes.substr(0, size)), kCorruption, "damaged");
  }
  EXPECT_ERROR(FieldFilter::Decode(bytes + "x"), kCorruption, "damaged");
  EXPECT_ERROR(FieldFilter::Decode("\1\3\1c\1a"), kCorruption, "damaged");
  EXPECT_ERROR(FieldFilter::Decode("\1\2\1c"), kCorruption, "damaged");
  EXPECT_ERROR(FieldFilter::Decode("\3\7"), kIncompatible, "format 3");
}

TEST(FieldFilter, OfFormat1RulesOutNoNumber) {
  FilterProbe probe(test::Must(FieldFilter::Decode("\1\3\00310.\0019")));
  EXPECT_FALSE(probe.MayMatch(kGreater, "99"));
  for (const Comparison comparison : {kEqual, kLess, kGreater}) {
    EXPECT_TRUE(probe.MayMatchNumber(comparison, Decimal::Parse("99").value()));
  }
}

TEST(FieldFilter, NeverRulesOutANumberThatIsPresent) {
  const Values spellings = {"9",
                            "10",
                            "10.50",
                            "10.5",
                            "1e1",
                            "-0",
                            "0",
                            " 7",
                            "+7",
                            "-1e999",
                            "1e-999",
                            "9007199254740993",
                            "9007199254740992",
                            "18446744073709551616",
                            "NA"};
  std::mt19937_64 random(1);
  for (int round = 0; round < 200; ++round) {
    Values values;
    std::ranges::sample(spellings, std::back_inserter(values), 1 + round % 3, random);
    FilterProbe probe(FilterOf(values));
    for (const std::string& text : values) {
      for (const std::string& other : spellings) {
        const std::optional<Decimal> value = Decimal::Parse(text);
        const std::optional<Decimal> operand = Decimal::Parse(other);
        if (!value || !operand) continue;
        const Comparison holds = *value < *operand ? kLess : *value > *operand ? kGreater : kEqual;
        ASSERT_TRUE(probe.MayMatchNumber(holds, *operand)) << text << ' ' << other;
      }
    }
  }
  FilterProbe plain(FilterOf({"9", "10.5", "100"}));
  EXPECT_FALSE(plain.MayMatchNumber(kEqual, Decimal::Parse("1e1").value()));
  EXPECT_FALSE(plain.MayMatchNumber(kLess, Decimal::Parse("8").value()));
}

TEST(Trim, KeepsTheStructureOfHostNames) {
  Values hosts;
  for (int i = 0; i < 10'000; ++i) hosts.push_back(fmt::format("web-{:04}.eu-west.prod", i));
  std::ranges::shuffle(hosts, std::mt19937_64(1));
  hosts.resize(5'000);
  const FilterBudget budget = {.states = 64};
  Automaton automaton;
  const StateId exact = ExactAutomaton(hosts, automaton);
  ASSERT_GT(automaton.Reachable(exact, kAmple.states).size(), 500U);

  for (const auto& expression :
       {Trim(automaton, exact, budget).expression, FilterOf(hosts, budget).expression}) {
    FilterProbe probe = ProbeOf(expression);
    for (const std::string& host : hosts) ASSERT_TRUE(probe.MayMatch(kEqual, host)) << host;
    EXPECT_FALSE(probe.MayMatch(kEqual, "db-0042.eu-west.prod"));
    EXPECT_FALSE(probe.MayMatch(kEqual, "web-0042.eu-west.test"));
  }
}

TEST(Trim, WidensThenMergesThenCuts) {
  const Values values = {"a1x.io", "a2y.io", "b3z.io"};
  EXPECT_EQ(FilterOf(values, {.states = 10}).expression, R"(^((a(1x|2y)|b3z)\.io)$)");
  EXPECT_EQ(FilterOf(values, {.states = 9}).expression, R"(^((a[0-9][xy]|b[0-9]z)\.io)$)");
  EXPECT_EQ(FilterOf(values, {.states = 8}).expression, R"(^((a[12]|b3)[x-z]\.io)$)");
  EXPECT_EQ(FilterOf(values, {.states = 4}).expression, R"(^((a[12]|b3)[\s\S]*)$)");
  EXPECT_EQ(FilterOf(values, {.states = 1}).expression, std::nullopt);
}

class Seeded : public ::testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(Pruning, Seeded, ::testing::Range(0, 40));

TEST_P(Seeded, TheUntrimmedAutomatonIsExactAndMinimal) {
  ValueSource source(GetParam());
  const Values values = source.Take(1 + GetParam());
  std::map<std::string, std::set<std::string>> endings_by_prefix;
  for (const std::string& value : values) {
    for (std::size_t i = 0; i <= value.size(); ++i) {
      endings_by_prefix[value.substr(0, i)].insert(value.substr(i));
    }
  }
  std::set<std::set<std::string>> distinct_endings;
  FilterProbe probe = ProbeOf(FilterOf(values, kAmple).expression);
  for (const auto& [prefix, endings] : endings_by_prefix) {
    distinct_endings.insert(endings);
    ASSERT_EQ(probe.MayMatch(kEqual, prefix), endings.contains("")) << prefix;
  }
  for (const std::string& other : source.Take(200)) {
    ASSERT_EQ(probe.MayMatch(kEqual, other), std::ranges::count(values, other) > 0) << other;
  }
  Automaton automaton;
  const StateId start = ExactAutomaton(values, automaton);
  EXPECT_EQ(automaton.Reachable(start, kAmple.states).size(), distinct_endings.size());
}

TEST_P(Seeded, RangesAgreeWithTheValues) {
  ValueSource source(GetParam());
  Values values = source.Take(1 + GetParam() * GetParam());
  for (std::string& value : values) value.resize(std::min(value.size(), kMaxBoundBytes));
  const FieldFilter filter = FilterOf(values);
  const auto [lowest, highest] = std::ranges::minmax(values);
  EXPECT_EQ(filter.min, lowest);
  EXPECT_EQ(filter.max, highest);
  FilterProbe probe(filter);
  for (const std::string& operand : source.Take(50)) {
    ASSERT_EQ(probe.MayMatch(kLess, operand), lowest < operand) << operand;
    ASSERT_EQ(probe.MayMatch(kGreaterOrEqual, operand), highest >= operand) << operand;
  }
}

TEST_P(Seeded, TrimmingOnlyAddsAndTheExpressionAgreesWithTheAutomaton) {
  ValueSource source(GetParam());
  const Values values = source.Take(2 + 3 * GetParam());
  const Values others = source.Take(50);
  Automaton automaton;
  const StateId exact = ExactAutomaton(values, automaton);
  for (const std::size_t states : {0, 1, 2, 3, 5, 9, 17, 40, 100, 512}) {
    for (const std::size_t bytes : {0, 12, 30, 100, 500, 4096}) {
      SCOPED_TRACE(fmt::format("{} states, {} bytes", states, bytes));
      const auto [start, expression] = Trim(automaton, exact, {states, bytes});
      ASSERT_EQ(expression.has_value(), start != Automaton::kAcceptAll);
      if (!expression) continue;
      ASSERT_LE(automaton.Reachable(start, kAmple.states).size(), states);
      ASSERT_LE(expression->size(), bytes);
      FilterProbe probe = ProbeOf(expression);
      for (const std::string& value : values) {
        ASSERT_TRUE(Accepts(automaton, start, value)) << value;
        ASSERT_TRUE(probe.MayMatch(kEqual, value)) << value << " in " << *expression;
      }
      for (const std::string& other : others) {
        ASSERT_EQ(probe.MayMatch(kEqual, other), Accepts(automaton, start, other)) << *expression;
      }
    }
  }
}

TEST_P(Seeded, NoValueIsLostWhenTheBuilderOverflows) {
  Values values = ValueSource(GetParam()).Take(5'000);
  if (GetParam() % 3 == 0) {
    for (std::size_t i = 0; i < 20; ++i) values[i].resize(kMaxPatternBytes - 10 + i, '7');
  }
  for (const FilterBudget budget : {FilterBudget{30, 200}, FilterBudget()}) {
    const FieldFilter filter = FilterOf(values, budget);
    EXPECT_LE(filter.min.size(), kMaxBoundBytes);
    EXPECT_LE(filter.max.value_or("").size(), kMaxBoundBytes);
    FilterProbe probe(filter);
    for (const std::string& value : values) ASSERT_TRUE(probe.MayMatch(kEqual, value)) << value;
  }
}

TEST(PatternSet, MemoryIsBounded) {
  std::mt19937_64 random(1);
  const std::string noise = RandomText(random, "ab", 1 << 16);
  PatternSet numbers(FilterBudget().bytes);
  PatternSet long_values(FilterBudget().bytes);
  std::size_t peak = 0;
  for (std::uint64_t i = 0; i < 2'000'000; ++i) {
    const std::uint64_t number = i * 0x9E3779B97F4A7C15;
    numbers.Add({reinterpret_cast<const char*>(&number), sizeof number});
    long_values.Add(std::string_view(noise).substr(i % 50'000));
    if (i % 64 == 0) peak = std::max({peak, numbers.memory_bytes(), long_values.memory_bytes()});
  }
  EXPECT_LT(peak, 1U << 20);
}

TEST(FieldFilter, RandomBytesGetNoExpression) {
  std::mt19937_64 random(1);
  FieldFilterBuilder builder;
  for (int i = 0; i < 20'000; ++i) builder.Add(RandomText(random, "", 16));
  EXPECT_EQ(builder.Finish().expression, std::nullopt);
}

TEST(FieldFilter, ManyNumberedNamesKeepTheirShape) {
  FieldFilterBuilder builder;
  for (int i = 0; i < 100'000; ++i) builder.Add(fmt::format("user-{}@example.org", i));
  FilterProbe probe = ProbeOf(builder.Finish().expression);
  for (std::size_t digits = 0; digits < 8; ++digits) {
    const std::string user = "user-" + std::string(digits, '7');
    EXPECT_EQ(probe.MayMatch(kEqual, user + "@example.org"), digits >= 1 && digits <= 5) << user;
    EXPECT_FALSE(probe.MayMatch(kEqual, user + "@example.com")) << user;
    EXPECT_FALSE(probe.MayMatch(kEqual, user + "x@example.org")) << user;
  }
}

std::string Gunzip(const std::string& path) {
  std::string text;
  gzFile file = gzopen(path.c_str(), "rb");
  std::array<char, 1 << 16> buffer;
  for (int size = 0; (size = gzread(file, buffer.data(), buffer.size())) > 0;) {
    text.append(buffer.data(), size);
  }
  gzclose(file);
  return text;
}

TEST(FieldFilter, RejectsRoutesThatWereNeverFlown) {
  SKIP_WITHOUT_SHARED("data/nycflights13.csv.gz");
  std::istringstream csv(Gunzip(test::SharedPath("data/nycflights13.csv.gz")));
  std::set<std::string> rows;  // The columns from carrier to dest, without the tail number.
  std::string line;
  for (std::getline(csv, line); std::getline(csv, line);) {
    std::array<std::size_t, 15> starts = {};
    for (std::size_t i = 1; i < starts.size(); ++i) starts[i] = line.find(',', starts[i - 1]) + 1;
    rows.insert(line.substr(starts[9], starts[11] - starts[9]) +
                line.substr(starts[12], starts[14] - starts[12]));
  }

  Values names;
  std::map<std::string, int> lowest_flight;
  std::set<std::string> origins, destinations, flown;
  for (std::string row : rows) {
    std::ranges::replace(row, ',', ' ');
    std::string carrier, origin, destination;
    int flight = 0;
    std::istringstream(row) >> carrier >> flight >> origin >> destination;
    names.push_back(fmt::format("{}-{:04}.{}.{}", carrier, flight, origin, destination));
    int& lowest = lowest_flight.try_emplace(carrier, flight).first->second;
    lowest = std::min(lowest, flight);
    origins.insert(origin);
    destinations.insert(destination);
    flown.insert(carrier + origin + destination);
  }
  ASSERT_EQ(names.size(), 12'075U);
  Values unflown;
  for (const auto& [carrier, flight] : lowest_flight) {
    for (const std::string& origin : origins) {
      for (const std::string& destination : destinations) {
        if (flown.contains(carrier + origin + destination)) continue;
        unflown.push_back(fmt::format("{}-{:04}.{}.{}", carrier, flight, origin, destination));
      }
    }
  }
  ASSERT_EQ(unflown.size(), 4'601U);

  for (const char* order : {"sorted", "shuffled"}) {
    FilterProbe probe = ProbeOf(FilterOf(names, {512, 4096}).expression);
    const auto passes = [&](const std::string& name) { return probe.MayMatch(kEqual, name); };
    EXPECT_TRUE(std::ranges::all_of(names, passes)) << order;
    const auto passed = std::ranges::count_if(unflown, passes);
    RecordProperty(order, static_cast<int>(passed));
    EXPECT_LE(passed, std::ssize(unflown) / 100) << order;
    std::ranges::shuffle(names, std::mt19937_64(1));
  }
}

}  // namespace
}  // namespace weir::pruning
