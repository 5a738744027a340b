#pragma once

// Each target takes any bytes. It may refuse them, but it must not crash, hang, or allocate what a
// length merely claims. It throws if a property fails.

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace weir::fuzz {

using Seeds = std::vector<std::string>;

struct Target {
  std::string_view name;
  void (*run)(std::string_view input);
  Seeds (*seeds)();  // Valid inputs, from which a search starts.
};

extern const Target kBlocks;
extern const Target kDumpLines;
extern const Target kEvents;
extern const Target kFlinkValues;
extern const Target kManifests;
extern const Target kMessages;
extern const Target kPatches;
extern const Target kQueries;
extern const Target kRows;
extern const Target kS3Replies;
extern const Target kSavepoints;
extern const Target kSchemas;

inline std::vector<Target> AllTargets() {
  return {kBlocks,  kDumpLines, kEvents, kFlinkValues, kManifests,  kMessages,
          kPatches, kQueries,   kRows,   kS3Replies,   kSavepoints, kSchemas};
}

inline void Require(bool holds, const char* property) {
  if (!holds) throw std::logic_error(std::string("it does not hold that ") + property);
}

// Removes the first byte, by which an input picks what is done with the rest.
inline unsigned TakeChoice(std::string_view& input) {
  if (input.empty()) return 0;
  const auto choice = static_cast<unsigned char>(input.front());
  input.remove_prefix(1);
  return choice;
}

inline std::string WithChoice(unsigned choice, std::string_view rest) {
  return static_cast<char>(choice) + std::string(rest);
}

}  // namespace weir::fuzz
