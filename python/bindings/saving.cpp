#include <arrow/record_batch.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "arrow_interface.h"
#include "base/fail.h"
#include "io/data_files.h"
#include "io/exports.h"
#include "io/saved_dataset.h"
#include "store/cache.h"
#include "table/arrow_export.h"
#include "table/index_table.h"

namespace feedmill::python {
namespace {

// `file` is a StagedFile or a Python file, and must outlive the sink.
ByteSink sink_for(nb::handle file) {
  if (nb::isinstance<StagedFile>(file)) {
    return
        [staged = nb::cast<StagedFile*>(file)](std::string_view bytes) { staged->append(bytes); };
  }
  return [file](std::string_view bytes) {
    const nb::gil_scoped_acquire acquire;
    while (!bytes.empty()) {  // A raw file may take only a part.
      const nb::object taken = file.attr("write")(nb::bytes(bytes.data(), bytes.size()));
      const size_t count = taken.is_none() ? bytes.size() : nb::cast<size_t>(taken);
      if (count == 0) fail(ErrorKind::kIo, "the file takes no more bytes");
      bytes.remove_prefix(std::min(count, bytes.size()));
    }
  };
}

template <class Style>
auto text_writer(int64_t (*write)(const Table&, const TextOutput&, const Style&)) {
  return [write](const Table& table, nb::handle file, const std::string& compression,
                 const Style& style) {
    const TextOutput output{sink_for(file), compression};
    const LongCall call;
    return write(table, output, style);
  };
}

void bind_exports(nb::module_& module) {
  nb::class_<StagedFile>(module, "StagedFile")
      .def("__init__",
           [](StagedFile* file, const Path& path) {
             file_system().create_folders(path.parent_path());
             new (file) StagedFile(path);
           })
      .def_prop_ro("size", &StagedFile::size)
      .def("append", [](StagedFile& file,
                        const nb::bytes& bytes) { file.append({bytes.c_str(), bytes.size()}); })
      .def("publish", &StagedFile::publish, nb::call_guard<nb::gil_scoped_release>());
  nb::class_<JsonStyle>(module, "JsonStyle").def(nb::init<bool, bool, int>());
  nb::class_<CsvStyle>(module, "CsvStyle")
      .def(nb::init<std::vector<std::string>, char, char, std::string, std::string>());
  nb::class_<ParquetStyle>(module, "ParquetStyle")
      .def(nb::init<std::optional<int64_t>, std::string, std::optional<int>>(),
           nb::arg("group_rows").none(), nb::arg("compression"),
           nb::arg("compression_level").none());
  module.def("write_json", text_writer(write_json));
  module.def("write_csv", text_writer(write_csv));
  module.def("write_text",
             [](const nb::bytes& text, nb::handle file, const std::string& compression) {
               return write_text({text.c_str(), text.size()}, {sink_for(file), compression});
             });
  module.def("write_parquet", [](const Table& table, nb::handle file, const ParquetStyle& style) {
    const ByteSink sink = sink_for(file);
    const LongCall call;
    return write_parquet(table, sink, style);
  });
}

void bind_folders(nb::module_& module) {
  const nb::call_guard<LongCall> long_call;
  nb::class_<SavedDataset>(module, "SavedDataset")
      .def(nb::init<Table, int64_t, JsonMembers, JsonMembers>())
      .def_prop_ro("table", [](const SavedDataset& saved) { return saved.table; })
      .def_ro("info", &SavedDataset::info)
      .def_ro("state", &SavedDataset::state);
  module.def("count_shards", count_shards, nb::arg("table"), nb::arg("max_size").none(),
             nb::arg("least"));
  module.def("save_dataset", save_dataset, long_call);
  module.def("save_splits", save_splits, long_call);
  module.def("holds_saved_dataset", holds_saved_dataset);
  module.def("holds_saved_splits", holds_saved_splits);
  module.def(
      "open_saved_dataset",
      [](const Path& folder, bool in_memory) {
        return open_saved_dataset(folder, {in_memory, Cache({}).folder()});
      },
      long_call);
  module.def(
      "open_saved_splits",
      [](const Path& folder, bool in_memory) {
        return open_saved_splits(folder, {in_memory, Cache({}).folder()});
      },
      long_call);
  module.def(
      "open_arrow_file",
      [](const Path& path, bool in_memory, const Path& cache, std::string_view features) {
        return open_arrow_files({path}, {in_memory, Cache(cache).folder()}, features);
      },
      long_call);
  module.def(
      "write_arrow_file",
      [](const Table& table, const Path& path) {
        const ArrowOutput output{table, std::filesystem::absolute(path)};
        file_system().create_folders(output.path.parent_path());
        stage_arrow_files({&output, 1}).front()->publish();
      },
      long_call);
  module.def("match_files", [](const Path& pattern, const Path& cache) {
    nb::list names;
    for (const DataFile& file : match_data_files(pattern, Cache(cache).contents())) {
      names.append(nb::steal(PyUnicode_DecodeFSDefault(file.path.c_str())));
    }
    return nb::typed<nb::list, nb::str>(names);
  });
}

std::pair<ArrowBatches, std::optional<ArrowBatches>> share_table(const Table& table) {
  const auto share = [](const Table& part) {
    const SchemaPtr schema = export_schema(*part.schema());
    return ArrowBatches{schema, to_batches(part, schema)};
  };
  const auto [rows, indices] = separate_indices(table);
  return {share(rows), indices ? std::optional(share(*indices)) : std::nullopt};
}

Table share_batches(nb::handle source, std::string_view features, bool cached) {
  ArrowBatches given = import_batches(source);
  const LongCall call;
  const SchemaPtr schema = declare_features(import_schema(*given.schema), features);
  for (auto& batch : given.batches) batch = retype(*batch, schema);
  const Table table = Table::in_memory(schema, given.batches);
  return {
      schema, table.columns(), {table.origin().fingerprint, cached ? Cache({}).folder() : Path()}};
}

}  // namespace

void bind_saving(nb::module_& module) {
  bind_exports(module);
  bind_folders(module);
  module.def("share_table", share_table, nb::call_guard<LongCall>());
  module.def("share_batches", share_batches);
  module.def("apply_indices", apply_indices, nb::call_guard<LongCall>());
}

}  // namespace feedmill::python
