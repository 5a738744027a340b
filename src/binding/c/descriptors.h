#pragma once

// A StateDescriptor, from the options that declare it and as the host is shown it.

#include "binding/c/boundary.h"
#include "weir/descriptor.h"

namespace weir::c_api {

Schema ReadSchema(weir_schema schema);
Result<TimeDomain> ReadDomain(std::int32_t domain);

Result<StateDescriptor> ReadDescriptor(const weir_state_options& options, StateKind kind);

// The results refer to the arguments.
Migration ReadMigration(const weir_state_options& options, Callback& callback);
weir_state_info InfoOf(const StateDescriptor& descriptor);

}  // namespace weir::c_api
