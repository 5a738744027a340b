// An input is sized pieces, each after a choice. They become the blocks of a table file whose
// checksums are right, so that the reader has to judge what is in them.

#include "fuzz/snapshots.h"
#include "fuzz/target.h"
#include "support/assertions.h"
#include "table/block_index.h"
#include "table/table_cursor.h"

namespace weir::fuzz {
namespace {

using test::Must;

// What a piece is. A partition and a top are in place of the sound index that the file has else.
enum Kind { kRowBlock, kCompressedRowBlock, kPack, kPartition, kTopOfIndex, kValues, kKinds };

class MadeFile final : public FileSource {
 public:
  BlockHandle Add(std::string_view block, char compression = 0) {
    const BlockHandle handle = {bytes.size(), block.size()};
    bytes.append(block) += compression;
    const auto checksum = static_cast<std::uint32_t>(Hash64(block) ^ compression * 0x6B9083D9ULL);
    AppendBigEndian(__builtin_bswap32(checksum), bytes);
    return handle;
  }

  void Finish(BlockHandle index) {
    std::string footer("\4\0\0", 3);
    index.AppendTo(footer);
    footer.resize(41);
    bytes.append(footer).append("\x05\0\0\0\xF7\xCF\xF4\x85\xB7\x41\xE2\x88", 12);
  }

  const std::string& path() const override { return path_; }
  Result<std::uint64_t> Size() const override { return bytes.size(); }
  Status ReadAt(std::uint64_t offset, std::span<char> out) const override {
    Require(offset + out.size() <= bytes.size(), "reads stay within the file");
    bytes.copy(out.data(), out.size(), offset);
    return {};
  }

  std::string bytes;

 private:
  std::string path_ = "made";
};

std::string IndexOf(const std::vector<BlockHandle>& blocks) {
  std::string index;
  for (const BlockHandle block : blocks) {
    AppendVarint(0, index);
    AppendSized(std::string(4, '\xFF'), index);
    block.AppendTo(index);
  }
  return index.append("\0\0\0\0\1\0\0\0", 8);
}

std::string BlockAround(std::string_view pack) {
  BlockBuilder block;
  block.Add(std::string(4 + kRowKeySuffixBytes, '\xFF'), pack);
  return block.Finish();
}

std::shared_ptr<MadeFile> FileOf(std::string_view input, MadeFile& values) {
  auto file = std::make_shared<MadeFile>();
  std::vector<BlockHandle> blocks;
  std::vector<BlockHandle> partitions;
  std::optional<BlockHandle> top;
  while (!input.empty()) {
    const unsigned kind = TakeChoice(input) % kKinds;
    ByteReader in(input);
    const std::string_view piece = in.Sized();
    input = in.rest();
    if (kind == kValues) {
      values.bytes += piece;
      continue;
    }
    const BlockHandle handle = kind == kPack
                                   ? file->Add(BlockAround(piece))
                                   : file->Add(piece, kind == kCompressedRowBlock ? 4 : 0);
    if (kind == kTopOfIndex) {
      top = handle;
    } else {
      (kind == kPartition ? partitions : blocks).push_back(handle);
    }
  }
  if (partitions.empty()) partitions.push_back(file->Add(IndexOf(blocks)));
  file->Finish(top ? *top : file->Add(IndexOf(partitions)));
  return file;
}

// A search cannot guess the checksum in a pointer either.
Status ReadValue(const Table& table, std::string_view row, std::string_view values) {
  WEIR_ASSIGN_OR_RETURN(ValuePointer pointer, table.PointerIn(row));
  values.remove_prefix(std::min<std::uint64_t>(pointer.offset, values.size()));
  pointer.checksum = static_cast<std::uint32_t>(Hash64(values.substr(0, pointer.stored_size)));
  ValueReader reader;
  WEIR_ASSIGN_OR_RETURN(const std::string_view whole, table.ReadValue(pointer, reader));
  const std::optional<Row> parsed = Row::Parse(whole);
  Require(parsed && parsed->payload.size() == pointer.size, "a value has its pointer's size");
  return {};
}

void Run(std::string_view input) {
  const auto values = std::make_shared<MadeFile>();
  const std::shared_ptr<MadeFile> file = FileOf(input, *values);
  const auto open = [&](std::uint64_t tail_bytes) {
    const TableInfo info = {.size = file->bytes.size(),
                            .tail_bytes = tail_bytes,
                            .values = {{{.size = values->bytes.size()}}}};
    return Table(std::make_shared<TableInfo>(info), file, std::make_shared<BlockCache>(0),
                 {values});
  };
  const Table table = open(file->bytes.size());
  const auto is_sound = [](const Status& status) {
    Require(status.ok() || status.code() == StatusCode::kCorruption, "damage is called that");
    return status.ok();
  };

  std::vector<std::string> targets = {"", "\xFF\xFF"};
  TableCursor rows(table);
  for (bool sound = is_sound(rows.Seek({})); sound && rows.valid(); sound = is_sound(rows.Next())) {
    Require(rows.key().size() >= ShortestKey(Family::kRows), "a key has its fixed parts");
    if (targets.size() < 50) targets.emplace_back(rows.key());
    if (IsIndirect(rows.row())) is_sound(ReadValue(table, rows.row(), values->bytes));
  }
  is_sound(table.samples().status());
  is_sound(
      open(/*tail_bytes=*/0).samples().status());  // Those of format 1 are drawn from its rows.
  for (const std::string& target : targets) {
    if (!is_sound(rows.Seek(target))) Require(!rows.valid(), "a failure leaves no row");
    Require(!rows.valid() || rows.key() >= target, "a seek does not fall short");
    is_sound(table.MayHold(Hash64(target)).status());
    is_sound(table.KeyBefore(target, 2).status());
  }
}

std::string PieceOf(Kind kind, std::string_view bytes) {
  std::string sized;
  AppendSized(bytes, sized);
  return WithChoice(kind, sized);
}

// The first and the last block of each of the sample's files, in each form.
void AddSampleBlocks(Format format, Seeds& inputs) {
  const std::shared_ptr<const TableSet> tables = Must(Sample(format).TablesOf(SamplePart(format)));
  for (const Table* table : tables->files()) {
    std::string values;
    if (!table->value_files().empty()) {
      values.resize(table->info().values.front().file.size);
      Must(table->value_files().front()->ReadAt(0, values));
      values = PieceOf(kValues, values);
    }
    const TableFile file = {table->source().get(), table->info().size};
    BlockCursor entries;
    std::vector<BlockHandle> handles;
    Must(Must(BlockIndex::Load(file, std::make_shared<BlockCache>(0)))
             ->Find({.max_blocks = SIZE_MAX}, entries, handles));
    for (const BlockHandle handle : {handles.front(), handles.back()}) {
      std::string stored(handle.size + 1, '\0');
      Must(file.source->ReadAt(handle.offset, stored));
      const Kind kind = stored.back() == 0 ? kRowBlock : kCompressedRowBlock;
      inputs.push_back(PieceOf(kind, stored.substr(0, handle.size)) + values);

      BlockReader reader;
      const Block block = Must(reader.Read(file, handle));
      const std::string_view plain(block.entries.data(),
                                   block.entries.size() + block.restarts.size() + 4);
      const std::string partition = IndexOf({{0, plain.size()}});
      const std::string top =
          IndexOf({{plain.size() + BlockHandle::kTrailerBytes, partition.size()}});
      inputs.push_back(PieceOf(kRowBlock, plain) + PieceOf(kPartition, partition) +
                       PieceOf(kTopOfIndex, top));

      entries.Open(block, kRowKeySuffixBytes);
      if (entries.Next()) inputs.push_back(PieceOf(kPack, entries.value()) + values);
    }
  }
}

Seeds SampleBlocks() {
  Seeds inputs;
  for (const Format format : {Format::kFirst, Format::kCurrent}) AddSampleBlocks(format, inputs);
  return inputs;
}

}  // namespace

const Target kBlocks = {"blocks", Run, SampleBlocks};

}  // namespace weir::fuzz
