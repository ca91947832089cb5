#include "table/numbers.h"

#include <arrow/type.h>
#include <arrow/util/float16.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace feedmill {
namespace {

using arrow::Type;
using arrow::util::Float16;

template <class T>
T load(const void* source) {
  T value;
  std::memcpy(&value, source, sizeof value);
  return value;
}

template <class T>
void store(T value, void* target) {
  std::memcpy(target, &value, sizeof value);
}

}  // namespace

const std::shared_ptr<arrow::DataType>& number_type(TypeId type) {
  if (type == Type::HALF_FLOAT) return arrow::float16();
  return *std::ranges::find(arrow::NumericTypes(), type, &arrow::DataType::id);
}

TypeId unify_numbers(TypeId first, TypeId second) {
  if (arrow::bit_width(first) < arrow::bit_width(second)) std::swap(first, second);
  const auto is_alike = [&](bool (*is)(TypeId)) { return is(first) && is(second); };
  if (is_alike(arrow::is_floating) || is_alike(arrow::is_signed_integer) ||
      is_alike(arrow::is_unsigned_integer)) {
    return first;
  }
  const int bits = arrow::bit_width(first);
  if (is_alike(arrow::is_integer)) {
    if (arrow::is_signed_integer(first) && arrow::bit_width(second) < bits) return first;
    if (bits == 64) return Type::UINT64;
    return bits == 8 ? Type::INT16 : bits == 16 ? Type::INT32 : Type::INT64;
  }
  if (arrow::is_floating(first) && arrow::bit_width(second) < bits) return first;
  return bits == 16 ? Type::FLOAT : Type::DOUBLE;
}

Number load_number(TypeId type, const void* source) {
  if (type == Type::DOUBLE) return load<double>(source);
  if (type == Type::FLOAT) return load<float>(source);
  if (type == Type::HALF_FLOAT) return Float16::FromBits(load<uint16_t>(source)).ToDouble();
  return visit_integer_type(type, [&]<class T>(T) { return static_cast<Number>(load<T>(source)); });
}

bool store_number(TypeId type, Number value, void* target) {
  if (arrow::is_integer(type)) {
    return visit_integer_type(type, [&]<class T>(T) {
      const bool fits = value >= std::numeric_limits<T>::min() &&
                        value <= std::numeric_limits<T>::max() && static_cast<T>(value) == value;
      if (fits) store(static_cast<T>(value), target);
      return fits;
    });
  }
  if (type == Type::DOUBLE) {
    store(static_cast<double>(value), target);
  } else if (type == Type::FLOAT) {
    store(static_cast<float>(value), target);
  } else {
    store(Float16::FromDouble(static_cast<double>(value)).bits(), target);
  }
  return load_number(type, target) == value || std::isnan(value);
}

}  // namespace feedmill
