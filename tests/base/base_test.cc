#include <limits>

#include "base/coding.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/short_bytes.h"
#include "base/utf8.h"
#include "support/assertions.h"

namespace weir::test {
namespace {

TEST(Status, ContextKeepsTheCode) {
  const Status status = Error(StatusCode::kCorruption, "block {}", 7).WithContext("table 3");
  EXPECT_EQ(status.ToString(), "corruption: table 3: block 7");
  EXPECT_OK(Status().WithContext("table 3"));
}

TEST(CompareBytes, AgreesWithTheLibraryWhereverTwoKeysDiffer) {
  const auto sign = [](int order) { return int{order > 0} - int{order < 0}; };
  for (const std::size_t size : {1, 7, 8, 9, 16, 23, 128, 129}) {
    for (std::size_t at = 0; at < size; ++at) {
      std::string changed(size, '\x7f');
      changed[at] = '\x80';
      for (const std::string& a : {changed, changed.substr(0, at), changed + '\0'}) {
        for (const std::string& b : {changed, std::string(size, '\x7f'), std::string(size, '\0')}) {
          EXPECT_EQ(sign(CompareBytes(a, b)), sign(a.compare(b)));
          EXPECT_EQ(sign(CompareBytes(b, a)), sign(b.compare(a)));
        }
      }
    }
  }
}

TEST(Printable, KeepsTextAndEscapesWhatATerminalWouldObey) {
  EXPECT_EQ(Printable("Zürich {}"), "Zürich {}");
  EXPECT_EQ(Printable("\x1b[2J\n\xff\xc2\x9b"), R"(\x1b[2J\x0a\xff\xc2\x9b)");
}

TEST(Utf8, EveryCodePointButSurrogatesRoundTrips) {
  for (char32_t c = 0; c <= 0x10FFFF; ++c) {
    std::string text;
    AppendUtf8(c, text);
    const std::optional<CodePoint> read = FirstCodePoint(text);
    ASSERT_EQ(read.has_value(), c < 0xD800 || c > 0xDFFF);
    ASSERT_TRUE(!read || (read->value == c && read->bytes == text.size()));
  }
  EXPECT_FALSE(IsValidUtf8("\xc0\x80"));
  EXPECT_FALSE(IsValidUtf8("a\xe2\x82"));
}

TEST(ByteReader, ReadsWhatWasAppendedAndFailsOnEveryTruncation) {
  std::string bytes;
  AppendVarint(std::numeric_limits<std::uint64_t>::max(), bytes);
  AppendTime(-1, bytes);
  AppendSized("abc", bytes);

  for (std::size_t size = 0; size <= bytes.size(); ++size) {
    ByteReader reader(std::string_view(bytes).substr(0, size));
    const bool all_match = reader.Varint() == std::numeric_limits<std::uint64_t>::max() &&
                           reader.Time() == -1 && reader.Sized() == "abc";
    EXPECT_EQ(all_match, size == bytes.size());
    EXPECT_EQ(reader.ok(), size == bytes.size());
  }
}

TEST(ContentHash, IsXxh3HoweverTheBytesArrive) {
  EXPECT_EQ(ContentHash::Of("").ToHex(), "99aa06d3014798d86001c324468d497f");
  ContentHasher hasher;
  hasher.Add("ab");
  hasher.Add("c");
  EXPECT_EQ(hasher.Digest(), ContentHash::Of("abc"));
}

}  // namespace
}  // namespace weir::test
