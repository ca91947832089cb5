#pragma once

#include <arrow/type_fwd.h>

#include "bindings.h"
#include "table/table.h"

// Passing Arrow data to and from Python libraries, by the PyCapsule interface and with no copy.
// Nothing here converts features: see import_schema() and export_schema().

namespace feedmill::python {

struct ArrowBatches {
  std::shared_ptr<arrow::Schema> schema;
  arrow::RecordBatchVector batches;
};

/// From an object with `__arrow_c_stream__` over records, such as a pyarrow or Polars table.
ArrowBatches import_batches(nb::handle source);
/// From an object with `__arrow_c_array__`, or `__arrow_c_stream__` over values of any type.
std::shared_ptr<arrow::ChunkedArray> import_values(nb::handle source);
/// From an object with `__arrow_c_schema__`.
std::shared_ptr<arrow::Field> import_field(nb::handle source);

/// A capsule for `__arrow_c_stream__` to return.
nb::object stream_capsule(std::shared_ptr<arrow::RecordBatchReader> reader);
/// A capsule for `__arrow_c_schema__` to return.
nb::object schema_capsule(const arrow::Field& field);
/// An object with `__arrow_c_stream__`, for `pyarrow.table()` and its like.
nb::object export_batches(ArrowBatches batches);

}  // namespace feedmill::python
