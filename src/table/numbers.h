#pragma once

#include <arrow/type_fwd.h>
#include <arrow/type_traits.h>

#include <limits>

// Arrow's integers and floats, one value at a time.

namespace feedmill {

/// Holds any of them exactly.
using Number = long double;
static_assert(std::numeric_limits<Number>::digits >= 64);

using TypeId = arrow::Type::type;

/// Calls `visit` with a zero of the C++ type that stores an integer type.
template <class Visit>
auto visit_integer_type(TypeId type, const Visit& visit) {
  switch (type) {  // NOLINTBEGIN(bugprone-branch-clone): the types differ.
    case arrow::Type::INT8:
      return visit(int8_t{});
    case arrow::Type::INT16:
      return visit(int16_t{});
    case arrow::Type::INT32:
      return visit(int32_t{});
    case arrow::Type::UINT8:
      return visit(uint8_t{});
    case arrow::Type::UINT16:
      return visit(uint16_t{});
    case arrow::Type::UINT32:
      return visit(uint32_t{});
    case arrow::Type::UINT64:
      return visit(uint64_t{});
    default:
      return visit(int64_t{});
  }  // NOLINTEND(bugprone-branch-clone)
}

const std::shared_ptr<arrow::DataType>& number_type(TypeId type);

/// The narrowest type for the values of both. Where there is none, it is uint64 or float64, and
/// some 64-bit integers do not fit.
TypeId unify_numbers(TypeId first, TypeId second);

Number load_number(TypeId type, const void* source);
/// Returns whether the stored value is the same. An integer type is left alone if not.
bool store_number(TypeId type, Number value, void* target);

}  // namespace feedmill
