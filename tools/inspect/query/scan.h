#pragma once

#include <string_view>

#include "tools/inspect/dump_entry.h"
#include "tools/inspect/query/query.h"
#include "tools/inspect/query/source.h"

namespace weir::query {

// Takes entries one after another. A list may be larger than memory, so its text comes in pieces,
// which are cut only before a comma between elements or before the last bracket.
class EntrySink {
 public:
  virtual ~EntrySink() = default;

  // The entry's value is the start of the text. The entry stays valid until End() returns.
  virtual Status Begin(const DumpEntry& entry) = 0;
  virtual Status Continue(std::string_view more_of_the_value) = 0;
  virtual Status End() = 0;

  // Something that whoever asked should know of the answer.
  virtual void Remark(const std::string& /*text*/) {}

  Status Add(const DumpEntry& whole) {
    WEIR_RETURN_IF_ERROR(Begin(whole));
    return End();
  }
};

// What the lines of a dump call the operator that `wanted` names. The errors list the candidates.
Result<std::string> ResolveOperator(const Source& source, const std::string& wanted);

// Hands over the live entries that the query asks for, by operator and instance, in an order that
// does not depend on pruning. States that lack one of its fields have none; it fails if all do.
// It also fails, after the last certain hit, if some entry could not be decoded far enough to
// judge.
Status Scan(Source& source, const Query& query, EntrySink& sink);

}  // namespace weir::query
