#pragma once

// What several snapshot commands have in common.

#include <span>
#include <string>

#include "tools/common/flags.h"
#include "tools/common/json_writer.h"
#include "tools/common/progress_bar.h"
#include "tools/inspect/query/source.h"

namespace weir::tool {

enum class Reads { kSnapshots, kSavepointsToo };

void AddUriArgument(Flags& flags, std::string name, Reads reads, std::string& out);
void AddJsonFlag(Flags& flags, bool& out);
void AddFollowPathsFlag(Flags& flags, query::Paths& out);
void AddSerdeFlags(Flags& flags, kafka::Serdes& out);

// The bar must outlive the result.
query::Progress ShowOn(ProgressBar& bar);

// Says on standard error which checkpoint was taken, if `given` is a job's folder. `taken` is what
// flink::ResolveCheckpoint() or Source::uri() made of it.
void TellWhichCheckpoint(std::string_view given, std::string_view taken);

// Source::Open() with both of the above. A folder with one root below it means that root.
Result<std::unique_ptr<query::Source>> OpenSource(std::string_view uri, ProgressBar& bar,
                                                  query::Paths paths, const kafka::Serdes& serdes);

// Both show the first and the last group: "0-63", or two members of an open object.
std::string FormatGroups(KeyGroupRange groups);
void WriteGroups(KeyGroupRange groups, JsonWriter& json);

void WriteStrings(std::span<const std::string> texts, JsonWriter& json);

}  // namespace weir::tool
