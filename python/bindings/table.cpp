#include "table/table.h"

#include <arrow/type.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "exec/step.h"
#include "table/table_reference.h"

namespace feedmill::python {
namespace {

// pathlib is slow to import, and takes the empty path of the default cache for the current folder.
nb::str to_str(const Path& path) {
  return nb::steal<nb::str>(PyUnicode_DecodeFSDefault(path.c_str()));
}

}  // namespace

void bind_table(nb::module_& module) {
  nb::class_<Table>(module, "Table")
      .def_prop_ro("num_rows", &Table::num_rows)
      .def_prop_ro("byte_size", &Table::byte_size)
      .def_prop_ro("column_names", [](const Table& table) { return table.schema()->field_names(); })
      .def_prop_ro("fingerprint",
                   [](const Table& table) { return table.origin().fingerprint.hex(); })
      .def_prop_ro("cache_dir",
                   [](const Table& table) {
                     const Path& cache = table.origin().cache;
                     return cache.empty() ? std::nullopt : std::optional(to_str(cache));
                   })
      .def_prop_ro("files", mapped_files)
      .def("column_index", &Table::column_index)
      .def("select_columns", &Table::select_columns)
      .def("with_name",
           [](const Table& table, std::string_view name) {
             return Table(table.schema(), table.columns(),
                          table.origin().then(Key("name").text(name)));
           })
      .def("without_nulls",
           [](const Table& table) {
             arrow::FieldVector fields;
             for (const auto& field : table.schema()->fields())
               fields.push_back(field->WithNullable(false));
             return Table(arrow::schema(fields), table.columns(),
                          table.origin().then(Key("not nullable")));
           })
      .def("__getstate__",
           [](const Table& table) {
             const std::string reference = write_reference(table);
             return nb::bytes(reference.data(), reference.size());
           })
      .def("__setstate__", [](Table* table, const nb::bytes& reference) {
        new (table) Table(read_reference({reference.c_str(), reference.size()}));
      });

  nb::enum_<Destination::Mode>(module, "Mode")
      .value("memory", Destination::Mode::kMemory)
      .value("reuse", Destination::Mode::kReuse)
      .value("refresh", Destination::Mode::kRefresh)
      .value("temporary", Destination::Mode::kTemporary);
  nb::class_<Destination>(module, "Destination")
      .def(nb::init<Destination::Mode, Path>())
      .def("made_from",
           [](Destination destination, const Table& table) {
             destination.source = table.origin().source();
             return destination;
           })
      .def_ro("mode", &Destination::mode)
      .def_prop_ro("cache_dir",
                   [](const Destination& destination) { return to_str(destination.cache); });
}

}  // namespace feedmill::python
