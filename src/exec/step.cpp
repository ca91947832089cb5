#include "exec/step.h"

#include <arrow/io/interfaces.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/message.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

#include "base/arrow_buffer.h"
#include "base/fail.h"
#include "base/job.h"
#include "table/mapped_buffer.h"

// A stored batch is an Arrow IPC stream of its own.

namespace feedmill {
namespace {

using Mode = Destination::Mode;

// A batch's stream as a list of parts, of which only the small ones are copied.
class PartList final : public arrow::io::OutputStream {
 public:
  explicit PartList(const arrow::RecordBatch& batch) {
    auto options = arrow::ipc::IpcWriteOptions::Defaults();
    options.allow_64bit = true;
    check(check(arrow::ipc::MakeStreamWriter(this, batch.schema(), options))
              ->WriteRecordBatch(batch));
  }

  arrow::Status Close() override { return {}; }
  bool closed() const override { return false; }
  arrow::Result<int64_t> Tell() const override { return size_; }

  arrow::Status Write(const void* data, int64_t size) override {
    small_.append(static_cast<const char*>(data), static_cast<size_t>(size));
    size_ += size;
    return {};
  }

  arrow::Status Write(const std::shared_ptr<arrow::Buffer>& data) override {
    if (data->size() < kSmallPart) return Write(data->data(), data->size());
    end_small_part();
    buffers_.push_back(data);
    size_ += data->size();
    return {};
  }

  std::vector<std::string_view> finish() {
    end_small_part();
    std::vector<std::string_view> parts;
    for (const auto& buffer : buffers_) parts.emplace_back(*buffer);
    return parts;
  }

 private:
  static constexpr int64_t kSmallPart = 16 * kKiB;

  void end_small_part() {
    buffers_.push_back(arrow::Buffer::FromString(std::exchange(small_, {})));
  }

  arrow::BufferVector buffers_;
  std::string small_;
  int64_t size_ = 0;
};

// Most streams of a result start with the same schema, which is slower to parse than their batch.
class SchemaReuse {
 public:
  void learn(const std::shared_ptr<arrow::Buffer>& stream, std::shared_ptr<arrow::Schema> schema) {
    arrow::io::BufferReader reader(stream);
    check(arrow::ipc::ReadMessage(&reader));
    start_ = arrow::SliceBuffer(stream, 0, check(reader.Tell()));
    schema_ = std::move(schema);
  }

  // Null unless the stream is that schema and then a batch, with no dictionary between.
  std::shared_ptr<arrow::RecordBatch> read(const std::shared_ptr<arrow::Buffer>& stream) const {
    if (!start_ || !stream->Equals(*start_, start_->size())) return nullptr;
    arrow::io::BufferReader reader(arrow::SliceBuffer(stream, start_->size()));
    const auto message = arrow::ipc::ReadMessage(&reader).ValueOr(nullptr);
    if (!message || message->type() != arrow::ipc::MessageType::RECORD_BATCH) return nullptr;
    return arrow::ipc::ReadRecordBatch(*message, schema_, nullptr, options_).ValueOr(nullptr);
  }

 private:
  std::shared_ptr<arrow::Buffer> start_;
  std::shared_ptr<arrow::Schema> schema_;
  arrow::ipc::IpcReadOptions options_ = arrow::ipc::IpcReadOptions::Defaults();
};

std::vector<Unit> to_units(std::span<const Extent> extents) {
  std::vector<Unit> units;
  for (const Extent& extent : extents) units.push_back({extent});
  return units;
}

}  // namespace

std::string write_unit(const Unit& unit) {
  std::string bytes(bytes_of(std::span(&unit.extent, 1)));
  if (unit.held) {
    PartList stream(*unit.held);
    for (const std::string_view part : stream.finish()) bytes += part;
  } else if (unit.held_bytes) {
    bytes += std::string_view(*unit.held_bytes);
  }
  return bytes;
}

Unit read_unit(std::string_view bytes) {
  const std::string_view held = bytes.substr(sizeof(Extent));
  return {load<Extent>(bytes.data()), nullptr, held.empty() ? nullptr : copy_to_buffer(held)};
}

Step::Step(Destination destination, Digest scope)
    : destination_(std::move(destination)), scope_(scope) {
  if (destination_.mode == Mode::kMemory) return;
  cache_.emplace(destination_.cache);
  // Those who find the new result hold a lease on `scope`, which covers its relatives.
  if (destination_.mode == Mode::kRefresh) scope_ = draw_relative(scope);
  if (destination_.mode == Mode::kTemporary) scope_ = temporary_scope(*cache_);
  lease_.emplace(*cache_, scope_);
}

std::optional<std::vector<Unit>> Step::find_result(const Recipe& recipe,
                                                   const ObservationCheck& holds) const {
  if (destination_.mode != Mode::kReuse) return std::nullopt;
  const auto extents = cache_->find(recipe.key(), holds);
  return extents ? std::optional(to_units(*extents)) : std::nullopt;
}

std::optional<Unit> Step::find_unit(Digest key) const {
  const std::vector<Unit> units = find_units(key);
  return units.empty() ? std::nullopt : std::optional(units.front());
}

std::vector<Unit> Step::find_units(Digest key) const {
  if (destination_.mode != Mode::kReuse) return {};
  std::call_once(journal_opened_, [&] { journal_.emplace(*cache_, scope_); });
  std::vector<Unit> units;
  for (const auto extents : journal_->find_all(key)) {
    if (!extents.empty()) units.push_back({extents.front()});
  }
  return units;
}

Step::Writer::Writer(const Step& step) {
  if (step.cache_)
    journal_.emplace(*step.cache_, step.scope_, step.destination_.mode == Mode::kReuse);
}

Unit Step::Writer::put(Digest key, const std::shared_ptr<arrow::RecordBatch>& batch) {
  if (!journal_) return {{.count = batch->num_rows(), .checksum = hash_batch(*batch)}, batch};
  PartList stream(*batch);
  return {journal_->store(key, stream.finish(), batch->num_rows())};
}

Unit Step::Writer::put_bytes(Digest key, std::string_view bytes, int64_t count) {
  if (journal_) return {journal_->store(key, {&bytes, 1}, count)};
  return {{.count = count, .checksum = hash_bytes(bytes)}, nullptr, copy_to_buffer(bytes)};
}

void Step::Writer::seal() {
  if (journal_) journal_->seal();
}

std::shared_ptr<arrow::Buffer> Step::read_bytes(const Unit& unit) const {
  if (unit.held_bytes) return unit.held_bytes;
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<arrow::Buffer>& blob = blobs_[unit.extent.blob];
  if (!blob) blob = MappedBuffer::open(cache_->blob_path(unit.extent.blob));
  return check(arrow::SliceBufferSafe(blob, static_cast<int64_t>(unit.extent.offset),
                                      static_cast<int64_t>(unit.extent.size)));
}

std::shared_ptr<arrow::RecordBatch> Step::read(const Unit& unit) const {
  if (unit.held) return unit.held;
  arrow::io::BufferReader stream(read_bytes(unit));
  auto options = arrow::ipc::IpcReadOptions::Defaults();
  options.use_threads = false;
  const auto reader = arrow::ipc::RecordBatchStreamReader::Open(&stream, options);
  std::shared_ptr<arrow::RecordBatch> batch;
  if (!reader.ok() || !(*reader)->ReadNext(&batch).ok() || !batch) {
    fail(ErrorKind::kBadData, "the cache file {} is damaged; delete it and run again",
         cache_->blob_path(unit.extent.blob).string());
  }
  return batch;
}

arrow::RecordBatchVector Step::read(std::span<const Unit> units) const {
  arrow::RecordBatchVector batches;
  SchemaReuse reuse;
  for (const Unit& unit : units) {
    const auto bytes = unit.held ? nullptr : read_bytes(unit);
    batches.push_back(bytes ? reuse.read(bytes) : nullptr);
    if (batches.back()) continue;
    batches.back() = read(unit);
    if (bytes) reuse.learn(bytes, batches.back()->schema());
  }
  return batches;
}

std::vector<Unit> Step::publish(const Recipe& recipe, std::vector<Unit> units) const {
  if (destination_.mode == Mode::kMemory || destination_.mode == Mode::kTemporary) return units;
  std::vector<Extent> extents;
  extents.reserve(units.size());
  for (const Unit& unit : units) extents.push_back(unit.extent);
  return to_units(
      cache_->publish(Manifest::of(recipe, scope_, destination_.source, std::move(extents)),
                      destination_.mode == Mode::kRefresh));
}

Origin Step::origin(Digest fingerprint) const {
  return {fingerprint, cache_ ? cache_->folder() : Path(), destination_.source};
}

std::vector<Unit> run_units(const Step& step, const Recipe& recipe, std::string_view stage,
                            size_t count, Digest cut,
                            const std::function<StoreUnit()>& start_worker) {
  if (auto finished = step.find_result(recipe)) return std::move(*finished);
  const Digest result_key = recipe.key();
  std::vector<Unit> units(count);
  std::atomic<size_t> next = 0;
  Job job(stage, "batches", count);
  job.run(std::min(count, thread_count()), [&](size_t) {
    const StoreUnit store = start_worker();
    Step::Writer writer(step);
    try {
      for (size_t index = next++; index < count; index = next++) {
        check_cancelled();
        const Digest key =
            Key("unit").digest(result_key).digest(cut).number(static_cast<int64_t>(index)).finish();
        const std::optional<Unit> finished = step.find_unit(key);
        units[index] = finished ? *finished : store(index, key, writer);
        job.advance(1);
      }
    } catch (...) {
      writer.seal();
      throw;
    }
    writer.seal();
  });
  return step.publish(recipe, std::move(units));
}

Table build_table(const Recipe& recipe, const Destination& destination, std::string_view stage,
                  const std::shared_ptr<arrow::Schema>& schema, size_t units, const MakeBatch& make,
                  Digest cut) {
  const Step step(destination, recipe.key());
  const auto store = [&](size_t index, Digest key, Step::Writer& writer) {
    return writer.put(key, make(index));
  };
  cut = Key("cut").digest(cut).number(static_cast<int64_t>(units)).finish();
  const std::vector<Unit> result =
      run_units(step, recipe, stage, units, cut, [&] { return StoreUnit(store); });
  return Table::from_batches(schema, step.read(result), step.origin(recipe.key()));
}

Table transform_table(const Table& input, Recipe recipe, const Destination& destination,
                      std::string_view stage, const std::shared_ptr<arrow::Schema>& schema,
                      const TransformBatch& transform) {
  recipe.add("input", input.origin().fingerprint);
  const Step step(destination, recipe.key());
  if (const auto finished = step.find_result(recipe)) {  // Spares cutting the input.
    return Table::from_batches(schema, step.read(*finished), step.origin(recipe.key()));
  }
  const std::vector<int64_t> starts = input.cut_into_units();
  const auto make = [&](size_t unit) {
    return transform(input.slice(starts[unit], starts[unit + 1] - starts[unit]));
  };
  return build_table(recipe, destination, stage, schema, starts.size() - 1, make,
                     hash_bytes(bytes_of(starts)));
}

}  // namespace feedmill
