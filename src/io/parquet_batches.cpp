#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/buffer.h>
#include <arrow/compute/api_vector.h>
#include <arrow/compute/expression.h>
#include <arrow/type_traits.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/metadata.h>
#include <parquet/size_statistics.h>

#include "base/arrow_compute.h"
#include "base/utf8.h"
#include "io/columnar_format.h"
#include "io/formats.h"
#include "io/seekable_file.h"

namespace feedmill {
namespace {

namespace compute = arrow::compute;

constexpr int64_t kPartSize = 8 * kMiB;  // Row groups are read side by side in runs of this size.
constexpr int64_t kBatchSize = 3 * kMiB;
constexpr int64_t kMostRows = 64 * kKiB;  // In a batch, since encoded sizes may say little.

void add_leaves(const parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const parquet::arrow::SchemaField& child : field.children) add_leaves(child, leaves);
}

// About the bytes of a column's values once they are decoded.
int64_t decoded_size(const parquet::ColumnChunkMetaData& column) {
  int64_t size = std::max(column.total_uncompressed_size(), 4 * column.num_values());
  if (const auto sizes = column.size_statistics()) {
    size = std::max(size, sizes->unencoded_byte_array_data_bytes.value_or(0));
  }
  return size;
}

// Checks all the strings of a decoded column at once, which is many times faster than Arrow's way.
bool is_sound_text(const arrow::ArrayData& column) {
  const auto holds_characters = [&](const auto* offsets) {
    const std::string_view text =
        std::string_view(*column.buffers[2]).substr(0, static_cast<size_t>(offsets[column.length]));
    return !find_invalid_utf8(text) &&
           std::none_of(offsets, offsets + column.length, [&](size_t start) {
             return start < text.size() && is_continuation(text[start]);
           });
  };
  if (!arrow::is_string(column.type->id()) || column.length == 0 || !column.buffers[2])
    return false;
  return column.type->id() == arrow::Type::STRING ? holds_characters(column.GetValues<int32_t>(1))
                                                  : holds_characters(column.GetValues<int64_t>(1));
}

// What the readers of one file share.
class ParquetFile {
 public:
  ParquetFile(const DataFile& file, const ParquetOptions& options, const BatchContext& context)
      : file(file),
        context(context),
        options_(options),
        content_(file.path, context.scratch_folder) {
    const auto reader = open(1);
    metadata = reader->parquet_reader()->metadata();
    SchemaPtr stored;
    check(reader->GetSchema(&stored));
    const SchemaPtr all = import_schema(*stored);

    std::optional<compute::Expression> filter;
    std::set<std::string> needed;
    if (!options.filter.empty()) {
      filter = check(compute::Deserialize(arrow::Buffer::FromString(options.filter)));
      for (const arrow::FieldRef& field : compute::FieldsInExpression(*filter)) {
        const arrow::FieldRef& column = field.IsNested() ? field.nested_refs()->front() : field;
        if (!column.IsName()) fail(ErrorKind::kUnsupported, "filters must name their columns");
        needed.insert(*column.name());
      }
    }
    const std::vector<std::string> shown = options.columns.value_or(all->field_names());
    needed.insert(shown.begin(), shown.end());
    for (const std::string& name : needed) {
      if (!all->GetAllFieldIndices(name).empty()) continue;
      fail(ErrorKind::kInvalidArgument, "{}: no column '{}' among [{}]", file.path.string(), name,
           fmt::join(all->field_names(), ", "));
    }

    arrow::FieldVector fields;
    for (size_t index = 0; const FieldPtr& field : all->fields()) {
      const parquet::arrow::SchemaField& place = reader->manifest().schema_fields[index++];
      if (!needed.contains(field->name())) continue;
      if (std::ranges::find(shown, field->name()) != shown.end())
        shown_.push_back(static_cast<int>(fields.size()));
      fields.push_back(field);
      add_leaves(place, leaves);
    }
    schema = arrow::schema(std::move(fields));
    if (filter) filter_ = check(filter->Bind(*schema, compute_context()));
  }

  std::unique_ptr<parquet::arrow::FileReader> open(int64_t batch_rows) const {
    parquet::ReaderProperties properties(context.pool);
    properties.enable_buffered_stream();
    properties.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties arrow_properties(false);
    arrow_properties.set_pre_buffer(false);
    arrow_properties.set_batch_size(batch_rows);
    arrow_properties.set_arrow_extensions_enabled(true);
    parquet::arrow::FileReaderBuilder builder;
    check(builder.Open(content_.open(), properties, metadata));
    return check(builder.memory_pool(context.pool)->properties(arrow_properties)->Build());
  }

  /// The rows and columns that are wanted of a batch with `schema`.
  BatchPtr select(const BatchPtr& batch) const {
    BatchPtr shown = check(batch->SelectColumns(shown_));
    if (!filter_ || batch->num_rows() == 0) return shown;
    arrow::Datum wanted = check(
        compute::ExecuteScalarExpression(*filter_, compute::ExecBatch(*batch), compute_context()));
    if (wanted.is_scalar())
      wanted = check(arrow::MakeArrayFromScalar(*wanted.scalar(), batch->num_rows()));
    return check(compute::Filter(shown, wanted, compute::FilterOptions::Defaults(),
                                 compute_context()))
        .record_batch();
  }

  const ParquetOptions& options() const { return options_; }

  const DataFile& file;
  const BatchContext& context;
  std::shared_ptr<parquet::FileMetaData> metadata;
  SchemaPtr schema;         ///< Of the columns that are read.
  std::vector<int> leaves;  ///< Their parts, as Parquet counts them.

 private:
  const ParquetOptions& options_;
  SeekableFile content_;
  std::vector<int> shown_;
  std::optional<compute::Expression> filter_;
};

// Calls `read`, and returns false if it met damage that is to be passed over.
template <class Read>
bool try_reading(const DataFile& file, const ParquetOptions& options, const BatchContext& context,
                 const Read& read) {
  try {
    naming_damage(file, "Parquet", read);
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kBadData || options.on_bad_files == OnBadInput::kError) throw;
    if (options.on_bad_files == OnBadInput::kWarn)
      context.warn(fmt::format("passed over {}", error.what()));
    return false;
  }
}

struct RowGroups {
  std::vector<int> numbers;
  int64_t first_row = 0;
  int64_t rows = 0;
  int64_t decoded_size = 0;
};

class RowGroupReader final : public ColumnarReader {
 public:
  RowGroupReader(std::shared_ptr<const ParquetFile> source, RowGroups groups)
      : ColumnarReader(source->file), source_(std::move(source)), groups_(std::move(groups)) {}

  bool read(BatchChunk& chunk) override {
    BatchPtr batch;
    const bool is_sound =
        rows_read_ < groups_.rows &&
        try_reading(source_->file, source_->options(), source_->context, [&] { batch = decode(); });
    if (!is_sound) batch = check(arrow::RecordBatch::MakeEmpty(source_->schema));
    chunk.decoded = source_->select(batch);
    chunk.position = static_cast<uint64_t>(groups_.first_row + rows_read_);
    chunk.file_bytes = static_cast<uint64_t>(
        static_cast<double>(source_->file.status.size) * static_cast<double>(batch->num_rows()) /
        static_cast<double>(std::max<int64_t>(source_->metadata->num_rows(), 1)));
    rows_read_ += batch->num_rows();
    if (is_sound && rows_read_ < groups_.rows) return true;
    batches_.reset();
    file_.reset();
    return false;
  }

 private:
  BatchPtr decode() {
    if (!batches_) {
      const int64_t count =
          std::max(divide_up(groups_.decoded_size, kBatchSize), divide_up(groups_.rows, kMostRows));
      file_ = source_->open(divide_up(groups_.rows, count));
      batches_ = check(file_->GetRecordBatchReader(groups_.numbers, source_->leaves));
    }
    const BatchPtr batch = check(batches_->Next());
    if (!batch) fail(ErrorKind::kBadData, "rows are missing");
    for (const auto& column : batch->columns()) {
      if (!is_sound_text(*column->data())) check(column->ValidateFull());
    }
    return retype(*batch, source_->schema);
  }

  const std::shared_ptr<const ParquetFile> source_;
  const RowGroups groups_;
  std::unique_ptr<parquet::arrow::FileReader> file_;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
  int64_t rows_read_ = 0;
};

class ParquetFormat final : public ColumnarFormat {
 public:
  ParquetFormat(ParquetOptions options, SchemaPtr features)
      : ColumnarFormat(std::move(features)), options_(std::move(options)) {}

  Recipe recipe() const override {
    Recipe recipe("load parquet", 1);
    if (options_.columns) recipe.add("columns", fmt::format("{}", *options_.columns));
    return recipe.add("filters", hash_bytes(options_.filter))
        .add("on_bad_files", std::to_string(static_cast<int>(options_.on_bad_files)));
  }

  BatchReaders open(const DataFile& file, const BatchContext& context) const override {
    BatchReaders readers;
    try_reading(file, options_, context, [&] { readers = open_row_groups(file, context); });
    return readers;
  }

 private:
  BatchReaders open_row_groups(const DataFile& file, const BatchContext& context) const {
    const auto source = std::make_shared<const ParquetFile>(file, options_, context);
    BatchReaders readers;
    RowGroups run;
    for (int number = 0; number < source->metadata->num_row_groups(); ++number) {
      const auto group = source->metadata->RowGroup(number);
      run.numbers.push_back(number);
      run.rows += group->num_rows();
      for (const int leaf : source->leaves)
        run.decoded_size += decoded_size(*group->ColumnChunk(leaf));
      if (run.decoded_size < kPartSize) continue;
      readers.push_back(std::make_unique<RowGroupReader>(source, run));
      run = {{}, run.first_row + run.rows};
    }
    if (run.rows > 0 || readers.empty())
      readers.push_back(std::make_unique<RowGroupReader>(source, run));
    return readers;
  }

  ParquetOptions options_;
};

}  // namespace

std::unique_ptr<BatchFormat> parquet_format(ParquetOptions options, SchemaPtr features) {
  return std::make_unique<ParquetFormat>(std::move(options), std::move(features));
}

}  // namespace feedmill
