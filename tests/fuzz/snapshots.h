#pragma once

// What the targets share that make snapshots of their input.

#include <string>
#include <vector>

#include "tools/inspect/query/source.h"
#include "tools/inspect/rewrite/draft.h"

namespace weir::fuzz {

// Snapshots of one instance, with the same states of every kind. The current one has value files,
// clears and half-merged files too. It is made anew by each process, so its hashes may differ.
enum class Format { kFirst, kCurrent };
query::Source& Sample(Format format = Format::kFirst);
const Part& SamplePart(Format format = Format::kFirst);

rewrite::Draft NewDraft(const std::string& root);

Result<std::string> Dump(query::Source& source);

// Does with the snapshot all that the tool and a host would. Any of it may fail.
void UseInEveryWay(const std::string& uri);

}  // namespace weir::fuzz
