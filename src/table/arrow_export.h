#pragma once

#include "table/features.h"
#include "table/table.h"

// A table's rows as record batches for other libraries. `schema` is export_schema() of the table's.
// Rows that are stored together are shared, and only those of a view are gathered.

namespace feedmill {

/// All the rows at once, gathered on all cores.
arrow::RecordBatchVector to_batches(const Table& table, const SchemaPtr& schema);

/// The rows as they are asked for, a few megabytes at a time.
std::shared_ptr<arrow::RecordBatchReader> stream_batches(Table table, SchemaPtr schema);

}  // namespace feedmill
