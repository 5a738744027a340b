#include <zlib.h>

#include <ctime>
#include <map>

#include "replay/helpers.h"

namespace weir::test {
namespace {

constexpr const char* kFlights = "data/nycflights13.csv.gz";
constexpr std::int64_t kSecond = 1000;
constexpr std::int64_t kHour = 3600 * kSecond;
constexpr std::int64_t kDay = 24 * kHour;

struct Shape {
  std::string flag;
  std::int64_t size = 0;
  std::int64_t slide = 0;  // Zero for sessions.
};

struct Timed {
  std::string key;
  std::int64_t time = 0;
};

struct Expected {
  Words rows;
  std::int64_t late = 0;
};

std::string Row(const std::string& key, std::int64_t start, std::int64_t end, std::int64_t count) {
  return key + "," + std::to_string(start) + "," + std::to_string(end) + "," +
         std::to_string(count);
}

Expected AlignedWindows(const std::vector<Timed>& events, const Shape& shape, std::int64_t delay) {
  Expected expected;
  std::map<std::string, std::map<std::int64_t, std::int64_t>> counts;
  std::int64_t watermark = INT64_MIN;
  for (const auto& [key, time] : events) {
    auto& of_key = counts[key];
    bool counted = false;
    for (std::int64_t start = time - time % shape.slide;
         start + shape.size > time && start + shape.size - 1 > watermark; start -= shape.slide) {
      ++of_key[start];
      counted = true;
    }
    if (!counted) ++expected.late;
    watermark = std::max(watermark, time - delay - 1);
  }
  for (const auto& [key, of_key] : counts) {
    for (const auto& [start, count] : of_key) {
      expected.rows.push_back(Row(key, start, start + shape.size, count));
    }
  }
  return expected;
}

// REQUIRES: no event is behind the watermark.
Expected Sessions(const std::vector<Timed>& events, std::int64_t gap) {
  std::map<std::string, std::vector<std::int64_t>> times_of;
  for (const auto& [key, time] : events) times_of[key].push_back(time);
  Expected expected;
  for (auto& [key, times] : times_of) {
    std::ranges::sort(times);
    for (std::int64_t first = 0, last = 0; last < std::ssize(times); ++last) {
      if (last + 1 < std::ssize(times) && times[last + 1] <= times[last] + gap) continue;
      expected.rows.push_back(Row(key, times[first], times[last] + gap, last - first + 1));
      first = last + 1;
    }
  }
  return expected;
}

Expected Batch(const std::vector<Timed>& events, const Shape& shape, std::int64_t delay) {
  Expected expected =
      shape.slide == 0 ? Sessions(events, shape.size) : AlignedWindows(events, shape, delay);
  std::ranges::sort(expected.rows);
  return expected;
}

class WindowTest : public ToolTest {
 protected:
  void ExpectInOneRun(const std::string& job, const Expected& expected) {
    SCOPED_TRACE(job);
    const std::string report = Replay(job + " --output out.csv");
    EXPECT_EQ(Field(report, "windows"), std::ssize(expected.rows));
    EXPECT_EQ(Field(report, "late"), expected.late);
    EXPECT_TRUE(Sorted(Rows("out.csv")) == expected.rows);
  }

  void ExpectAcrossARescale(const std::string& job, int stop, const Expected& expected) {
    SCOPED_TRACE(job);
    std::filesystem::remove_all(dir / "s");
    const std::string first = Replay(job + " --snapshots s --output 1.csv --parallelism 2" +
                                     " --stop-after " + std::to_string(stop));
    const std::string second =
        Replay(job + " --snapshots s --output 2.csv --parallelism 3 --restore s");
    EXPECT_GT(Field(first, "keys"), 0);
    EXPECT_EQ(Field(first, "late") + Field(second, "late"), expected.late);
    Words rows = Rows("1.csv");
    std::ranges::copy(Rows("2.csv"), std::back_inserter(rows));
    EXPECT_TRUE(Sorted(rows) == expected.rows);
    EXPECT_EQ(KeyedState("s"), Words());
  }

  std::vector<Timed> WriteReadings(int count) {
    const std::vector<Reading> readings = RandomReadings(1, count);
    Write("in.csv", ToCsv(readings));
    std::vector<Timed> events;
    events.reserve(readings.size());
    for (const Reading& reading : readings)
      events.push_back({reading.key, reading.seconds * kSecond});
    return events;
  }

  // Writes flights.csv, stably sorted by month, and returns its events.
  std::vector<Timed> WriteSortedFlights(int key_column) {
    gzFile file = gzopen(SharedPath(kFlights).c_str(), "rb");
    char line[512];
    std::string text = gzgets(file, line, sizeof line);
    std::map<int, Words> months;
    while (gzgets(file, line, sizeof line) != nullptr) {
      months[std::stoi(line + sizeof "2013")].emplace_back(line);
    }
    gzclose(file);
    std::vector<Timed> events;
    for (const auto& [month, rows] : months) {
      for (const std::string& row : rows) {
        text += row;
        std::size_t at = 0;
        for (int i = 0; i < key_column; ++i) at = row.find(',', at) + 1;
        std::tm hour = {};
        strptime(row.c_str() + row.rfind(',') + 1, "%Y-%m-%dT%H", &hour);
        events.push_back({row.substr(at, row.find(',', at) - at), timegm(&hour) * kSecond});
      }
    }
    Write("flights.csv", text);
    return events;
  }

  void ExpectFlightsPerAircraft(const Shape& shape) {
    const Expected expected = Batch(WriteSortedFlights(11), shape, 2 * kDay);
    const std::string job =
        "flights.csv --key tailnum --time time_hour --out-of-order 2d --window " + shape.flag;
    EXPECT_EQ(expected.late, 0);
    ExpectInOneRun(job, expected);
    ExpectAcrossARescale(job, 150'000, expected);
  }
};

TEST_F(WindowTest, LateEventsAndCountsAgreeWithAModelSaltedOrNot) {
  const std::vector<Timed> events = WriteReadings(20'000);
  for (const Shape& shape : {Shape{"tumbling:30s", 30 * kSecond, 30 * kSecond},
                             Shape{"sliding:30s/10s", 30 * kSecond, 10 * kSecond},
                             Shape{"sliding:25s/10s", 25 * kSecond, 10 * kSecond}}) {
    const Expected expected = Batch(events, shape, 15 * kSecond);
    EXPECT_GT(expected.late, 0);
    const std::string job = "in.csv --key k --time t --out-of-order 15s --window " + shape.flag;
    ExpectInOneRun(job, expected);
    ExpectInOneRun(job + " --parallelism 4 --salt 4 --snapshot-every 7000", expected);
    ExpectInOneRun(job + " --parallelism 2 --write-through --snapshot-every 7000", expected);
    ExpectAcrossARescale(job, 9999, expected);
    ExpectAcrossARescale(job + " --salt 2", 9999, expected);
  }
  EXPECT_TRUE(Read("out.csv").starts_with("k,start,end,count\n"));
}

TEST_F(WindowTest, SessionsAgreeWithAModel) {
  const Expected expected = Batch(WriteReadings(5000), {.size = 90 * kSecond}, 0);
  const std::string job = "in.csv --key k --time t --out-of-order 2m --window session:90s";
  ExpectInOneRun(job, expected);
  ExpectInOneRun(job + " --write-through", expected);
  ExpectAcrossARescale(job, 2500, expected);
}

TEST_F(WindowTest, SaltingRelievesTheBusiestKeyGroup) {
  WriteReadings(60'000);
  const auto busiest = [&](const std::string& flags) {
    std::string json =
        Replay("in.csv --key k --time t --window tumbling:1d --parallelism 8" + flags);
    json = json.substr(json.find('[', json.find("key_group_operations")) + 1);
    json.resize(json.find(']'));
    std::int64_t most = 0;
    for (const std::string& load : Split(json, ','))
      most = std::max<std::int64_t>(most, std::stoll(load));
    return most;
  };
  EXPECT_LT(2 * busiest(" --salt 8"), busiest(""));
}

TEST_F(WindowTest, AStopOnTheLastRowClosesNoWindow) {
  Write("in.csv", "k,t\na,1\nb,2\na,12\n");
  const std::string job = "in.csv --key k --time t --window tumbling:10s --out-of-order 1m ";
  const std::string report = Replay(job + "--stop-after 3 --snapshots s");
  EXPECT_EQ(Field(report, "windows"), 0);
  EXPECT_EQ(Field(report, "keys"), 2);
  EXPECT_EQ(Field(Replay(job + "--restore s"), "windows"), 3);
}

TEST_F(WindowTest, FlightsInTumblingWindows) {
  SKIP_WITHOUT_SHARED(kFlights);
  ExpectFlightsPerAircraft({"tumbling:1d", kDay, kDay});
}

TEST_F(WindowTest, FlightsInSlidingWindows) {
  SKIP_WITHOUT_SHARED(kFlights);
  ExpectFlightsPerAircraft({"sliding:1d/6h", kDay, 6 * kHour});
}

TEST_F(WindowTest, FlightsInSessions) {
  SKIP_WITHOUT_SHARED(kFlights);
  ExpectFlightsPerAircraft({"session:6h", 6 * kHour});
}

TEST_F(WindowTest, LateFlightsDoNotDependOnParallelism) {
  SKIP_WITHOUT_SHARED(kFlights);
  WriteSortedFlights(11);
  Link(kFlights, "published.gz");
  for (const std::string parallelism : {"1", "4"}) {
    const std::string job =
        " --key tailnum --time time_hour --window tumbling:1d --parallelism " + parallelism;
    EXPECT_EQ(Field(Replay("flights.csv --out-of-order 1h" + job), "late"), 210'208);
    EXPECT_EQ(Field(Replay("published.gz --out-of-order 2d" + job), "late"), 225'480);
  }
}

TEST_F(WindowTest, SaltedAirportsEqualUnsaltedOnes) {
  SKIP_WITHOUT_SHARED(kFlights);
  const std::vector<Timed> events = WriteSortedFlights(12);
  for (const Shape& shape :
       {Shape{"tumbling:1d", kDay, kDay}, Shape{"sliding:1d/6h", kDay, 6 * kHour}}) {
    const Expected expected = Batch(events, shape, 2 * kDay);
    const std::string job =
        "flights.csv --key origin --time time_hour --out-of-order 2d --parallelism 4 --window " +
        shape.flag;
    ExpectInOneRun(job, expected);
    ExpectInOneRun(job + " --salt 4", expected);
  }
}

}  // namespace
}  // namespace weir::test
