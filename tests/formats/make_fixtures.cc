// Writes the fixtures of the current format into a new folder.

#include <cstdio>
#include <filesystem>

#include "formats/fixtures.h"
#include "replay/helpers.h"

namespace weir::test {
namespace {

void MakeFixtures(const std::string& folder) {
  const auto weir = [&](const std::string& command) {
    return MustRunTool(Split(command, ' '), {.directory = folder});
  };
  History small(1, kSmallShape);
  small.Run(90);
  small.Publish(folder + "/small");

  // The rescale leaves files that several instances share.
  const TempDir earlier;
  History before(2, {.parallelism = 2, .key_groups = kJobShape.key_groups});
  before.Run(150);
  before.Publish(earlier.path());
  History after(3, kJobShape, earlier.path());
  after.Run(40);
  after.Publish(folder + "/job");
  weir("export job --to export --cluster-by tag --file-entries 40");

  Words names = {"small", "job", "export"};
  WriteFile(folder + "/events.csv", ToCsv(RandomReadings(1, kEvents)));
  for (const ReplayFixture& replay : kReplays) {
    const std::string& name = names.emplace_back(replay.name);
    weir(replay.Command(std::string(kStopHalfway) + " --snapshots " + name));
  }
  for (const std::string& name : names) {
    WriteFile(folder + "/" + name + ".jsonl", weir("dump " + name));
  }
}

}  // namespace
}  // namespace weir::test

int main(int count, char** arguments) {
  if (count != 2 || !std::filesystem::create_directories(arguments[1])) {
    std::fputs("usage: weir-make-fixtures NEW_FOLDER\n", stderr);
    return 2;
  }
  weir::test::MakeFixtures(std::filesystem::absolute(arguments[1]));
}
