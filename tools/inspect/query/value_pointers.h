#pragma once

#include "table/table.h"

namespace weir::query {

// Fails unless the table's value files are those that it was written with, and each row's pointer
// leads into one of them. It reads the rows only if there are such files, and no value.
Status CheckValuePointers(const Table& table);

}  // namespace weir::query
