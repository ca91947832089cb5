#include <arrow/array/data.h>
#include <arrow/buffer_builder.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/arrow_status.h"
#include "base/fail.h"
#include "io/formats.h"
#include "io/text_chunker.h"
#include "io/text_records.h"

namespace feedmill {
namespace {

class TextBatchReader final : public BatchReader, TextChunker {
 public:
  TextBatchReader(const DataFile& file, const TextOptions& options, arrow::MemoryPool* pool)
      : TextChunker(file, options.decoding), options_(options), pool_(pool) {}

  bool read(BatchChunk& chunk) override {
    identity = cut_chunk(chunk);
    return !identity;
  }

  BatchPtr parse(const BatchChunk& chunk, const SchemaPtr& schema) const override {
    const std::string_view text = checked_text(chunk);
    arrow::BufferBuilder bytes(pool_);
    arrow::TypedBufferBuilder<int32_t> offsets(pool_);
    check(bytes.Reserve(std::ssize(text) + 1));
    check(offsets.Append(0));
    for_each_row(text, [&](std::string_view row) {
      bytes.UnsafeAppend(row.data(), std::ssize(row));
      check(offsets.Append(static_cast<int32_t>(bytes.length())));
    });

    const int64_t rows = offsets.length() - 1;
    const FieldPtr field = arrow::field(schema ? schema->field(0)->name() : "text", arrow::utf8());
    const auto values = arrow::ArrayData::Make(
        field->type(), rows, {nullptr, check(offsets.Finish()), check(bytes.Finish())}, 0);
    return conform_rows(arrow::RecordBatch::Make(arrow::schema({field}), rows, {values}), schema,
                        [&](int64_t bad_row, std::string_view problem) {
                          for_each_row(text, [&](std::string_view row) {
                            if (bad_row-- > 0) return;
                            fail_at(chunk.position + static_cast<size_t>(row.data() - text.data()),
                                    problem);
                          });
                        });
  }

 private:
  size_t chunk_size(uint64_t position) const override { return batch_size_at(position); }

  std::optional<Cut> find_cut(std::string_view text, size_t earliest) override {
    const auto end = find_last_document_end(text, earliest, options_.sample_by);
    return end ? std::optional(Cut{*end}) : std::nullopt;
  }

  template <class Visit>
  void for_each_row(std::string_view text, const Visit& visit) const {
    const size_t kept = options_.keep_linebreaks && options_.sample_by == SampleBy::kLine ? 1 : 0;
    text = for_each_ended_document(text, options_.sample_by, [&](std::string_view row) {
      visit(std::string_view(row.data(), row.size() + kept));
    });
    if (!text.empty() || options_.sample_by == SampleBy::kDocument) visit(text);
  }

  const TextOptions& options_;
  arrow::MemoryPool* pool_;
};

class TextFormat final : public BatchFormat {
 public:
  TextFormat(TextOptions options, SchemaPtr features)
      : BatchFormat(std::move(features)), options_(std::move(options)) {}

  Recipe recipe() const override {
    return text_recipe("load text", 1, options_.decoding)
        .add("sample_by", std::to_string(static_cast<int>(options_.sample_by)))
        .add("keep_linebreaks", fmt::format("{}", options_.keep_linebreaks));
  }

  BatchReaders open(const DataFile& file, const BatchContext& context) const override {
    BatchReaders readers;
    readers.push_back(std::make_unique<TextBatchReader>(file, options_, context.pool));
    return readers;
  }

  SchemaPtr unify(std::span<const SchemaPtr> schemas) const override { return schemas.front(); }

 private:
  TextOptions options_;
};

}  // namespace

std::unique_ptr<BatchFormat> text_format(TextOptions options, SchemaPtr features) {
  if (features && features->num_fields() != 1) {
    fail(ErrorKind::kInvalidArgument, "a text file has one column, but the features have {}",
         features->num_fields());
  }
  return std::make_unique<TextFormat>(std::move(options), std::move(features));
}

}  // namespace feedmill
