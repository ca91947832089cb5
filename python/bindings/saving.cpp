#include <arrow/array/array_primitive.h>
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
#include "table/columns.h"
#include "table/features.h"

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

ArrowBatches share_columns(const SchemaPtr& schema, const std::vector<ColumnPtr>& columns) {
  ArrowBatches shared{export_schema(*schema), {}};
  const int64_t rows = columns.empty() ? 0 : columns.front()->size();
  const Table table(schema, columns, {});
  for (int64_t first = 0; first < rows;) {
    int64_t count = rows - first;
    for (const ColumnPtr& column : columns) count = column->locate(first, count).count;
    shared.batches.push_back(retype(*table.slice(first, count), shared.schema));
    first += count;
  }
  return shared;
}

// A table as `datasets` holds one: Arrow batches, and perhaps the numbers of the rows that show.
std::pair<ArrowBatches, std::optional<ArrowBatches>> separate_indices(const Table& table) {
  const RowIndex* rows = nullptr;
  std::vector<ColumnPtr> bases;
  for (const ColumnPtr& column : table.columns()) {
    const auto* indexed = dynamic_cast<const IndexedColumn*>(column.get());
    if (indexed == nullptr || indexed->rows().is_contiguous()) break;
    if (rows != nullptr &&
        (*rows != indexed->rows() || bases[0]->size() != indexed->base()->size()))
      break;
    rows = &indexed->rows();
    bases.push_back(indexed->base());
  }
  if (rows == nullptr || bases.size() < table.columns().size()) {
    return {share_columns(table.schema(), table.columns()), std::nullopt};
  }
  std::shared_ptr<arrow::Buffer> numbers = rows->buffer();
  if (!numbers) {
    std::vector<int64_t> list(static_cast<size_t>(rows->size()));
    for (int64_t position = 0; position < rows->size(); ++position)
      list[position] = (*rows)[position];
    numbers = arrow::Buffer::FromVector(std::move(list));
  }
  const SchemaPtr schema = arrow::schema({arrow::field("indices", arrow::uint64())});
  const auto indices = std::make_shared<arrow::UInt64Array>(rows->size(), numbers);
  return {share_columns(table.schema(), bases),
          ArrowBatches{schema, {arrow::RecordBatch::Make(schema, rows->size(), {indices})}}};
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
  module.def("separate_indices", separate_indices, nb::call_guard<LongCall>());
  module.def("share_batches", share_batches);
  module.def("apply_indices", apply_indices, nb::call_guard<LongCall>());
}

}  // namespace feedmill::python
