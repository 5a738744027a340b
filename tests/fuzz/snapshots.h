#pragma once

// What the targets share that make snapshots of their input.

#include <string>
#include <vector>

#include "tools/inspect/query/source.h"
#include "tools/inspect/rewrite/draft.h"

namespace weir::fuzz {

// A stored snapshot of one instance, with state of every kind.
query::Source& Sample();
const Part& SamplePart();

rewrite::Draft NewDraft(const std::string& root);

Result<std::string> Dump(query::Source& source);

// Does with the snapshot all that the tool and a host would. Any of it may fail.
void UseInEveryWay(const std::string& uri);

}  // namespace weir::fuzz
