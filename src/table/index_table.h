#pragma once

#include <optional>

#include "table/table.h"

// A view as `datasets` holds one: all the rows, and a table with the numbers of those that show.

namespace feedmill {

struct IndexedRows {
  Table rows;
  std::optional<Table> indices;
};

/// The rows of `table` whose numbers are in the first column of `indices`.
Table apply_indices(const Table& table, const Table& indices);

/// The reverse, if all columns are one scattered choice of stored rows. Else `table` as it is.
IndexedRows separate_indices(const Table& table);

}  // namespace feedmill
