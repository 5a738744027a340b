#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <random>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/files.h"
#include "support/tool.h"

namespace weir::test {

using Words = std::vector<std::string>;

inline constexpr const char* kPrices = "data/gcp-vm-prices.csv.gz";

inline Words Split(const std::string& text, char separator) {
  Words words;
  std::istringstream stream(text);
  for (std::string word; std::getline(stream, word, separator);) words.push_back(word);
  return words;
}

inline Words Sorted(Words words) {
  std::ranges::sort(words);
  return words;
}

// The number of the first field with this name.
inline std::int64_t Field(const std::string& json, const std::string& name) {
  const std::size_t at = json.find('"' + name + "\":");
  if (at == std::string::npos) throw std::runtime_error("no field " + name + " in " + json);
  return std::stoll(json.substr(at + name.size() + 3, 24));
}

inline ::testing::AssertionResult Holds(const std::string& text, const std::string& phrase) {
  if (text.find(phrase) != std::string::npos) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << '"' << phrase << "\" is not in\n" << text;
}

struct Reading {
  std::string key;
  std::int64_t seconds = 0;
  std::string a;
  std::string b;

  std::string ToCsv() const { return key + "," + std::to_string(seconds) + "," + a + "," + b; }
};

// Half of them have the key "hot". Values often repeat, and times are up to a minute behind.
inline std::vector<Reading> RandomReadings(std::uint64_t seed, int count) {
  std::mt19937_64 random(seed);
  std::vector<Reading> readings(count);
  std::int64_t now = 1000;
  for (Reading& reading : readings) {
    now += static_cast<std::int64_t>(random() % 2);
    reading = {random() % 2 == 0 ? "hot" : "k" + std::to_string(random() % 200),
               now - static_cast<std::int64_t>(random() % 60), std::to_string(random() % 2),
               std::to_string(random() % 2)};
  }
  return readings;
}

inline std::string ToCsv(const std::vector<Reading>& readings) {
  std::string text = "k,t,a,b\n";
  for (const Reading& reading : readings) text += reading.ToCsv() + "\n";
  return text;
}

// Runs the tool in a directory of its own. A command is words between spaces.
class ToolTest : public ::testing::Test {
 protected:
  void Write(const std::string& name, const std::string& text) { WriteFile(dir / name, text); }
  std::string Read(const std::string& name) { return ReadFile(dir / name); }
  void Link(const std::string& shared, const std::string& name) {
    std::filesystem::create_symlink(SharedPath(shared), dir / name);
  }

  ToolResult Try(const std::string& command) { return RunTool(Split(command, ' '), options); }
  std::string Weir(const std::string& command) { return MustRunTool(Split(command, ' '), options); }
  std::string Replay(const std::string& arguments) { return Weir("replay --json " + arguments); }

  void ExpectRefusal(const std::string& command, int exit_code, const std::string& phrase) {
    const ToolResult result = Try(command);
    EXPECT_EQ(result.exit_code, exit_code) << command;
    EXPECT_TRUE(Holds(result.err, phrase)) << command;
    EXPECT_EQ(result.out, "") << command;
  }

  // Without the header.
  Words Rows(const std::string& name) {
    Words rows = Split(Read(name), '\n');
    rows.erase(rows.begin());
    return rows;
  }

  // The sorted lines of a dump, without the input's position and the instances' numbers.
  Words KeyedState(const std::string& uri) {
    Words lines = Split(Weir("dump " + uri), '\n');
    std::erase_if(lines, [](const std::string& line) {
      return line.find("\"fingerprint\"") != std::string::npos;
    });
    for (std::string& line : lines) line.erase(0, line.find("\"state\":"));
    return Sorted(lines);
  }

  TempDir dir;
  ToolOptions options = {.directory = dir.path()};
};

}  // namespace weir::test
