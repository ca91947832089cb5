#pragma once

#include <arrow/type_fwd.h>
#include <arrow/type_traits.h>

#include <memory>
#include <vector>

// Arrow has many layouts for one kind of value. These treat them alike, and know no features.

namespace feedmill {

using ArrayPtr = std::shared_ptr<arrow::Array>;
using TypePtr = std::shared_ptr<arrow::DataType>;

constexpr bool is_text(arrow::Type::type id) {
  return arrow::is_string(id) || id == arrow::Type::STRING_VIEW;
}
constexpr bool is_bytes(arrow::Type::type id) {
  return arrow::is_binary(id) || id == arrow::Type::BINARY_VIEW ||
         id == arrow::Type::FIXED_SIZE_BINARY;
}
/// A map counts as a list of structs.
constexpr bool is_any_list(arrow::Type::type id) {
  return arrow::is_list_like(id) || arrow::is_list_view(id);
}

/// The plain values behind a dictionary, run-end encoded or extension array. Null for any other.
ArrayPtr unwrap(const ArrayPtr& values);
/// The type of what unwrap() gives.
TypePtr unwrap(const arrow::DataType& type);

/// The same buffers under another type of the same layout.
std::shared_ptr<arrow::ArrayData> with_type(const arrow::ArrayData& data, const TypePtr& type);

/// The validity bitmap from the array's first value, or null if no value is null.
std::shared_ptr<arrow::Buffer> validity_of(const arrow::Array& values);

struct FlatLists {
  ArrayPtr items;
  std::vector<int64_t> starts;  ///< Of each list, then the end. A null list has no items.
};
FlatLists flatten_lists(const arrow::Array& lists);
/// The reverse, as lists of any type, which are null where `like` is.
ArrayPtr make_lists(const TypePtr& type, const FlatLists& lists, const arrow::Array& like);

/// Arrow's safe cast, for types that are not nested. An integer becomes a float only if that is the
/// same number.
ArrayPtr cast_values(const ArrayPtr& values, const TypePtr& type);
/// The position of the first integer that another type of number cannot hold, else the length.
int64_t find_misfit(const arrow::Array& integers, arrow::Type::type type);

}  // namespace feedmill
