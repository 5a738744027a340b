#include "table/samples.h"

#include <algorithm>
#include <utility>

#include "table/row.h"

namespace weir {
namespace {

constexpr std::size_t kMaxDraws = 128;  // A large file ends up with at least half as many.
constexpr std::size_t kMinDraws = 8;
// Samples are at most about this part of a small file's bytes, and so many bytes of any.
constexpr std::uint64_t kFileBytesPerSampleByte = 64;
constexpr std::uint64_t kMaxSampleBytes = 64 << 10;

constexpr std::uint8_t kDeleted = 1;
constexpr std::uint8_t kStamped = 2;

}  // namespace

Sample Sample::Of(std::string_view key, std::string_view row) {
  return {.key = std::string(key),
          .deleted = row.empty(),
          .stamp = IsStamped(row) ? std::optional(StampOf(row)) : std::nullopt};
}

void AppendSamples(const std::vector<Sample>& samples, std::string& out) {
  AppendVarint(samples.size(), out);
  for (const Sample& sample : samples) {
    AppendSized(sample.key, out);
    AppendVarint(sample.weight, out);
    out += static_cast<char>((sample.deleted ? kDeleted : 0) | (sample.stamp ? kStamped : 0));
    if (sample.stamp) AppendTime(*sample.stamp, out);
  }
}

std::vector<Sample> TakeSamples(ByteReader& in) {
  std::vector<Sample> samples;
  for (std::uint64_t count = in.Varint(); count > 0 && in.ok(); --count) {
    Sample& sample = samples.emplace_back(Sample{std::string(in.Sized()), in.Varint()});
    const auto flags = in.BigEndian<std::uint8_t>();
    sample.deleted = (flags & kDeleted) != 0;
    if ((flags & kStamped) != 0) sample.stamp = in.Time();
    if (sample.weight == 0 || samples.size() > kMaxDraws) in.Fail();
  }
  return samples;
}

void Sampler::Draw(std::string_view key, std::string_view row) {
  rows_.push_back(Sample::Of(key, row));
  do {
    draws_.push_back(rows_.size() - 1);
    if (draws_.size() == kMaxDraws) Halve();
    AimAtNext();
  } while (seen_ > next_);
}

// A fixed place in each stretch could fall in step with the key groups, and always meet one state.
void Sampler::AimAtNext() {
  const std::uint64_t chance = random_() * std::minstd_rand::max() + random_();
  next_ = draws_.size() * stretch_ + chance % stretch_;
}

// Keeps one draw of each two, and the last row in any case, which may be drawn again.
void Sampler::Halve() {
  std::vector<Sample> rows;
  std::size_t last = SIZE_MAX;
  const auto keep = [&](std::size_t place) {
    if (std::exchange(last, place) != place) rows.push_back(std::move(rows_[place]));
    return rows.size() - 1;
  };
  for (std::size_t i = 0; i < draws_.size() / 2; ++i) {
    draws_[i] = keep(draws_[2 * i + (random_() >> 16) % 2]);
  }
  draws_.resize(draws_.size() / 2);
  keep(rows_.size() - 1);
  rows_ = std::move(rows);
  stretch_ *= 2;
}

std::vector<Sample> Sampler::Finish() {
  const auto bytes = [&] {
    std::uint64_t sum = 0;
    for (const Sample& row : rows_) sum += row.key.size();
    return sum;
  };
  while (draws_.size() >= 2 * kMinDraws &&
         bytes() > std::min(seen_ / kFileBytesPerSampleByte, kMaxSampleBytes)) {
    Halve();
  }
  for (Sample& row : rows_) row.weight = 0;
  for (const std::size_t place : draws_) ++rows_[place].weight;
  // The samples of an open file stay in memory.
  std::erase_if(
      rows_, [](const Sample& row) { return row.weight == 0 || row.key.size() > kMaxSampleBytes; });
  return std::move(rows_);
}

}  // namespace weir
