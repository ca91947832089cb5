#include <arrow/array/array_base.h>
#include <arrow/chunked_array.h>
#include <arrow/compute/api_vector.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/compression.h>
#include <parquet/arrow/writer.h>
#include <parquet/exception.h>
#include <parquet/metadata.h>
#include <parquet/statistics.h>

#include <map>

#include "base/arrow_compute.h"
#include "base/fail.h"
#include "base/memory.h"
#include "base/pool.h"
#include "base/turns.h"
#include "io/arrow_streams.h"
#include "io/exports.h"
#include "table/features.h"

// Arrow's writer encodes one row group at a time. To use all cores, each row group is written as a
// file of its own in memory; their pages are then joined, under one footer with moved offsets.

namespace feedmill {
namespace {

constexpr int64_t kGroupSize = 16 * kMiB;
constexpr int64_t kSampleSize = kMiB;
constexpr std::string_view kMagic = "PAR1";

using Properties = std::shared_ptr<parquet::WriterProperties>;

// Whether a dictionary would only cost time and space, to judge by the first rows.
bool rarely_repeats(const Column& column, int64_t sample_rows) {
  const arrow::Type::type type = column.type()->id();
  if (!arrow::is_numeric(type) && !arrow::is_base_binary_like(type)) return false;
  const auto distinct = arrow::compute::Unique(column.slice(0, sample_rows), compute_context());
  return distinct.ok() && (*distinct)->length() > sample_rows * 9 / 10;
}

Properties choose_properties(const Table& table, const ParquetStyle& style) {
  const auto codec =
      arrow::util::Codec::GetCompressionType(style.compression == "none"  ? "uncompressed"
                                             : style.compression == "lz4" ? "lz4_raw"
                                                                          : style.compression);
  if (!codec.ok() || !parquet::IsCodecSupported(*codec)) {
    fail(ErrorKind::kInvalidArgument,
         "compression must be snappy, zstd, gzip, brotli, lz4 or none, not '{}'",
         style.compression);
  }
  parquet::WriterProperties::Builder builder;
  // A page index holds offsets too, and size statistics are of little use without one.
  builder.compression(*codec)->disable_write_page_index()->set_size_statistics_level(
      parquet::SizeStatisticsLevel::None);
  if (style.compression_level) builder.compression_level(*style.compression_level);
  if (table.num_rows() > 0) {
    const int64_t sample_rows = table.cut_into_units(kSampleSize)[1];
    for (size_t index = 0; const auto& field : table.schema()->fields()) {
      if (rarely_repeats(*table.columns()[index++], sample_rows))
        builder.disable_dictionary(field->name());
    }
  }
  return builder.build();
}

// The pages of a whole file: what lies between its first mark and its footer.
std::string_view pages_of(const TextBuffer& file) {
  const size_t tail = sizeof(uint32_t) + kMagic.size();
  return {file.begin() + kMagic.size(), file.end() - tail - load<uint32_t>(file.end() - tail)};
}

// Makes a file of the rows in `out`, and returns its footer.
std::shared_ptr<parquet::FileMetaData> encode(const Table& table, const SchemaPtr& schema,
                                              const Properties& properties, int64_t first,
                                              int64_t count, TextBuffer& out) {
  out.clear();
  const auto memory = output_for_arrow([&out](std::string_view bytes) { out.append(bytes); });
  const auto writer = check(parquet::arrow::FileWriter::Open(
      *schema, arrow::default_memory_pool(), memory, properties,
      parquet::ArrowWriterProperties::Builder().store_schema()->build()));
  if (count > 0) check(writer->NewRowGroup());
  for (int column = 0; count > 0 && column < schema->num_fields(); ++column) {
    check_cancelled();
    const SchemaPtr ours = arrow::schema({table.schema()->field(column)});
    const SchemaPtr theirs = arrow::schema({schema->field(column)});
    arrow::ArrayVector chunks = table.columns()[column]->slices(first, count);
    for (auto& chunk : chunks) {
      chunk = retype(*arrow::RecordBatch::Make(ours, chunk->length(), {chunk}), theirs)->column(0);
    }
    check(writer->WriteColumnChunk(std::make_shared<arrow::ChunkedArray>(std::move(chunks))));
  }
  check(writer->Close());
  return writer->metadata();
}

void describe_moved(const parquet::ColumnChunkMetaData& chunk, int64_t shift,
                    parquet::ColumnChunkMetaDataBuilder& builder) {
  std::map<parquet::Encoding::type, int32_t> dictionary_pages;
  std::map<parquet::Encoding::type, int32_t> data_pages;
  for (const auto& [type, encoding, count] : chunk.encoding_stats()) {
    (type == parquet::PageType::DICTIONARY_PAGE ? dictionary_pages : data_pages)[encoding] += count;
  }
  if (const auto statistics = chunk.encoded_statistics()) builder.SetStatistics(*statistics);
  const bool has_dictionary = chunk.has_dictionary_page();
  builder.Finish(chunk.num_values(), has_dictionary ? chunk.dictionary_page_offset() + shift : 0,
                 -1, chunk.data_page_offset() + shift, chunk.total_compressed_size(),
                 chunk.total_uncompressed_size(), has_dictionary,
                 has_dictionary && data_pages.contains(parquet::Encoding::PLAIN), dictionary_pages,
                 data_pages);
}

void describe_moved(const parquet::RowGroupMetaData& group, int64_t shift,
                    parquet::RowGroupMetaDataBuilder& builder) {
  for (int column = 0; column < group.num_columns(); ++column) {
    describe_moved(*group.ColumnChunk(column), shift, *builder.NextColumnChunk());
  }
  builder.set_num_rows(group.num_rows());
  builder.Finish(group.total_byte_size());
}

std::vector<int64_t> cut_into_groups(const Table& table, std::optional<int64_t> rows) {
  if (rows && *rows < 1) fail(ErrorKind::kInvalidArgument, "batch_size must be at least 1");
  if (table.num_rows() == 0) return {0};
  if (!rows) return table.cut_into_units(kGroupSize);
  std::vector<int64_t> starts{0};
  while (starts.back() < table.num_rows()) {
    starts.push_back(starts.back() + std::min(*rows, table.num_rows() - starts.back()));
  }
  return starts;
}

}  // namespace

int64_t write_parquet(const Table& table, const ByteSink& sink, const ParquetStyle& style) try {
  const Properties properties = choose_properties(table, style);
  const SchemaPtr schema = export_schema(*table.schema());
  const std::vector<int64_t> starts = cut_into_groups(table, style.group_rows);
  Pool<TextBuffer> buffers;
  const auto empty = encode(table, schema, properties, 0, 0, *buffers.borrow());
  const auto footer = parquet::FileMetaDataBuilder::Make(empty->schema(), properties);
  int64_t size = 0;
  const auto append = [&](std::string_view bytes) {
    sink(bytes);
    size += std::ssize(bytes);
  };

  append(kMagic);
  Turns turns;
  Job job("Exporting", "rows", static_cast<uint64_t>(table.num_rows()));
  job.for_each(starts.size() - 1, [&](size_t group) {
    const int64_t count = starts[group + 1] - starts[group];
    const auto file = buffers.borrow();
    file->make_room(kGroupSize);
    const auto own_footer = encode(table, schema, properties, starts[group], count, *file);
    turns.take(group, [&] {
      describe_moved(*own_footer->RowGroup(0), size - std::ssize(kMagic),
                     *footer->AppendRowGroup());
      append(pages_of(*file));
    });
    job.advance(static_cast<uint64_t>(count));
  });

  const std::string tail = footer->Finish(empty->key_value_metadata())->SerializeToString();
  const auto tail_size = static_cast<uint32_t>(tail.size());
  append(tail);
  append(bytes_of(std::span(&tail_size, 1)));
  append(kMagic);
  return size;
} catch (const parquet::ParquetException& error) {
  fail(ErrorKind::kInvalidArgument, "cannot write Parquet: {}", error.what());
}

}  // namespace feedmill
