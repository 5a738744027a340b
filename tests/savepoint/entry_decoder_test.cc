#include "tools/inspect/flink/entry_decoder.h"

#include "flink_bytes.h"
#include "support/assertions.h"

namespace weir::test {
namespace {

using flink::DataType;
using flink::Encoding;
using flink::StateHeader;

const DataType kInt = {Encoding::kInteger, "Int", 4};
const DataType kString = {Encoding::kString, "String"};
const DataType kKryo = {Encoding::kOpaque, "Kryo<Order>"};

std::string LineOf(const StateHeader& header, const flink::KeyedEntry& stored) {
  flink::Entry entry;
  Must(DecodeKeyedEntry(header, stored, entry));
  DumpEntry shown;
  ToDumpEntry(entry, shown);
  std::string line;
  AppendDumpLine(shown, line);
  return line;
}

TEST(EntryDecoder, AKeyInPiecesIsShownAsASavepointsIs) {
  const std::string piece = "\4abc";  // A value of each of the types.
  for (const DataType& key : {kInt, kString, kKryo}) {
    for (const DataType& name_space : {kInt, kString, kKryo}) {
      const std::string length = key.length < 0 && name_space.length < 0 ? Byte(4) : "";
      const std::string scope = piece + length + piece + length;
      const StateHeader header = {.key = key,
                                  .states = {{"v", EntryKind::kValue, name_space, {}, kInt},
                                             {"m", EntryKind::kMap, name_space, kString, kInt},
                                             {"t", EntryKind::kTimer, name_space}}};
      const auto expect_same = [&](std::size_t state, flink::KeyPieces pieces,
                                   std::string_view joined, std::string_view value) {
        EXPECT_EQ(LineOf(header, {state, 3, pieces, value}),
                  LineOf(header, {state, 3, joined, value}));
      };
      expect_same(0, {piece, piece}, scope, Int(7));
      expect_same(1, {piece, piece, "\2u"}, scope + "\2u", Byte(0) + Int(7));
      expect_same(2, {piece, piece, "", 9}, Long(kSignBit + 9) + piece + piece, "");
    }
  }
}

TEST(EntryDecoder, ABroadcastMapWithOpaqueKeysDoesNotPassForOneOfItsValues) {
  const StateHeader header = {.states = {{"rules", EntryKind::kBroadcast, {}, kKryo, kString}}};
  flink::Entry entry;
  ASSERT_OK(
      DecodeOperatorElement(header, {.bytes = Int(1) + "key\2v"}, entry, [] { return Status(); }));
  EXPECT_TRUE(entry.value.root().is_undecoded());
  EXPECT_EQ(entry.value.root().UndecodedSerializer(), kKryo.name);
}

}  // namespace
}  // namespace weir::test
