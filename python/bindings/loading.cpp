#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/set.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "exec/load_files.h"
#include "io/formats.h"

namespace feedmill::python {
namespace {

using Features = std::optional<std::string_view>;  // As JSON.

SchemaPtr schema_of(const Features& features) {
  return features ? schema_from_features(*features) : nullptr;
}

void bind_csv_options(nb::module_& module) {
  nb::class_<CsvDialect>(module, "CsvDialect")
      .def_rw("delimiter", &CsvDialect::delimiter)
      .def_rw("splits_at_blanks", &CsvDialect::splits_at_blanks)
      .def_rw("quotechar", &CsvDialect::quotechar)
      .def_rw("escapechar", &CsvDialect::escapechar)
      .def_rw("comment", &CsvDialect::comment)
      .def_rw("lineterminator", &CsvDialect::lineterminator)
      .def_rw("doublequote", &CsvDialect::doublequote)
      .def_rw("skipinitialspace", &CsvDialect::skipinitialspace);
  nb::class_<CsvSpelling>(module, "CsvSpelling")
      .def_rw("na_values", &CsvSpelling::na_values)
      .def_rw("column_na_values", &CsvSpelling::column_na_values)
      .def_rw("keep_default_na", &CsvSpelling::keep_default_na)
      .def_rw("true_values", &CsvSpelling::true_values)
      .def_rw("false_values", &CsvSpelling::false_values)
      .def_rw("decimal", &CsvSpelling::decimal)
      .def_rw("thousands", &CsvSpelling::thousands);
  nb::class_<CsvOptions>(module, "CsvOptions")
      .def(nb::init<>())
      .def_rw("decoding", &CsvOptions::decoding)
      .def_rw("dialect", &CsvOptions::dialect)
      .def_rw("spelling", &CsvOptions::spelling)
      .def_rw("header", &CsvOptions::header)
      .def_rw("header_is_assumed", &CsvOptions::header_is_assumed)
      .def_rw("names", &CsvOptions::names)
      .def_rw("used_names", &CsvOptions::used_names)
      .def_rw("used_positions", &CsvOptions::used_positions)
      .def_rw("skip_first", &CsvOptions::skip_first)
      .def_rw("skiprows", &CsvOptions::skiprows)
      .def_rw("nrows", &CsvOptions::nrows)
      .def_rw("skip_blank_lines", &CsvOptions::skip_blank_lines)
      .def_rw("on_bad_lines", &CsvOptions::on_bad_lines);
}

}  // namespace

void bind_loading(nb::module_& module) {
  nb::enum_<BadBytes>(module, "BadBytes")
      .value("strict", BadBytes::kStrict)
      .value("ignore", BadBytes::kIgnore)
      .value("replace", BadBytes::kReplace);
  nb::enum_<OnBadInput>(module, "OnBadInput")
      .value("error", OnBadInput::kError)
      .value("warn", OnBadInput::kWarn)
      .value("skip", OnBadInput::kSkip);
  nb::class_<Decoding>(module, "Decoding").def(nb::init<std::string, BadBytes>());
  bind_csv_options(module);

  nb::class_<BatchFormat>(module, "BatchFormat")
      .def_static("text",
                  [](Decoding decoding, SampleBy sample_by, bool keep_linebreaks,
                     const Features& features) {
                    return text_format({std::move(decoding), sample_by, keep_linebreaks},
                                       schema_of(features));
                  })
      .def_static("csv",
                  [](const CsvOptions& options, const Features& features) {
                    return csv_format(options, schema_of(features));
                  })
      .def_static("json",
                  [](Decoding decoding, std::optional<std::string> field, bool allows_mixed_types,
                     const Features& features) {
                    return json_format({std::move(decoding), std::move(field), allows_mixed_types},
                                       schema_of(features));
                  })
      .def_static("parquet",
                  [](std::optional<std::vector<std::string>> columns, const nb::bytes& filter,
                     OnBadInput on_bad_files, const Features& features) {
                    return parquet_format(
                        {std::move(columns), {filter.c_str(), filter.size()}, on_bad_files},
                        schema_of(features));
                  })
      .def_static("arrow",
                  [](const Features& features) { return arrow_format(schema_of(features)); });
  module.def(
      "load_files",
      [](const BatchFormat& format, const std::vector<std::vector<Path>>& splits,
         const Destination& destination) {
        LoadedFiles loaded = load_files(format, splits, destination);
        return std::pair(std::move(loaded.tables), std::move(loaded.warnings));
      },
      nb::call_guard<LongCall>());
}

}  // namespace feedmill::python
