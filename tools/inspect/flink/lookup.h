#pragma once

// From what people call a checkpoint or an operator to the thing itself.

#include <string>
#include <string_view>

#include "tools/inspect/flink/metadata.h"
#include "weir/status.h"

namespace weir::flink {

// The URI of the folder that has `_metadata`, as ObjectStore::uri() spells it. Takes that folder,
// the file, or a job's folder, which means the highest chk-N in it that has the file. Fails with
// kNotFound if it is none of these.
Result<std::string> ResolveCheckpoint(std::string_view uri);

// By its uid, else its id, else its title. The errors list the candidates: kNotFound, or
// kInvalidArgument for a title that several have.
Result<const OperatorMetadata*> FindOperator(const Metadata& metadata,
                                             std::string_view uid_id_or_name);

// For messages: "'orders'", or "'0a44...' (Join[5])" where the title says more than the name.
std::string DescribeOperator(const OperatorMetadata& op);

}  // namespace weir::flink
