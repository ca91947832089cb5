#include "io/arrow_streams.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include "base/arrow_status.h"

namespace feedmill {
namespace {

class InputFile final : public arrow::io::RandomAccessFile {
 public:
  explicit InputFile(const Path& path) : file_(file_system().open(path)) {}

  arrow::Status Close() override { return {}; }
  bool closed() const override { return false; }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Result<int64_t> GetSize() override { return static_cast<int64_t>(file_->status().size); }

  arrow::Status Seek(int64_t position) override {
    position_ = position;
    return {};
  }

  arrow::Result<int64_t> Read(int64_t size, void* out) override {
    const auto count = static_cast<int64_t>(file_->read_at(
        static_cast<uint64_t>(position_), {static_cast<char*>(out), static_cast<size_t>(size)}));
    position_ += count;
    return count;
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t size) override {
    std::shared_ptr buffer = check(arrow::AllocateBuffer(size));
    return arrow::SliceBuffer(buffer, 0, check(Read(size, buffer->mutable_data())));
  }

 private:
  std::unique_ptr<ReadableFile> file_;
  int64_t position_ = 0;
};

class OutputFile final : public arrow::io::OutputStream {
 public:
  explicit OutputFile(ByteSink sink) : sink_(std::move(sink)) {}

  arrow::Status Close() override { return {}; }
  bool closed() const override { return false; }
  arrow::Result<int64_t> Tell() const override { return size_; }

  using OutputStream::Write;
  arrow::Status Write(const void* data, int64_t size) override {
    sink_({static_cast<const char*>(data), static_cast<size_t>(size)});
    size_ += size;
    return {};
  }

 private:
  ByteSink sink_;
  int64_t size_ = 0;
};

}  // namespace

std::shared_ptr<arrow::io::RandomAccessFile> open_for_arrow(const Path& path) {
  return std::make_shared<InputFile>(path);
}

std::shared_ptr<arrow::io::OutputStream> output_for_arrow(ByteSink sink) {
  return std::make_shared<OutputFile>(std::move(sink));
}

}  // namespace feedmill
