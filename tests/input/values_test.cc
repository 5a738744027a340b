#include <fmt/format.h>

#include <array>
#include <ctime>
#include <random>

#include "support/assertions.h"
#include "support/files.h"
#include "tools/input/arguments.h"
#include "tools/input/csv_writer.h"
#include "tools/input/time_parser.h"

namespace weir::input {
namespace {

using test::Must;
using Times = std::vector<std::int64_t>;

constexpr std::int64_t kMarch5 = 1'709'596'800'000;
constexpr std::int64_t kAfternoon = kMarch5 + (14 * 60 + 5) * 60'000;
constexpr std::int64_t kDay = 86'400'000;

Result<Times> ParseColumn(const std::vector<std::string_view>& values,
                          std::optional<DateOrder> order = std::nullopt) {
  TimeParser parser(order);
  for (const std::string_view value : values) parser.Observe(value);
  Times times;
  for (const std::string_view value : values) {
    WEIR_ASSIGN_OR_RETURN(const Instant time, parser.Parse(value));
    times.push_back(time.milliseconds);
  }
  return times;
}

void ExpectTime(std::int64_t expected, std::initializer_list<std::string_view> spellings) {
  for (const std::string_view text : spellings) {
    EXPECT_EQ(Must(TimeParser().Parse(text)).milliseconds, expected) << text;
  }
}

TEST(TimeParser, ReadsIso8601) {
  ExpectTime(kAfternoon,
             {"2024-03-05T14:05:00Z", "2024-03-05 14:05", " 2024-03-05t14:05:00.000000000z ",
              "2024-03-05T15:05:00+01:00", "2024-03-05 09:05:00-05", "2024-03-05T19:35+0530",
              "2024-03-05 14:05:00 UTC", "2024-03-05 15:05:00 +0100 CET", "20240305T140500Z",
              "2024-03-05T15:05:00+01:00[Europe/Paris]", "20240305T1405", "20240305140500"});
  ExpectTime(kMarch5, {"2024-03-05", "20240305", "2024-065", "2024-W10-2", "2024W102",
                       "2024-03-04T24:00:00", "2024-03-04T23:59:60Z", "2024-03-05T00"});
  ExpectTime(kAfternoon + 120, {"2024-03-05T14:05:00.12Z", "2024-03-05 14:05:00,1209"});
  ExpectTime(-1, {"1969-12-31T23:59:59.9995Z", "-0.0005"});
}

TEST(TimeParser, KeepsNanoseconds) {
  for (const char* text : {"2024-03-05T14:05:00.123456789Z", "2024-03-05 14:05:00,1234567899",
                           "1709647500.1234567899", "1709647500123.456789", "1709647500123456.789",
                           "1709647500123456789", "1.709647500123456789e9"}) {
    EXPECT_EQ(Must(TimeParser().Parse(text)), (Instant{kAfternoon + 123, 456'789})) << text;
  }
  for (const char* text : {"1969-12-31T23:59:59.9999999Z", "-0.0000001", "-0.0000000991"}) {
    EXPECT_EQ(Must(TimeParser().Parse(text)), (Instant{-1, 999'900})) << text;
  }
}

TEST(TimeParser, ReadsDatesAsProgramsSaveThem) {
  ExpectTime(kMarch5, {"2024/03/05", "2024/3/5", "2024.03.05", "5 Mar 2024", "05-MAR-24",
                       "March 5th, 2024", "Tuesday, March 5, 2024", "05.03.2024", "5. 3. 2024",
                       "05MAR2024", "2024-Mar-05", "Mar 5 2024 12:00 AM"});
  ExpectTime(kAfternoon, {"5 Mar 2024 2:05 PM", "Mar 5, 2024 at 2:05:00\u202Fpm",
                          "05.03.2024, 14:05", "Tue, 05 Mar 2024 14:05:00 GMT",
                          "05/Mar/2024:07:05:00 -0700", "2024/03/05 15:05 GMT+1"});
}

TEST(TimeParser, RefusesWhatIsNoTime) {
  for (const char* text : {"",
                           "NA",
                           "14:05",
                           "2023-02-29",
                           "2024-13-01",
                           "2024-03-05T25:00",
                           "2024-03-05 14:60",
                           "2024-03-05 13:00 PM",
                           "2024-03-05 14:05 EST",
                           "2024-03-05T",
                           "2024-03-05x",
                           "2023-366",
                           "2024-W53-1",
                           "31/31/2024",
                           "1,500",
                           "1e999",
                           "99999999999999999999999",
                           "0x10",
                           "-",
                           "2024-03-05 14.05",
                           "2024-03-05T14:05:00+01:00 PM"}) {
    EXPECT_ERROR(TimeParser().Parse(text), kInvalidArgument) << text;
  }
}

TEST(TimeParser, DecidesTheUnitOncePerColumn) {
  ExpectTime(kAfternoon, {"1709647500", "1709647500000", "1709647500000000", "1709647500000000999",
                          "1.7096475E+09", "1709647500.0"});
  ExpectTime(kAfternoon + 123, {"1709647500.123", "1709647500,1239", "1709647500123.9"});
  EXPECT_EQ(Must(ParseColumn({"1", "2", "2.5", "-3"})), (Times{1000, 2000, 2500, -3000}));
  EXPECT_EQ(Must(ParseColumn({"0", "5", "1709647500000"})), (Times{0, 5, kAfternoon}));
  EXPECT_EQ(Must(ParseColumn({"99999999999", "100000000000"})),
            (Times{99'999'999'999, 100'000'000'000}));
  EXPECT_EQ(Must(ParseColumn({"5", "20240305"})), (Times{5000, 20'240'305'000}));
  EXPECT_ERROR(ParseColumn({"1709647500", "1709647500000"}), kInvalidArgument,
               "'1709647500000' looks like epoch milliseconds");
  EXPECT_ERROR(ParseColumn({"1709647500000", "1709647500"}), kInvalidArgument,
               "'1709647500' looks like epoch seconds");
  EXPECT_ERROR(ParseColumn({"20240305", "20240230"}), kInvalidArgument, "calendar");
  EXPECT_ERROR(ParseColumn({"45356.58", "45376"}), kInvalidArgument, "count of days");
  EXPECT_ERROR(ParseColumn({"1.70965E+12"}), kInvalidArgument, "lost its last digits");
}

TEST(TimeParser, NeverGuessesTheOrderOfDayAndMonth) {
  EXPECT_ERROR(ParseColumn({"3/5/2024 2:05 PM"}), kInvalidArgument, "--date-order dmy|mdy");
  EXPECT_EQ(Must(ParseColumn({"3/5/2024 2:05 PM"}, DateOrder::kMonthFirst)), Times{kAfternoon});
  EXPECT_EQ(Must(ParseColumn({"5/3/24"}, Must(ParseDateOrder("DMY")))), Times{kMarch5});
  EXPECT_EQ(Must(ParseColumn({"3/3/2024"})), Times{kMarch5 - 2 * kDay});
  const Times both = {kMarch5, kMarch5 + 20 * kDay};
  EXPECT_EQ(Must(ParseColumn({"3/5/2024", "3/25/2024"})), both);
  EXPECT_EQ(Must(ParseColumn({"05-03-2024", "25-03-2024"})), both);
  EXPECT_EQ(Must(ParseColumn({"03.05.2024", "03.25.2024"})), both);
  EXPECT_ERROR(ParseColumn({"25/3/2024", "3/25/2024"}), kInvalidArgument, "the day first");
  EXPECT_ERROR(ParseDateOrder("ymd"), kInvalidArgument, "dmy");
}

TEST(TimeParser, AgreesWithTheCLibrary) {
  std::mt19937_64 random(1);
  for (const char* format : {"%FT%TZ", "%Y%m%dT%H%M%S", "%m/%d/%Y %I:%M:%S %p", "%G-W%V-%uT%T",
                             "%Y-%j %T", "%a, %d %b %Y %T GMT", "%B %e, %Y %T"}) {
    TimeParser parser(DateOrder::kMonthFirst);
    for (int i = 0; i < 2000; ++i) {
      const auto seconds = static_cast<std::time_t>(random() % 8'000'000'000) - 3'000'000'000;
      std::tm parts = {};
      std::array<char, 64> text = {};
      std::strftime(text.data(), text.size(), format, ::gmtime_r(&seconds, &parts));
      ASSERT_EQ(Must(parser.Parse(text.data())), Instant{seconds * 1000}) << text.data();
    }
  }
}

TEST(Arguments, Sizes) {
  EXPECT_EQ(Must(ParseSize("4096")), 4096U);
  EXPECT_EQ(Must(ParseSize("64M")), 64U << 20);
  EXPECT_EQ(Must(ParseSize("512 mb")), 512U << 20);
  EXPECT_EQ(Must(ParseSize("1.5GiB")), 3U << 29);
  for (const char* text : {"", "M", "-1M", "1X", "1M2", "1.5", "1,5G", "1e3", "99999999T"}) {
    EXPECT_ERROR(ParseSize(text), kInvalidArgument, text);
  }
}

TEST(Arguments, Durations) {
  for (const auto& [text, milliseconds] :
       {std::pair("1d", 86'400'000), std::pair("500ms", 500), std::pair("1h30m", 5'400'000),
        std::pair("1.1s", 1100), std::pair("2 Hours 5 min", 7'500'000), std::pair("0", 0)}) {
    EXPECT_EQ(Must(ParseDuration(text)).count(), milliseconds) << text;
  }
  for (const char* text : {"", "90", "h", "-1s", "1h30", "1y", "0.5ms", "99999999999999d"}) {
    EXPECT_ERROR(ParseDuration(text), kInvalidArgument, text);
  }
}

TEST(Arguments, ColumnLists) {
  EXPECT_EQ(Must(ParseColumnList(R"(a, b c ,"d, e")")),
            (std::vector<std::string>{"a", "b c", "d, e"}));
  for (const char* text : {"", "a,,b", "a,", "\"a", "a\nb"}) {
    EXPECT_ERROR(ParseColumnList(text), kInvalidArgument, "list of columns") << text;
  }
}

std::string CsvRow(const std::vector<std::string_view>& fields) {
  std::string out;
  AppendCsvRow(fields, out);
  return out;
}

TEST(CsvWriter, GuardsFormulasAndLeavesNumbers) {
  EXPECT_EQ(CsvRow({"-5", "+1.5e3", "-.5", "-", "a=b", "'a", ""}), "-5,+1.5e3,-.5,-,a=b,'a,\n");
  for (const std::string_view text : {"=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "'=1"}) {
    EXPECT_EQ(CsvRow({text}), fmt::format("\"'{}\"\n", text));
  }
}

TEST(CsvFile, WritesRowsAndReportsAFullDisk) {
  const test::TempDir dir;
  CsvFile file = Must(CsvFile::Create(dir / "out.csv"));
  ASSERT_OK(file.Write("a,b\n"));
  ASSERT_OK(file.Close());
  EXPECT_EQ(test::ReadFile(dir / "out.csv"), "a,b\n");
  EXPECT_ERROR(CsvFile::Create(dir / "no/out.csv"), kNotFound, "no/out.csv");

  CsvFile full = Must(CsvFile::Create("/dev/full"));
  ASSERT_OK(full.Write("a,b\n"));
  EXPECT_ERROR(full.Close(), kIoError, "/dev/full");
}

}  // namespace
}  // namespace weir::input
