// The entry points of libFuzzer. scripts/fuzz runs it as: weir-fuzz --TARGET CORPUS [FLAGS...]

#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "fuzz/target.h"
#include "support/files.h"

namespace {

weir::fuzz::Target chosen;

}  // namespace

extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  const std::span words(*arguments, *count);
  for (const weir::fuzz::Target& target : weir::fuzz::AllTargets()) {
    if (words.size() >= 3 && words[1] == "--" + std::string(target.name)) chosen = target;
  }
  if (chosen.run == nullptr) {
    std::fputs("usage: weir-fuzz --TARGET CORPUS|INPUT [FLAGS...]\n", stderr);
    std::exit(2);
  }
  if (const std::filesystem::path corpus = words[2]; is_directory(corpus)) {
    int number = 0;
    for (const std::string& seed : chosen.seeds()) {
      weir::test::WriteFile(corpus / ("seed-" + std::to_string(++number)), seed);
    }
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  chosen.run({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
