#pragma once

// A few rows of a table file, drawn evenly by their bytes. Looking them up in newer files tells how
// much of the file is garbage, at a cost that does not grow with it.

#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "base/coding.h"

namespace weir {

struct Sample {
  static Sample Of(std::string_view key, std::string_view row);

  std::string key;
  std::uint64_t weight = 1;  // How often it was drawn.
  bool deleted = false;
  std::optional<std::int64_t> stamp;
};

void AppendSamples(const std::vector<Sample>& samples, std::string& out);
std::vector<Sample> TakeSamples(ByteReader& in);

// Draws one byte from each stretch of equal length, and doubles that length as the file grows.
class Sampler {
 public:
  // `bytes` is what the row costs, with a value that is kept elsewhere.
  void Add(std::string_view key, std::string_view row, std::uint64_t bytes) {
    seen_ += bytes;
    if (seen_ > next_) Draw(key, row);
  }

  // By ascending key.
  std::vector<Sample> Finish();

 private:
  void Draw(std::string_view key, std::string_view row);
  void Halve();
  void AimAtNext();

  std::vector<Sample> rows_;
  std::vector<std::size_t> draws_;  // For each stretch, its place in `rows_`.
  std::uint64_t stretch_ = 1;
  std::uint64_t seen_ = 0;
  std::uint64_t next_ = 0;
  // Always the same series, so that equal rows make an equal file.
  std::minstd_rand random_;  // NOLINT(bugprone-random-generator-seed)
};

}  // namespace weir
