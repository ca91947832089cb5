#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

// The `dtype` of a Value feature: "int32", "timestamp[us, tz=UTC]", "decimal128(10, 2)" ...

namespace feedmill {

/// Fails with kInvalidArgument if it names no type.
std::shared_ptr<arrow::DataType> parse_dtype(std::string_view dtype);
/// Empty for a type that no Value has.
std::optional<std::string> dtype_name(const arrow::DataType& type);

}  // namespace feedmill
