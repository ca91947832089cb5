#pragma once

#include <vector>

#include "exec/step.h"

namespace feedmill {

/// The rows of all tables, of which there is at least one, under their aligned schemas (see
/// align_schemas()). A view, but for columns that alignment gives another layout.
Table concatenate_rows(const std::vector<Table>& tables, const Destination& destination);

/// As concatenate_rows(), but a column of `rows` that disagrees is converted to the table's
/// feature.
Table append_rows(const Table& table, const Table& rows, const Destination& destination);

}  // namespace feedmill
