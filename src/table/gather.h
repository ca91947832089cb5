#pragma once

#include <span>

#include "table/column.h"

namespace feedmill {

/// The values of one or more runs as one array, which shares the buffers of a single run.
std::shared_ptr<arrow::Array> gather(const std::shared_ptr<arrow::DataType>& type,
                                     std::span<const Run> runs);

/// About how many bytes the run's values take, with their offsets. Takes constant time.
int64_t byte_size_of(const Run& run);

}  // namespace feedmill
