#include "feedmill/prepare.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "api/end_of_text.h"
#include "bindings.h"
#include "exec/token_tables.h"
#include "table/table.h"

namespace feedmill::python {

void bind_prepare(nb::module_& module) {
  nb::enum_<FileFormat>(module, "FileFormat")
      .value("text", FileFormat::kText)
      .value("json", FileFormat::kJson)
      .value("parquet", FileFormat::kParquet);
  nb::enum_<SampleBy>(module, "SampleBy")
      .value("document", SampleBy::kDocument)
      .value("line", SampleBy::kLine)
      .value("paragraph", SampleBy::kParagraph);
  nb::class_<TokenizersEos>(module, "TokenizersEos").def(nb::init<>());
  nb::class_<NoEos>(module, "NoEos").def(nb::init<>());
  nb::class_<DocumentOptions>(module, "DocumentOptions")
      .def(nb::init<std::optional<FileFormat>, std::string, bool, SampleBy, std::string>(),
           nb::arg("format").none(), nb::arg("column"), nb::arg("skip_null"), nb::arg("sample_by"),
           nb::arg("encoding"));
  nb::class_<PrepareOptions>(module, "PrepareOptions")
      .def(nb::init<DocumentOptions, Eos, bool, std::filesystem::path>(), nb::arg("documents"),
           nb::arg("eos"), nb::arg("drop_last"), nb::arg("cache_dir"));
  nb::class_<PrepareReport>(module, "PrepareReport")
      .def_ro("files", &PrepareReport::files)
      .def_ro("files_tokenized", &PrepareReport::files_tokenized)
      .def_ro("bytes_tokenized", &PrepareReport::bytes_tokenized)
      .def_ro("documents", &PrepareReport::documents)
      .def_ro("tokens", &PrepareReport::tokens)
      .def_ro("blocks", &PrepareReport::blocks)
      .def_ro("tokens_dropped", &PrepareReport::tokens_dropped)
      .def_ro("cache_dir", &PrepareReport::cache_dir);
  module.def(
      "prepare",
      [](const std::vector<std::filesystem::path>& files, const Tokenizer& tokenizer,
         int64_t block_size, const PrepareOptions& options) {
        Prepared prepared = prepare({files.begin(), files.end()}, tokenizer, block_size, options);
        return std::pair(prepared.blocks.table(), std::move(prepared.report));
      },
      nb::call_guard<LongCall>());
  module.def(
      "tokenize",
      [](const Table& table, std::string_view column, const Tokenizer& tokenizer, const Eos& eos,
         const Destination& destination) {
        return tokenize_column(table, column, tokenizer.pipeline(), choose_eos(eos, tokenizer),
                               destination);
      },
      nb::call_guard<LongCall>());
  module.def("pack", pack_column, nb::call_guard<LongCall>());
}

}  // namespace feedmill::python
