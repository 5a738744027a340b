#include <array>

#include "fuzz/target.h"
#include "input/compress.h"
#include "tools/input/row_reader.h"

namespace weir::fuzz {
namespace {

constexpr unsigned kWithTime = 1;
constexpr unsigned kAllColumns = 2;
constexpr unsigned kDayFirst = 4;

// All that a reader tells of the input. Nullopt if it refuses any of it.
std::optional<std::string> Transcript(std::string_view bytes, unsigned choice,
                                      std::size_t bytes_per_read) {
  input::RowReaderOptions options = {.key_columns = {"k"},
                                     .find_all_columns = (choice & kAllColumns) != 0};
  if ((choice & kWithTime) != 0) options.time_column = "t";
  if ((choice & kDayFirst) != 0) options.date_order = input::DateOrder::kDayFirst;
  auto reader =
      input::RowReader::Open(input::StringSource(std::string(bytes), bytes_per_read), options);
  if (!reader.ok()) return std::nullopt;

  std::string transcript;
  for (auto row = reader->Next(); row.ok(); row = reader->Next()) {
    if (*row == nullptr) return transcript + std::to_string(reader->position().fingerprint);
    Require(reader->selected().key.front() < (*row)->fields.size(), "a row has its key");
    transcript += std::to_string((*row)->line) + " " + std::to_string((*row)->time.milliseconds);
    for (const std::string_view field : (*row)->fields) {
      if (!input::IsMissing(field)) transcript.append("|").append(field);
    }
  }
  return std::nullopt;
}

void Run(std::string_view input) {
  const unsigned choice = TakeChoice(input);
  Require(Transcript(input, choice, SIZE_MAX) == Transcript(input, choice, 1 + choice / 8),
          "rows do not depend on how the bytes arrive");
}

Seeds Files() {
  const std::string plain = "k,t,v\na,2024-03-05T10:11:12.5+01:00,\"x\"\"\ny\"\nb,2024-03-06,\n";
  std::string utf16 = "\xFF\xFE";
  for (const char letter : plain) utf16 += {letter, '\0'};
  Seeds seeds;
  for (const std::string& file :
       Seeds{plain, utf16,
             "\xEF\xBB\xBFsep=;\r\nPrices\r\n\r\nK;T;v\r\nä;25.03.2024 10:11;1,5\r\n;;\r\n",
             "k\tt\na\t1709633472\nb\t1709633472.25\n", "k|t\na|3/5/24 1:02 PM\nb|3/25/24\n",
             "k,t\na,\"Tue, 5 Mar 2024 10:11:12 GMT\"\nb,\"March 5, 2024\"\n", "k,t\na,45356.5\n",
             "k,t,,\na,1,x\nT;k\nt,K,w\n2,b,y\nk,t,,\nc,3,,z\n",
             "{\"k\":\"a\\n\",\"t\":1709633472000,\"v\":{\"w\":[1,null]}}\n{\"t\":5,\"k\":2}\n"}) {
    seeds.push_back(WithChoice(kWithTime, file));
    seeds.push_back(WithChoice(kAllColumns, file));
  }
  for (const char* format : test::kCompressions) {
    seeds.push_back(WithChoice(kWithTime, test::Compress(format, plain)));
  }
  return seeds;
}

}  // namespace

const Target kEvents = {"events", Run, Files};

}  // namespace weir::fuzz
