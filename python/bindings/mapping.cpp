#include <arrow/type.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "function_runner.h"
#include "lazy_row.h"

namespace feedmill::python {
namespace {

using Features = std::optional<std::string>;
using Parts = std::vector<std::pair<std::string, std::string>>;
using Units = std::vector<Unit>;

SchemaPtr declared_schema(const Features& features) {
  return features ? schema_from_features(*features) : nullptr;
}

// A generator has no input.
void make_step(FunctionStep* self, const std::optional<Table>& input, const std::string& operation,
               const Parts& options, const Parts& identity, const Destination& destination,
               const std::string& function_name) {
  Recipe recipe(operation, 1);
  for (const auto& [name, value] : options) recipe.add(name, value);
  for (const auto& [name, digest] : identity)
    recipe.add(name, hash_bytes(digest), name == "function" ? function_name : "");
  new (self) FunctionStep(input.value_or(Table(arrow::schema(arrow::FieldVector()), {}, {})),
                          std::move(recipe), destination);
}

// Each file's path, with what stands for its content.
using Files = std::vector<std::pair<nb::bytes, std::string>>;
constexpr std::string_view kFilePart = "file ";

void observe(FunctionStep& step, const Files& files) {
  std::vector<Recipe::Part> observed;
  for (const auto& [path, state] : files) {
    observed.push_back(
        {std::string(kFilePart).append(path.c_str(), path.size()), hash_bytes(state), state});
  }
  step.observe(std::move(observed));
}

std::optional<Units> find_result(const FunctionStep& step, const nb::callable& are_unchanged) {
  return step.find_result([&](const std::vector<Recipe::Part>& observed) {
    Files files;
    for (const Recipe::Part& part : observed) {
      const std::string_view path = std::string_view(part.name).substr(kFilePart.size());
      files.emplace_back(nb::bytes(path.data(), path.size()), part.shown);
    }
    return nb::cast<bool>(are_unchanged(files));
  });
}

}  // namespace

void bind_mapping(nb::module_& module) {
  using namespace nb::literals;
  bind_lazy_row(module);
  nb::class_<Unit>(module, "Unit")
      .def("__getstate__",
           [](const Unit& unit) {
             const std::string bytes = write_unit(unit);
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def("__setstate__", [](Unit* unit, const nb::bytes& bytes) {
        new (unit) Unit(read_unit({bytes.c_str(), bytes.size()}));
      });
  nb::class_<FunctionCall>(module, "FunctionCall")
      .def(nb::init<nb::object, int64_t, bool, nb::tuple, std::optional<std::vector<int>>,
                    std::optional<std::vector<int>>, nb::object, nb::object, nb::object>(),
           "function"_a, "batch_size"_a, "with_indices"_a, "more_arguments"_a,
           "input_columns"_a.none(), "dict_columns"_a.none(), "lazy_type"_a.none(),
           "read_formatted"_a.none(), "await_all"_a.none());
  nb::class_<MapOutput>(module, "MapOutput")
      .def(nb::init<std::vector<std::string>, bool, bool, bool, Features, nb::object>(),
           "removed_columns"_a, "updates_input"_a, "keeps_types"_a, "uneven_dicts_as_json"_a,
           "features"_a.none(), "to_dict"_a);
  nb::class_<RunHooks>(module, "RunHooks")
      .def(nb::init<nb::callable, nb::callable, nb::callable, nb::callable, nb::callable>());
  nb::class_<FunctionStep>(module, "FunctionStep")
      .def("__init__", make_step, "input"_a.none(), "operation"_a, "options"_a, "identity"_a,
           "destination"_a, "function_name"_a)
      .def("find_result", find_result)
      .def("observe", observe)
      .def("run_map", run_map)
      .def("run_filter", run_filter)
      .def("run_generator", run_generator)
      .def(
          "publish_columns",
          [](const FunctionStep& step, Units units, const MapOutput& output) {
            return step.publish_columns(std::move(units), declared_schema(output.features),
                                        output.uneven_dicts_as_json);
          },
          nb::call_guard<LongCall>())
      .def(
          "to_columns",
          [](const FunctionStep& step, const Units& units, const Features& features) {
            return step.to_columns(units, declared_schema(features));
          },
          "units"_a, "features"_a.none())
      .def("publish_rows", &FunctionStep::publish_rows)
      .def("to_rows",
           [](const FunctionStep& step, const Units& units) { return step.to_rows(units); });
}

}  // namespace feedmill::python
