#include "io/saved_dataset.h"

#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>
#include <fmt/format.h>
#include <fnmatch.h>

#include "base/arrow_status.h"
#include "base/bytes.h"
#include "base/fail.h"
#include "base/job.h"
#include "io/arrow_streams.h"

namespace feedmill {
namespace {

constexpr int64_t kShardSize = 500'000'000;
constexpr int64_t kBatchRows = 1000;
constexpr int64_t kBatchSize = 16 * kMiB;
constexpr const char* kStateFile = "state.json";
constexpr const char* kShardPattern = "data-[0-9]*-of-[0-9]*.arrow";

std::string feature_json(const arrow::DataType& type) {
  if (type.id() == arrow::Type::LIST) {
    return fmt::format(R"({{"feature": {}, "_type": "List"}})",
                       feature_json(*type.field(0)->type()));
  }
  return fmt::format(R"({{"dtype": "{}", "_type": "Value"}})", type.ToString());
}

std::string features_json(const arrow::Schema& schema) {
  std::vector<std::string> features;
  for (const auto& field : schema.fields()) {
    features.push_back(fmt::format(R"("{}": {})", field->name(), feature_json(*field->type())));
  }
  return fmt::format("{{{}}}", fmt::join(features, ", "));
}

std::string info_json(const Table& table) {
  return fmt::format(
      R"({{"citation": "", "description": "", "features": {}, "homepage": "", "license": ""}})",
      features_json(*table.schema()));
}

std::string state_json(const Table& table, const std::vector<std::string>& shard_names) {
  return fmt::format(
      R"({{"_data_files": [{{"filename": "{}"}}], "_fingerprint": "{}", "_format_columns": null, )"
      R"("_format_kwargs": {{}}, "_format_type": null, "_output_all_columns": false, "_split": null}})",
      fmt::join(shard_names, R"("}, {"filename": ")"), table.origin().fingerprint.hex());
}

void write_shard(const Table& table, int64_t first, int64_t end, StagedFile& file, Job& job) {
  const std::string metadata =
      fmt::format(R"({{"info": {{"features": {}}}}})", features_json(*table.schema()));
  const auto writer = check(arrow::ipc::MakeStreamWriter(
      output_for_arrow(file),
      table.schema()->WithMetadata(arrow::key_value_metadata({"huggingface"}, {metadata}))));
  const int64_t row_size = table.byte_size() / std::max<int64_t>(table.num_rows(), 1) + 1;
  const int64_t batch_rows = std::clamp<int64_t>(kBatchSize / row_size, 1, kBatchRows);
  for (int64_t row = first; row < end; row += batch_rows) {
    check_cancelled();
    const int64_t count = std::min(batch_rows, end - row);
    check(writer->WriteRecordBatch(*table.slice(row, count)));
    job.advance(static_cast<uint64_t>(count));
  }
  check(writer->Close());
  file.finish();
}

void remove_matching(const Path& folder, const std::string& pattern) {
  for (const std::string& name : file_system().list(folder)) {
    if (fnmatch(pattern.c_str(), name.c_str(), 0) == 0) file_system().remove(folder / name);
  }
}

void refuse_foreign_state(const Path& folder) {
  if (file_system().status(folder / kStateFile) &&
      read_file(folder / kStateFile).find("\"_data_files\"") == std::string::npos) {
    fail(ErrorKind::kInvalidArgument, "{} is not a saved dataset's; save to another folder",
         (folder / kStateFile).string());
  }
}

}  // namespace

void save_table(const Table& table, const Path& folder) {
  FileSystem& files = file_system();
  refuse_foreign_state(folder);
  files.create_folders(folder);
  remove_matching(folder, fmt::format("{}.*{}", kShardPattern, StagedFile::kSuffix));

  const int64_t rows = table.num_rows();
  const int64_t count = std::min(table.byte_size() / kShardSize + 1, std::max<int64_t>(rows, 1));
  const auto first_row = [&](int64_t shard) {
    return rows / count * shard + std::min(shard, rows % count);
  };
  std::vector<std::string> names(static_cast<size_t>(count));
  std::vector<std::unique_ptr<StagedFile>> shards(names.size());
  Job job("Saving", "rows", static_cast<uint64_t>(rows));
  job.for_each(shards.size(), [&](size_t index) {
    const auto shard = static_cast<int64_t>(index);
    names[index] = fmt::format("data-{:05}-of-{:05}.arrow", shard, count);
    shards[index] = std::make_unique<StagedFile>(folder / names[index]);
    write_shard(table, first_row(shard), first_row(shard + 1), *shards[index], job);
  });

  // A folder opens only with its state file, which so goes first and comes back last.
  files.remove(folder / kStateFile);
  files.sync_folder(folder);
  remove_matching(folder, kShardPattern);
  for (const auto& shard : shards) shard->publish();
  write_file_atomically(folder / "dataset_info.json", info_json(table));
  write_file_atomically(folder / kStateFile, state_json(table, names));
}

}  // namespace feedmill
