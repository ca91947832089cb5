#include "table/features.h"

#include <arrow/type.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "arrow_interface.h"
#include "bindings.h"
#include "table/dtypes.h"
#include "table/json_text.h"

namespace feedmill::python {

void bind_features(nb::module_& module) {
  module.def("canonical_dtype",
             [](std::string_view dtype) { return *dtype_name(*parse_dtype(dtype)); });
  module.def("is_json", is_json);
  module.def("features_of_table",
             [](const Table& table) { return features_json(*table.schema()); });
  module.def("features_of_arrow_schema", [](nb::handle schema) {
    const FieldPtr record = import_field(schema);
    return features_json(
        *import_schema(arrow::Schema(record->type()->fields(), record->metadata())));
  });
  module.def("empty_arrow_stream", [](std::string_view features) {
    return export_batches({export_schema(*schema_from_features(features)), {}});
  });
}

}  // namespace feedmill::python
