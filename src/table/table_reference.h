#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "table/table.h"

namespace feedmill {

/// Describes a table for another process with this version of feedmill. What is mapped from files
/// stays there and is only named; what is in memory is included.
std::string write_reference(const Table& table);

/// Fails if one of the files has gone or was replaced.
Table read_reference(std::string_view reference);

/// The files that a table is mapped from.
std::vector<Path> mapped_files(const Table& table);

}  // namespace feedmill
