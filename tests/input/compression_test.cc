#include <random>

#include "input/compress.h"
#include "support/assertions.h"
#include "tools/input/decoding.h"

namespace weir::input {
namespace {

using test::Must;

Result<std::string> TextOf(std::unique_ptr<ByteStream> stream) {
  WEIR_ASSIGN_OR_RETURN(ReadBuffer text, OpenText(std::move(stream), {}));
  WEIR_RETURN_IF_ERROR(text.FillTo(SIZE_MAX));
  return std::string(text.pending());
}

Result<std::string> TextOf(const std::string& bytes, std::size_t bytes_per_read = SIZE_MAX) {
  return TextOf(StringSource(bytes, bytes_per_read));
}

std::string RandomLines(int count) {
  std::mt19937_64 random(count);
  std::string text;
  while (count-- > 0) text += std::to_string(random()) + "\n";
  return text;
}

class Compression : public ::testing::TestWithParam<const char*> {
 protected:
  static std::string Pack(std::string_view text) { return test::Compress(GetParam(), text); }
};

INSTANTIATE_TEST_SUITE_P(, Compression, ::testing::ValuesIn(test::kCompressions),
                         [](const auto& each) { return std::string(each.param); });

TEST_P(Compression, JoinedMembersAreReadWholeHoweverTheBytesArrive) {
  const std::string text = RandomLines(20'000);
  const std::string file = Pack("") + Pack(text) + Pack("") + Pack("a") + Pack("b\n") + Pack("");
  for (const std::size_t bytes_per_read : {std::size_t{1}, std::size_t{1000}, SIZE_MAX}) {
    EXPECT_TRUE(Must(TextOf(file, bytes_per_read)) == text + "ab\n") << bytes_per_read;
  }
  EXPECT_EQ(Must(TextOf(Pack(""))), "");
}

TEST_P(Compression, NoCutIsTakenForTheEnd) {
  const std::string first = Pack(RandomLines(20));
  const std::string file = first + Pack(RandomLines(30));
  for (std::size_t size = 10; size < file.size(); ++size) {
    if (size == first.size()) continue;
    const Status status = TextOf(file.substr(0, size)).status();
    EXPECT_NE(status.message().find("cut short"), std::string::npos)
        << size << " " << status.ToString();
  }
}

TEST_P(Compression, NoFlippedBitChangesTheText) {
  const std::string first = RandomLines(20);
  const std::string second = RandomLines(10);
  const std::string file = Pack(first) + Pack(second);
  if (GetParam() == std::string_view("zstd") && (file[4] & 4) == 0) {
    GTEST_SKIP() << "this libarchive writes zstd without a checksum";
  }
  for (std::size_t at = 0; at < file.size(); ++at) {
    std::string damaged = file;
    damaged[at] = static_cast<char>(damaged[at] ^ 1 << at % 8);
    const Result<std::string> text = TextOf(damaged);
    EXPECT_TRUE(!text.ok() || *text == first + second) << at;
  }
}

TEST_P(Compression, PlainTextBehindItIsNotDropped) {
  EXPECT_ERROR(TextOf(Pack("id\n1\n") + "2\n3\n4\n5\n6\n7\n8\n"), kCorruption, "damaged");
}

TEST_P(Compression, TwoLayersAreRefused) {
  for (const char* inner : test::kCompressions) {
    EXPECT_ERROR(TextOf(Pack(test::Compress(inner, "id\n1\n"))), kInvalidArgument, "twice");
  }
}

TEST_P(Compression, AFailureToReadIsNeitherDamageNorTheEnd) {
  class Failing final : public ByteStream {
   public:
    explicit Failing(std::string bytes) : bytes_(StringSource(std::move(bytes))) {}
    Result<std::size_t> Read(std::span<char> out) override {
      WEIR_ASSIGN_OR_RETURN(const std::size_t count, bytes_->Read(out));
      if (count == 0) return Status(StatusCode::kIoError, "the disk is gone");
      return count;
    }

   private:
    std::unique_ptr<ByteSource> bytes_;
  };
  const std::string file = Pack(RandomLines(10'000));
  for (const std::size_t size : {std::size_t{5}, file.size() / 2, file.size()}) {
    EXPECT_ERROR(TextOf(std::make_unique<Failing>(file.substr(0, size))), kIoError, "is gone");
  }
}

TEST(Compressions, TextThatStartsLikeOneStaysText) {
  for (const std::string text : {"BZh9,id\n1,2\n3,4\n5,6\n", "]\n", "", "a"}) {
    EXPECT_EQ(Must(TextOf(text)), text);
  }
}

}  // namespace
}  // namespace weir::input
