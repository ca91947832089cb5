#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "arrow_interface.h"
#include "bindings.h"
#include "row_key.h"
#include "row_reader.h"
#include "table/arrow_export.h"

namespace feedmill::python {
namespace {

/// Reads a table as Arrow data, under the schema that `datasets` would give it.
struct ArrowReader {
  explicit ArrowReader(const Table& table) : table(table), schema(export_schema(*table.schema())) {}

  nb::object read(const RowKey& key) const {
    arrow::RecordBatchVector batches;
    {
      const LongCall call;
      batches = to_batches(table.select_rows(key.rows), schema);
    }
    return export_batches({schema, std::move(batches)});
  }

  Table table;
  SchemaPtr schema;
};

bool holds_json(const FieldPtr& field) {
  return feature_kind(*field) == "Json" || std::ranges::any_of(field->type()->fields(), holds_json);
}

}  // namespace

void bind_reading(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<RowKey>(module, "RowKey")
      .def(
          "__init__",
          [](RowKey* self, nb::handle key, int64_t size) {
            new (self) RowKey(RowKey::parse(key, size));
          },
          "key"_a.none(), "size"_a)
      .def_ro("is_single", &RowKey::is_single);

  nb::class_<RowReader>(module, "RowReader")
      .def(nb::init<const Table&, const std::vector<int>&, const std::vector<int>&, nb::handle>(),
           "table"_a, "formatted"_a, "plain"_a, "arrays"_a.none())
      .def("read", &RowReader::read, "key"_a.none())
      .def("batch", &RowReader::batch, "key"_a.none())
      .def("rows", &RowReader::rows, "key"_a.none())
      .def("values", &RowReader::values, "key"_a.none());

  nb::class_<ArrowReader>(module, "ArrowReader")
      .def(nb::init<const Table&>())
      .def("read", &ArrowReader::read)
      .def("stream", [](const ArrowReader& reader) {
        return stream_capsule(stream_batches(reader.table, reader.schema));
      });

  module.def("column_kind", [](const Table& table, int position) {
    const FieldPtr& field = table.schema()->fields().at(position);
    return holds_json(field) ? "Json" : feature_kind(*field);
  });
}

}  // namespace feedmill::python
