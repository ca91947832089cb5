#pragma once

#include <vector>

#include "table/table.h"

// Finding equal rows, on all cores. See row_keys.h for what is equal.

namespace feedmill {

/// The rows that equal no earlier row, in order.
RowIndex first_occurrences(const Table& table);

/// A table of one column, with each of its values once, in order of first appearance. As in
/// `datasets`, that is the stored order if the rows were only reordered since.
Table unique_values(const Table& table, std::string_view column);

/// Where each run of equal rows starts, then the end.
std::vector<int64_t> starts_of_equal_runs(const Table& table);

}  // namespace feedmill
