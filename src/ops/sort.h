#pragma once

#include "ops/sort_keys.h"

namespace feedmill {

/// The rows in the given order, found on all cores. Equal rows keep their order.
RowIndex sorted_rows(const Table& table, const SortOrder& order);

}  // namespace feedmill
