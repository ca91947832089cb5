#pragma once

#include <string>
#include <vector>

#include "exec/step.h"
#include "ops/sort_keys.h"
#include "table/features.h"

// Operations on rows whose results are worth keeping.

namespace feedmill {

/// The rows in sorted order; see sorted_rows().
RowIndex sort_order(const Table& table, const SortOrder& order, const Destination& destination);

/// A view of the rows that equal no earlier row in the given columns.
Table drop_duplicates(const Table& table, const std::vector<std::string>& columns,
                      const Destination& destination);

/// A copy of the rows, stored in their order, under a schema with the same column names.
Table materialize(const Table& table, const SchemaPtr& schema, const Destination& destination);

/// A row of lists for each of groups_of_size().
Table batch_by_size(const Table& table, int64_t size, bool drop_short, int64_t shards,
                    const Destination& destination);
/// A row of lists for each run of rows that are equal in the given columns.
Table batch_by_columns(const Table& table, const std::vector<std::string>& columns,
                       const Destination& destination);

/// Rows as the table that `datasets` keeps in a file of indices, and back.
Table table_of_rows(const RowIndex& rows);
RowIndex rows_of_table(const Table& table);

}  // namespace feedmill
