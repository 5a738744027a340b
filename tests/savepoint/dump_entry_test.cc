#include "tools/inspect/dump_entry.h"

#include <gtest/gtest.h>

#include <utility>
#include <vector>

namespace weir {
namespace {

TEST(DumpEntry, EachKindHasItsOwnMembers) {
  const std::string keyed = R"("key_group":7,"key":[1],"namespace":null,)";
  for (const auto& [name, members] : std::vector<std::pair<std::string, std::string>>{
           {"value", keyed + R"("value":3)"},
           {"list", keyed + R"("value":3)"},
           {"map", keyed + R"("user_key":"u","value":3)"},
           {"reducing", keyed + R"("value":3)"},
           {"aggregating", keyed + R"("value":3)"},
           {"timer", keyed + R"("timestamp":"-9223372036854775808")"},
           {"split", R"("index":5,"value":3)"},
           {"union", R"("index":5,"value":3)"},
           {"broadcast", R"("user_key":"u","value":3)"}}) {
    const DumpEntry entry = {.operator_name = "a\"\n",
                             .subtask = 2,
                             .state = "\xff",
                             .kind = EntryKindNamed(name).value(),
                             .key_group = 7,
                             .key = "[1]",
                             .user_key = R"("u")",
                             .value = "3",
                             .timestamp = INT64_MIN,
                             .index = 5};
    std::string line;
    AppendDumpLine(entry, line);
    EXPECT_EQ(line, R"({"operator":"a\"\n","subtask":2,"state":{"hex":"ff"},"kind":")" + name +
                        "\"," + members + "}\n");
    if (entry.kind == EntryKind::kTimer) continue;
    std::string streamed;
    AppendDumpLineBeforeValue(entry, streamed);
    EXPECT_EQ(streamed.append(entry.value).append(kDumpLineEnd), line);
  }
  EXPECT_EQ(EntryKindNamed("Value"), std::nullopt);
}

}  // namespace
}  // namespace weir
