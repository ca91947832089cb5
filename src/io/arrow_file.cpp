#include "io/arrow_file.h"

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/type_traits.h>
#include <arrow/util/bitmap_ops.h>
#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "base/arrow_status.h"
#include "base/fail.h"
#include "base/turns.h"
#include "base/utf8.h"
#include "io/arrow_streams.h"
#include "table/features.h"
#include "table/mapped_buffer.h"

namespace feedmill {
namespace {

constexpr std::string_view kFileMark = "ARROW1";
constexpr std::string_view kEndOfStream{"\xFF\xFF\xFF\xFF\0\0\0\0", 8};
// Up to this size files are known by their content. Larger ones are known by their status, so that
// opening them reads next to nothing; they cannot be written twice within a tick of the clock.
constexpr uint64_t kMaxHashedSize = 32 * kMiB;

template <class Offset>
bool offsets_ascend(const arrow::ArrayData& data) {
  if (data.length == 0) return true;
  const auto* offsets = data.GetValues<Offset>(1);
  int descents = 0;
  for (int64_t index = 0; index < data.length; ++index) {
    descents |= offsets[index] > offsets[index + 1];
  }
  return descents == 0;
}

// What Validate() leaves out and a reader relies on. ValidateFull() would also read all text.
void check_positions(const std::shared_ptr<arrow::ArrayData>& data) {
  const arrow::Type::type type = data->type->storage_id();
  bool sound = true;
  if (arrow::is_binary_like(type) || type == arrow::Type::LIST || type == arrow::Type::MAP) {
    sound = offsets_ascend<int32_t>(*data);
  } else if (arrow::is_large_binary_like(type) || type == arrow::Type::LARGE_LIST) {
    sound = offsets_ascend<int64_t>(*data);
  } else if (!arrow::is_primitive(type) && !arrow::is_fixed_size_binary(type) &&
             type != arrow::Type::STRUCT && type != arrow::Type::FIXED_SIZE_LIST) {
    check(arrow::MakeArray(data)->ValidateFull());
    return;
  }
  if (!sound) fail(ErrorKind::kBadData, "offsets are out of order");
  if (data->buffers[0] &&
      data->GetNullCount() +
              arrow::internal::CountSetBits(data->buffers[0]->data(), data->offset, data->length) !=
          data->length) {
    fail(ErrorKind::kBadData, "a count of nulls is wrong");
  }
  for (const auto& child : data->child_data) check_positions(child);
}

struct FileContent {
  SchemaPtr schema;
  arrow::RecordBatchVector batches;
  Digest identity;
};

FileContent parse(const std::shared_ptr<arrow::Buffer>& buffer) {
  const auto source = std::make_shared<arrow::io::BufferReader>(buffer);
  auto options = arrow::ipc::IpcReadOptions::Defaults();
  options.use_threads = false;
  options.ensure_alignment = arrow::ipc::Alignment::kDataTypeSpecificAlignment;
  FileContent content;
  const auto add = [&](std::shared_ptr<arrow::RecordBatch> batch) {
    check_cancelled();
    check(batch->Validate());
    for (const auto& column : batch->column_data()) check_positions(column);
    content.batches.push_back(std::move(batch));
  };
  const auto bytes = static_cast<std::string_view>(*buffer);
  if (bytes.starts_with(kFileMark)) {
    const auto reader = check(arrow::ipc::RecordBatchFileReader::Open(source, options));
    content.schema = reader->schema();
    for (int index = 0; index < reader->num_record_batches(); ++index) {
      add(check(reader->ReadRecordBatch(index)));
    }
    return content;
  }
  const auto reader = check(arrow::ipc::RecordBatchStreamReader::Open(source, options));
  content.schema = reader->schema();
  int64_t end = check(source->Tell());
  while (auto batch = check(reader->Next())) {
    add(std::move(batch));
    end = check(source->Tell());
  }
  if (end == buffer->size() || !bytes.ends_with(kEndOfStream)) {
    fail(ErrorKind::kBadData, "it is cut off");
  }
  return content;
}

FileContent open_file(const Path& path, bool in_memory, bool by_content) {
  const std::shared_ptr<MappedBuffer> mapped = MappedBuffer::open(path);
  FileContent content;
  try {
    content = parse(in_memory ? check(mapped->CopySlice(0, mapped->size())) : mapped);
    if (find_invalid_utf8(content.schema->ToString()))
      fail(ErrorKind::kBadData, "a column's name is not UTF-8");
  } catch (const Error& error) {
    fail(error.kind(), "{} is not a whole Arrow file: {}", path.string(), error.what());
  }
  // Not the device, whose number differs between the machines that share a file system.
  const FileStatus& status = mapped->status();
  content.identity = by_content ? hash_bytes(static_cast<std::string_view>(*mapped))
                                : Key("status")
                                      .number(static_cast<int64_t>(status.inode))
                                      .number(static_cast<int64_t>(status.size))
                                      .number(status.modified_ns)
                                      .number(status.changed_ns)
                                      .finish();
  return content;
}

// One file that is being written. Its units are gathered side by side and written in turn.
class StreamFile {
 public:
  explicit StreamFile(const ArrowOutput& output)
      : output_(output),
        schema_(export_schema(*output.rows.schema())),
        starts_(output.rows.cut_into_units()) {
    if (starts_.size() < 2) starts_ = {0, 0};
  }

  size_t units() const { return starts_.size() - 1; }
  std::unique_ptr<StagedFile> release() { return std::move(file_); }

  void write(size_t unit, Job& job) {
    const int64_t count = starts_[unit + 1] - starts_[unit];
    const auto batch =
        count > 0 ? retype(*output_.rows.slice(starts_[unit], count), schema_) : nullptr;
    turns_.take(unit, [&] {
      if (unit == 0) start();
      if (batch) check(writer_->WriteRecordBatch(*batch));
      if (unit + 1 < units()) return;
      check(writer_->Close());
      file_->finish();
    });
    job.advance(static_cast<uint64_t>(count));
  }

 private:
  void start() {
    auto options = arrow::ipc::IpcWriteOptions::Defaults();
    options.allow_64bit = true;
    file_ = std::make_unique<StagedFile>(output_.path);
    const auto stream = output_for_arrow([this](std::string_view bytes) { file_->append(bytes); });
    writer_ = check(arrow::ipc::MakeStreamWriter(stream, schema_, options));
  }

  const ArrowOutput& output_;
  SchemaPtr schema_;
  std::vector<int64_t> starts_;
  Turns turns_;
  std::unique_ptr<StagedFile> file_;
  std::shared_ptr<arrow::ipc::RecordBatchWriter> writer_;
};

}  // namespace

SchemaPtr declare_features(const SchemaPtr& stored, std::string_view features) {
  if (features.empty()) return stored;
  const SchemaPtr declared = schema_from_features(features);
  arrow::FieldVector fields = stored->fields();
  if (declared->num_fields() != stored->num_fields() ||
      !declared->CanReferenceFieldsByNames(stored->field_names()).ok()) {
    fail(ErrorKind::kBadData, "the features name the columns [{}], but the data has [{}]",
         fmt::join(declared->field_names(), ", "), fmt::join(stored->field_names(), ", "));
  }
  for (FieldPtr& field : fields) {
    const FieldPtr feature = declared->GetFieldByName(field->name());
    if (feature->type()->Equals(field->type())) field = feature;
  }
  return arrow::schema(std::move(fields));
}

Table open_arrow_files(const std::vector<Path>& paths, const OpenOptions& options,
                       std::string_view features, std::string_view label) {
  uint64_t size = 0;
  for (const Path& path : paths) {
    const std::optional<FileStatus> status = file_system().status(path);
    if (!status || status->kind != FileKind::kRegular) {
      fail(ErrorKind::kNotFound, "{}: no such file", path.string());
    }
    size += status->size;
  }
  std::vector<FileContent> files(paths.size());
  Job job("Opening", "files", paths.size());
  job.for_each(paths.size(), [&](size_t index) {
    files[index] = open_file(std::filesystem::absolute(paths[index]), options.in_memory,
                             size <= kMaxHashedSize);
    job.advance(1);
  });

  const SchemaPtr schema = files.empty()
                               ? schema_from_features(features.empty() ? "{}" : features)
                               : declare_features(import_schema(*files.front().schema), features);
  Key key("arrow files");
  key.text(label).text(features_json(*schema));
  arrow::RecordBatchVector batches;
  for (size_t index = 0; index < files.size(); ++index) {
    if (!files[index].schema->Equals(files.front().schema)) {
      fail(ErrorKind::kBadData, "{} and {} have different columns", paths.front().string(),
           paths[index].string());
    }
    key.digest(files[index].identity);
    const bool as_stored =
        std::ranges::equal(files[index].schema->fields(), schema->fields(),
                           [](const FieldPtr& stored, const FieldPtr& ours) {
                             return stored->Equals(ours, /*check_metadata=*/true);
                           });
    for (const auto& batch : files[index].batches)
      batches.push_back(as_stored ? batch : retype(*batch, schema));
  }
  return Table::from_batches(schema, batches,
                             {key.finish(), options.in_memory ? Path() : options.cache});
}

std::vector<std::unique_ptr<StagedFile>> stage_arrow_files(std::span<const ArrowOutput> outputs) {
  // As many files as there are threads are written at a time, since each has its own lock.
  std::vector<std::tuple<size_t, size_t, size_t>> tasks;
  std::vector<std::unique_ptr<StreamFile>> streams;
  const size_t threads = thread_count();
  int64_t rows = 0;
  for (size_t index = 0; index < outputs.size(); ++index) {
    streams.push_back(std::make_unique<StreamFile>(outputs[index]));
    rows += outputs[index].rows.num_rows();
    for (size_t unit = 0; unit < streams.back()->units(); ++unit) {
      tasks.emplace_back(index / threads, unit, index);
    }
  }
  std::ranges::sort(tasks);
  Job job("Saving", "rows", static_cast<uint64_t>(rows));
  job.for_each(tasks.size(), [&](size_t task) {
    const auto [group, unit, index] = tasks[task];
    streams[index]->write(unit, job);
  });
  std::vector<std::unique_ptr<StagedFile>> files;
  files.reserve(streams.size());
  for (const auto& stream : streams) files.push_back(stream->release());
  return files;
}

}  // namespace feedmill
