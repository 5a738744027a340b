#include "tools/inspect/flink/operator_id.h"

#include <array>
#include <bit>
#include <cstdint>

#include "serializers/scalar_text.h"

namespace weir::flink {
namespace {

// The id is the uid's MurmurHash3, of 128 bits for x64, with seed 0.
constexpr std::size_t kBlockBytes = 16;
constexpr std::array<std::uint64_t, 2> kFactors = {0x87C37B91114253D5, 0x4CF5AD432745937F};

// One half of a block, which is padded with zeros.
std::uint64_t Scrambled(std::string_view block, std::size_t half) {
  std::uint64_t word = 0;
  for (std::size_t i = 0; i < 8 && 8 * half + i < block.size(); ++i) {
    word |= std::uint64_t{static_cast<unsigned char>(block[8 * half + i])} << (8 * i);
  }
  return std::rotl(word * kFactors[half], half == 0 ? 31 : 33) * kFactors[1 - half];
}

std::uint64_t Mixed(std::uint64_t word) {
  word = (word ^ word >> 33) * 0xFF51AFD7ED558CCD;
  word = (word ^ word >> 33) * 0xC4CEB9FE1A85EC53;
  return word ^ word >> 33;
}

}  // namespace

std::string OperatorIdOf(std::string_view uid) {
  std::uint64_t low = 0;
  std::uint64_t high = 0;
  std::string_view rest = uid;
  for (; rest.size() >= kBlockBytes; rest.remove_prefix(kBlockBytes)) {
    low = (std::rotl(low ^ Scrambled(rest, 0), 27) + high) * 5 + 0x52DCE729;
    high = (std::rotl(high ^ Scrambled(rest, 1), 31) + low) * 5 + 0x38495AB5;
  }
  low ^= Scrambled(rest, 0) ^ uid.size();
  high ^= Scrambled(rest, 1) ^ uid.size();
  low += high;
  high = Mixed(high + low);
  low = Mixed(low) + high;

  std::string bytes;
  for (const std::uint64_t word : {low, high + low}) {
    for (int shift = 0; shift < 64; shift += 8) bytes += static_cast<char>(word >> shift);
  }
  std::string id;
  AppendHex(bytes, id);
  return id;
}

}  // namespace weir::flink
