#include <arrow/io/interfaces.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/util/byte_size.h>

#include "base/arrow_status.h"
#include "base/job.h"
#include "io/columnar_format.h"
#include "io/formats.h"
#include "io/seekable_file.h"

namespace feedmill {
namespace {

constexpr std::string_view kFileMagic = "ARROW1";
constexpr auto kSmallestBatch = static_cast<int64_t>(kMiB);  // Smaller ones are joined.

class ArrowReader final : public ColumnarReader {
 public:
  ArrowReader(const DataFile& file, const BatchContext& context)
      : ColumnarReader(file), file_(file), context_(context) {}

  bool read(BatchChunk& chunk) override {
    return naming_damage(file_, "Arrow", [&] {
      if (!content_) open();
      arrow::RecordBatchVector batches;
      bool has_more = true;
      int64_t size = 0;
      while (batches.empty() || (may_join_ && size < kSmallestBatch)) {
        check_cancelled();
        const BatchPtr batch = next();
        has_more = batch != nullptr;
        if (!has_more) break;
        check(batch->ValidateFull());
        size += arrow::util::TotalBufferSize(*batch);
        batches.push_back(retype(*batch, schema_));
      }
      if (batches.empty()) batches.push_back(check(arrow::RecordBatch::MakeEmpty(schema_)));
      chunk.decoded = batches.size() == 1
                          ? batches.front()
                          : check(arrow::ConcatenateRecordBatches(batches, context_.pool));
      chunk.position = std::exchange(row_, row_ + static_cast<uint64_t>(chunk.decoded->num_rows()));
      chunk.file_bytes =
          has_more ? std::min(static_cast<uint64_t>(size), bytes_left_) : bytes_left_;
      bytes_left_ -= chunk.file_bytes;
      if (!has_more) close();
      return has_more;
    });
  }

 private:
  void open() {
    content_.emplace(file_.path, context_.scratch_folder);
    const auto input = content_->open();
    auto options = arrow::ipc::IpcReadOptions::Defaults();
    options.memory_pool = context_.pool;
    options.use_threads = false;
    std::string magic(kFileMagic.size(), '\0');
    check(input->Read(std::ssize(magic), magic.data()));
    check(input->Seek(0));
    if (magic == kFileMagic) {
      indexed_ = check(arrow::ipc::RecordBatchFileReader::Open(input, options));
    } else {
      stream_ = check(arrow::ipc::RecordBatchStreamReader::Open(input, options));
    }
    schema_ = import_schema(indexed_ ? *indexed_->schema() : *stream_->schema());
    // Joined dictionaries could outgrow the type of their indices.
    may_join_ = arrow::ipc::DictionaryFieldMapper(*schema_).num_fields() == 0;
  }

  void close() {
    indexed_.reset();
    stream_.reset();
    content_.reset();
  }

  BatchPtr next() {
    if (stream_) return check(stream_->Next());
    return index_ < indexed_->num_record_batches() ? check(indexed_->ReadRecordBatch(index_++))
                                                   : nullptr;
  }

  const DataFile& file_;
  const BatchContext& context_;
  std::optional<SeekableFile> content_;
  std::shared_ptr<arrow::ipc::RecordBatchFileReader> indexed_;
  std::shared_ptr<arrow::RecordBatchReader> stream_;
  SchemaPtr schema_;
  bool may_join_ = false;
  int index_ = 0;
  uint64_t row_ = 0;
  uint64_t bytes_left_ = file_.status.size;
};

class ArrowFormat final : public ColumnarFormat {
 public:
  using ColumnarFormat::ColumnarFormat;

  Recipe recipe() const override { return {"load arrow", 1}; }

  BatchReaders open(const DataFile& file, const BatchContext& context) const override {
    BatchReaders readers;
    readers.push_back(std::make_unique<ArrowReader>(file, context));
    return readers;
  }
};

}  // namespace

std::unique_ptr<BatchFormat> arrow_format(SchemaPtr features) {
  return std::make_unique<ArrowFormat>(std::move(features));
}

}  // namespace feedmill
