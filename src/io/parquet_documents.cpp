#include <fmt/format.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include <array>

#include "base/fail.h"
#include "base/job.h"
#include "base/utf8.h"
#include "io/byte_source.h"
#include "io/document_reader.h"
#include "io/seekable_file.h"

namespace feedmill {
namespace {

constexpr int64_t kPartSize = 16 * kMiB;  // Row groups are read side by side in runs of this size.
constexpr uint32_t kNullMark = ~uint32_t{0};

// The text column of one file.
class ParquetColumn {
 public:
  ParquetColumn(const DataFile& file, const ReadContext& context) : file(file), context(context) {
    try {
      content_.emplace(file.path, context.scratch_folder);
    } catch (const DamagedSource& damage) {
      fail_damaged(damage.what());
    }
  }

  std::unique_ptr<parquet::ParquetFileReader> open() const {
    parquet::ReaderProperties properties;
    properties.enable_buffered_stream();
    properties.set_page_checksum_verification(true);
    return parquet::ParquetFileReader::Open(content_->open(), properties);
  }

  // A shard that has nothing but nulls in the column is often written with no type for it.
  bool is_skipped_whole(const parquet::SchemaDescriptor& schema) const {
    const int index = schema.group_node()->FieldIndex(context.options.column);
    return context.options.skip_null && index >= 0 &&
           schema.group_node()->field(index)->logical_type()->is_null();
  }

  int find_in(const parquet::SchemaDescriptor& schema) const {
    const std::string& name = context.options.column;
    const parquet::schema::GroupNode& fields = *schema.group_node();
    if (fields.FieldIndex(name) < 0) {
      std::vector<std::string> names(static_cast<size_t>(fields.field_count()));
      for (int index = 0; std::string& listed : names) listed = fields.field(index++)->name();
      fail(ErrorKind::kBadData, "{}: no column '{}' among [{}]; choose one with column= (--column)",
           file.path.string(), name, fmt::join(names, ", "));
    }
    const parquet::schema::Node& field = *fields.field(fields.FieldIndex(name));
    const int index = field.is_primitive() && !field.is_repeated() ? schema.ColumnIndex(field) : -1;
    if (index < 0 || schema.Column(index)->physical_type() != parquet::Type::BYTE_ARRAY) {
      fail(ErrorKind::kBadData, "{}: the column '{}' does not hold strings", file.path.string(),
           name);
    }
    return index;
  }

  [[noreturn]] void fail_damaged(std::string_view detail) const {
    file.check_unchanged();
    fail(ErrorKind::kBadData, "{}: the Parquet file is damaged or cut off ({})", file.path.string(),
         detail);
  }

  const DataFile& file;
  const ReadContext& context;

 private:
  std::optional<SeekableFile> content_;
};

// Reads a run of row groups. In a chunk, each text follows its uint32 size, or kNullMark stands
// alone; the chunk's position is its first row.
class RowGroupReader final : public DocumentReader {
 public:
  struct Run {
    int first_group = 0;
    int end_group = 0;
    int64_t first_row = 0;
    int64_t end_row = 0;
  };

  RowGroupReader(std::shared_ptr<const ParquetColumn> column, Run run, double bytes_per_row)
      : column_(std::move(column)),
        run_(run),
        next_group_(run.first_group),
        row_(run.first_row),
        bytes_per_row_(bytes_per_row) {}

  bool read(Chunk& chunk) override {
    chunk.bytes.clear();
    chunk.is_open = false;
    chunk.position = static_cast<uint64_t>(row_);
    const auto file_offset = [&] {
      return static_cast<uint64_t>(static_cast<double>(row_) * bytes_per_row_);
    };
    const uint64_t start = file_offset();
    try {
      if (!cursor_) cursor_ = std::make_unique<Cursor>(column_->open());
      const size_t size = chunk_size_at(start);
      while (row_ < run_.end_row && chunk.bytes.size() < size) append_row(chunk.bytes);
    } catch (const parquet::ParquetException& damage) {
      column_->fail_damaged(damage.what());
    }
    chunk.file_bytes = file_offset() - start;
    if (row_ == run_.end_row) cursor_.reset();
    return row_ < run_.end_row;
  }

  void parse(const Chunk& chunk, const Sink& sink) const override {
    const DocumentOptions& options = column_->context.options;
    uint64_t row = chunk.position;
    const auto fail_in_row = [&](std::string_view problem) {
      fail(ErrorKind::kBadData, "{}, row {}: the column '{}' {}", column_->file.path.string(), row,
           options.column, problem);
    };
    for (const char* at = chunk.bytes.begin(); at < chunk.bytes.end();) {
      ++row;
      const auto size = load<uint32_t>(at);
      at += sizeof size;
      if (size != kNullMark) {
        if (find_invalid_utf8({at, size})) fail_in_row("is not valid UTF-8");
        sink({at, size}, true);
        at += size;
      } else if (!options.skip_null) {
        fail_in_row("is null; pass over such rows with skip_null=True (--skip-null)");
      }
    }
  }

 private:
  static constexpr int64_t kBatchSize = 1024;

  // The values point into the current page, and last until the next batch is read.
  struct Cursor {
    explicit Cursor(std::unique_ptr<parquet::ParquetFileReader> file) : file(std::move(file)) {}

    std::unique_ptr<parquet::ParquetFileReader> file;
    std::shared_ptr<parquet::ByteArrayReader> pages;
    std::array<int16_t, kBatchSize> present{};
    std::array<parquet::ByteArray, kBatchSize> values;
    size_t rows = 0;
    size_t next_row = 0;
    size_t next_value = 0;
  };

  void read_batch(Cursor& cursor) {
    check_cancelled();
    while (!cursor.pages || !cursor.pages->HasNext()) {
      if (next_group_ == run_.end_group) column_->fail_damaged("rows are missing");
      const int index = column_->find_in(*cursor.file->metadata()->schema());
      cursor.pages = std::static_pointer_cast<parquet::ByteArrayReader>(
          cursor.file->RowGroup(next_group_++)->Column(index));
    }
    int64_t values = 0;
    cursor.present.fill(1);  // A required column has no levels.
    cursor.rows = static_cast<size_t>(cursor.pages->ReadBatch(
        kBatchSize, cursor.present.data(), nullptr, cursor.values.data(), &values));
    cursor.next_row = cursor.next_value = 0;
    if (cursor.rows == 0 ||
        std::count(cursor.present.data(), cursor.present.data() + cursor.rows, 1) != values) {
      column_->fail_damaged("values are missing");
    }
  }

  void append_row(TextBuffer& bytes) {
    Cursor& cursor = *cursor_;
    if (cursor.next_row == cursor.rows) read_batch(cursor);
    ++row_;
    if (cursor.present[cursor.next_row++] != 1) {
      bytes.append(bytes_of(std::span(&kNullMark, 1)));
      return;
    }
    const parquet::ByteArray& value = cursor.values[cursor.next_value++];
    bytes.append(bytes_of(std::span(&value.len, 1)));
    bytes.append(bytes_of(std::span(value.ptr, value.len)));
  }

  std::shared_ptr<const ParquetColumn> column_;
  Run run_;
  int next_group_;
  int64_t row_;
  double bytes_per_row_;
  std::unique_ptr<Cursor> cursor_;
};

// Hashes the file beside the readers of its rows, which see only one column of it.
class IdentityReader final : public DocumentReader {
 public:
  explicit IdentityReader(const DataFile& file) : file_(file) {}

  bool read(Chunk& chunk) override {
    chunk.bytes.clear();
    chunk.file_bytes = 0;
    identity = FileSource(file_.path).finish();
    return false;
  }
  void parse(const Chunk& /*chunk*/, const Sink& /*sink*/) const override {}

 private:
  const DataFile& file_;
};

}  // namespace

DocumentReaders open_parquet_documents(const DataFile& file, const ReadContext& context) {
  DocumentReaders readers;
  readers.push_back(std::make_unique<IdentityReader>(file));
  const auto column = std::make_shared<const ParquetColumn>(file, context);
  try {
    const std::shared_ptr<parquet::FileMetaData> metadata = column->open()->metadata();
    if (metadata->num_rows() == 0 || column->is_skipped_whole(*metadata->schema())) return readers;
    const int index = column->find_in(*metadata->schema());
    const double bytes_per_row =
        static_cast<double>(file.status.size) / static_cast<double>(metadata->num_rows());
    RowGroupReader::Run run;
    for (int64_t size = 0; run.end_group < metadata->num_row_groups();) {
      const auto group = metadata->RowGroup(run.end_group++);
      if (group->num_rows() < 0) column->fail_damaged("a row group has a negative size");
      run.end_row += group->num_rows();
      size += group->ColumnChunk(index)->total_uncompressed_size();
      if (size >= kPartSize || run.end_group == metadata->num_row_groups()) {
        readers.push_back(std::make_unique<RowGroupReader>(column, run, bytes_per_row));
        run = {run.end_group, run.end_group, run.end_row, run.end_row};
        size = 0;
      }
    }
    if (run.end_row != metadata->num_rows()) column->fail_damaged("its row counts disagree");
  } catch (const parquet::ParquetException& damage) {
    column->fail_damaged(damage.what());
  }
  return readers;
}

}  // namespace feedmill
