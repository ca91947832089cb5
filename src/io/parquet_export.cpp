#include <arrow/array/array_base.h>
#include <arrow/chunked_array.h>
#include <arrow/io/memory.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/compression.h>
#include <parquet/arrow/writer.h>
#include <parquet/exception.h>
#include <parquet/metadata.h>
#include <parquet/statistics.h>

#include <map>

#include "base/arrow_status.h"
#include "base/fail.h"
#include "base/turns.h"
#include "io/exports.h"
#include "table/features.h"

// Arrow's writer encodes one row group at a time. To use all cores, each row group is written as a
// file of its own in memory; their pages are then joined, under one footer with moved offsets.

namespace feedmill {
namespace {

constexpr int64_t kGroupSize = 32 * kMiB;
constexpr std::string_view kMagic = "PAR1";

using Properties = std::shared_ptr<parquet::WriterProperties>;

Properties choose_properties(const ParquetStyle& style) {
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
  return builder.build();
}

struct SmallFile {
  std::shared_ptr<arrow::Buffer> bytes;
  std::shared_ptr<parquet::FileMetaData> footer;

  std::string_view pages() const {
    const auto all = static_cast<std::string_view>(*bytes);
    const size_t tail = sizeof(uint32_t) + kMagic.size();
    const size_t end = all.size() - tail - load<uint32_t>(&all[all.size() - tail]);
    return all.substr(kMagic.size(), end - kMagic.size());
  }
};

SmallFile encode(const Table& table, const SchemaPtr& schema, const Properties& properties,
                 int64_t first, int64_t count) {
  const auto memory = check(arrow::io::BufferOutputStream::Create(count > 0 ? kGroupSize : 0));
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
  return {check(memory->Finish()), writer->metadata()};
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
  const Properties properties = choose_properties(style);
  const SchemaPtr schema = export_schema(*table.schema());
  const std::vector<int64_t> starts = cut_into_groups(table, style.group_rows);
  const SmallFile empty = encode(table, schema, properties, 0, 0);
  const auto footer = parquet::FileMetaDataBuilder::Make(empty.footer->schema(), properties);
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
    const SmallFile file = encode(table, schema, properties, starts[group], count);
    turns.take(group, [&] {
      describe_moved(*file.footer->RowGroup(0), size - std::ssize(kMagic),
                     *footer->AppendRowGroup());
      append(file.pages());
    });
    job.advance(static_cast<uint64_t>(count));
  });

  const std::string tail = footer->Finish(empty.footer->key_value_metadata())->SerializeToString();
  const auto tail_size = static_cast<uint32_t>(tail.size());
  append(tail);
  append(bytes_of(std::span(&tail_size, 1)));
  append(kMagic);
  return size;
} catch (const parquet::ParquetException& error) {
  fail(ErrorKind::kInvalidArgument, "cannot write Parquet: {}", error.what());
}

}  // namespace feedmill
