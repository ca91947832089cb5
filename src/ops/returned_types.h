#pragma once

#include "table/features.h"

namespace feedmill {

struct TypedValues {
  FieldPtr field;
  std::shared_ptr<arrow::Array> values;
};

/// Python's integers, floats and lists have no declared width or meaning, so what a function
/// returns for a column gets that of the `original` column, where no value changes by it.
TypedValues settle_type(TypedValues returned, const FieldPtr& original);

}  // namespace feedmill
