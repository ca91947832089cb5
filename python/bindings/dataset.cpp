#include "feedmill/dataset.h"

#include <arrow/array/array_nested.h>
#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"

namespace feedmill::python {
namespace {

using Int32Array = nb::ndarray<nb::numpy, int32_t, nb::ndim<1>>;

// The buffer was made for this batch alone, so numpy may write to it.
Int32Array to_numpy(const std::shared_ptr<arrow::Buffer>& buffer) {
  using Owner = std::shared_ptr<arrow::Buffer>;
  const nb::capsule owner(new Owner(buffer),
                          [](void* held) noexcept { delete static_cast<Owner*>(held); });
  return {buffer->mutable_data(), {static_cast<size_t>(buffer->size()) / sizeof(int32_t)}, owner};
}

// Each column of lists as its flat values and the offsets of its rows.
nb::dict take(const Dataset& dataset, const std::vector<int64_t>& rows) {
  const std::shared_ptr<arrow::RecordBatch> batch = dataset.take(rows);
  nb::dict columns;
  for (int index = 0; index < batch->num_columns(); ++index) {
    const auto& lists = dynamic_cast<const arrow::ListArray&>(*batch->column(index));
    const auto& values = dynamic_cast<const arrow::Int32Array&>(*lists.values());
    columns[batch->column_name(index).c_str()] =
        nb::make_tuple(to_numpy(values.values()), to_numpy(lists.value_offsets()));
  }
  return columns;
}

}  // namespace

void bind_dataset(nb::module_& module) {
  nb::class_<Dataset>(module, "Dataset")
      .def_prop_ro("num_rows", &Dataset::num_rows)
      .def_prop_ro("column_names",
                   [](const Dataset& dataset) { return dataset.schema()->field_names(); })
      .def("take", take)
      .def("save_to_disk", &Dataset::save_to_disk, nb::call_guard<LongCall>());
}

}  // namespace feedmill::python
