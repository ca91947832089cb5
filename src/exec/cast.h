#pragma once

#include "exec/step.h"
#include "table/features.h"

namespace feedmill {

/// The table with the features and the order of `schema`, which has the same column names. Only
/// columns whose stored values change are written; the others are shared.
Table cast_table(const Table& table, const SchemaPtr& schema, const Destination& destination);

}  // namespace feedmill
