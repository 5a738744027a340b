// Small values have a form of their own in memory, which must not show.

#include <map>
#include <tuple>

#include "core/helpers.h"

namespace weir::test {
namespace {

using SmallRows = testing::TestWithParam<int>;

// More states than can have that form, with sizes on both sides of each of its limits.
TEST_P(SmallRows, AgreeWithAMapThroughDrainsAndEvictions) {
  using Address = std::tuple<std::size_t, KeyGroup, std::string, std::string>;
  std::mt19937_64 random(GetParam());
  TestJob job(
      1, {.key_groups = kMaxKeyGroups, .key_hash = KeyHash::kHost, .memory = MemoryBudget(kMiB)},
      {.threads = GetParam() % 2 == 0});
  std::vector<RawValueState> states;
  while (states.size() < 300) {
    states.push_back(Must(RawValueState::Declare(job[0], {.name = std::to_string(states.size())})));
  }
  const auto size_near = [&](std::size_t limit) { return random() % 2 * limit + random() % 9; };
  std::vector<Address> addresses;
  while (addresses.size() < 8'000) {
    addresses.emplace_back(random() % states.size(), random() % 2 * (kMaxKeyGroups - 1),
                           std::string(size_near(120), random() % 2 == 0 ? '\0' : '\xFF'),
                           std::string(random() % 3, '\1'));
  }

  std::map<Address, std::string> model;
  for (int step = 1; step <= 40'000; ++step) {
    const Address& address = addresses[random() % addresses.size()];
    const auto& [state, group, key, name_space] = address;
    Must(job[0].SetKey(key, group));
    Must(job[0].SetNamespace(name_space));
    const auto known = model.find(address);
    ASSERT_EQ(Owned(Must(states[state].Get())),
              known != model.end() ? std::optional(known->second) : std::nullopt);
    if (random() % 8 == 0) {
      Must(states[state].Clear());
      model.erase(address);
    } else {
      // The filter's time goes to a side row, which is small too.
      model[address] = Noise(size_near(232 - key.size()), step);
      ASSERT_EQ(Must(states[state].Put(model[address], {.clock = 0}, step)),
                WriteOutcome::kWritten);
      ASSERT_EQ(Must(states[state].FilterTime(0)), step);
    }
    if (step % 5'000 != 0) continue;
    Must(job[0].Snapshot());
    Seams::CheckInvariants(job[0]);
  }
  EXPECT_GT(job[0].metrics().disk_reads, 0U);
}

INSTANTIATE_TEST_SUITE_P(Seeds, SmallRows, testing::Range(0, 4));

}  // namespace
}  // namespace weir::test
