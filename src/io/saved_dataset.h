#pragma once

#include "base/file_system.h"
#include "table/table.h"

namespace feedmill {

/// Writes the folder layout of `datasets`' save_to_disk. See Dataset::save_to_disk().
void save_table(const Table& table, const Path& folder);

}  // namespace feedmill
