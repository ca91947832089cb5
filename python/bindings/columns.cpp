#include <arrow/type.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "exec/label_operations.h"
#include "ops/column_views.h"

namespace feedmill::python {

void bind_columns(nb::module_& module) {
  const nb::call_guard<LongCall> long_call;
  module.def("select_columns", select_columns);
  module.def("remove_columns", remove_columns);
  module.def("rename_columns", rename_columns);
  module.def("flatten_structs", flatten_structs, long_call);
  module.def("join_columns", join_columns);

  // In both, `features` describes the one column that changes.
  module.def(
      "encode_labels",
      [](const Table& table, std::string_view features, const Table& values,
         const std::vector<Label>& labels, const Destination& destination) {
        return encode_labels(table, schema_from_features(features)->fields().at(0), values, labels,
                             destination);
      },
      long_call);
  module.def(
      "change_labels",
      [](const Table& table, std::string_view features,
         const std::vector<std::pair<std::string, Label>>& changes,
         const Destination& destination) {
        std::vector<Relabeling> classes;
        classes.reserve(changes.size());
        for (const auto& [name, label] : changes) classes.push_back({name, label});
        return change_labels(table, schema_from_features(features)->fields().at(0), classes,
                             destination);
      },
      long_call);
}

}  // namespace feedmill::python
