#include "io/saved_dataset.h"

#include <arrow/type.h>
#include <fmt/format.h>
#include <fnmatch.h>
#include <simdjson.h>

#include <algorithm>

#include "base/fail.h"
#include "base/replacement.h"
#include "io/data_files.h"
#include "io/value_text.h"
#include "table/features.h"

namespace feedmill {
namespace {

constexpr int64_t kShardSize = 500'000'000;
constexpr const char* kStateFile = "state.json";
constexpr const char* kInfoFile = "dataset_info.json";
constexpr const char* kSplitsFile = "dataset_dict.json";
constexpr const char* kShardPattern = "data-[0-9]*-of-[0-9]*.arrow";

bool matches(const std::string& name, const std::string& pattern) {
  return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

std::string to_json(const JsonMembers& members) {
  std::vector<std::string> lines;
  for (const auto& [name, value] : members) {
    lines.push_back(fmt::format("  {}: {}", json_string(name), value));
  }
  return fmt::format("{{\n{}\n}}\n", fmt::join(lines, ",\n"));
}

// `use` is given the parsed file. What it cannot find there is reported as damage.
template <class Use>
void parse_json_file(const Path& path, const Use& use) {
  try {
    simdjson::dom::parser parser;
    const std::string text = read_file(path);
    use(parser.parse(text).value());
  } catch (const simdjson::simdjson_error& error) {
    fail(ErrorKind::kBadData, "{} is damaged: {}", path.string(), error.what());
  }
}

JsonMembers members_of(simdjson::dom::object object) {
  JsonMembers members;
  for (const auto [name, value] : object) members.emplace(name, simdjson::minify(value));
  return members;
}

Path path_inside(const Path& folder, const Path& name) {
  const auto leaves = [](const Path& part) { return part == ".." || part == "."; };
  if (name.empty() || name.is_absolute() || std::ranges::any_of(name, leaves)) {
    fail(ErrorKind::kInvalidArgument, "'{}' does not name something inside {}", name.string(),
         folder.string());
  }
  return folder / name;
}

// One call of save_dataset() or save_splits().
class Save {
 public:
  explicit Save(const Path& folder) : lock_(folder) {}

  // Plans to take away the dataset that is in `folder`, and what killed saves have left there.
  void clear(const Path& folder) {
    if (file_system().status(folder / kStateFile) && !holds_saved_dataset(folder)) {
      fail(ErrorKind::kInvalidArgument, "{} is not a saved dataset's; save to another folder",
           (folder / kStateFile).string());
    }
    file_system().create_folders(folder);
    replacement_.remove(folder / kStateFile, Replacement::Role::kMarker);
    for (const std::string& name : file_system().list(folder)) {
      if (matches(name, kShardPattern)) replacement_.remove(folder / name);
      for (const char* pattern : {kShardPattern, kStateFile, kInfoFile, kSplitsFile}) {
        if (matches(name, fmt::format("{}.*{}", pattern, StagedFile::kSuffix))) {
          leftovers_.push_back(folder / name);
        }
      }
    }
  }

  void add_text(const Path& path, std::string_view text, Replacement::Role role) {
    auto file = std::make_unique<StagedFile>(path);
    file->append(text);
    file->finish();
    replacement_.put(std::move(file), path, role);
  }

  void add(const SavedDataset& dataset, const Path& folder) {
    const Table& table = dataset.table;
    const int64_t count = dataset.shards;
    if (count < 1) fail(ErrorKind::kInvalidArgument, "num_shards must be at least 1");
    clear(folder);

    const int64_t rows = table.num_rows();
    std::vector<std::string> entries;
    for (int64_t shard = 0, first = 0; shard < count; ++shard) {
      const int64_t size = rows / count + (shard < rows % count ? 1 : 0);
      const std::string name = fmt::format("data-{:05}-of-{:05}.arrow", shard, count);
      shards_.push_back({table.select_rows(RowIndex::range(first, size)), folder / name});
      entries.push_back(fmt::format(R"({{"filename": "{}"}})", name));
      first += size;
    }

    JsonMembers info = dataset.info;
    info["features"] = features_json(*table.schema());
    for (const char* name : {"citation", "description", "homepage", "license"}) {
      info.emplace(name, R"("")");
    }
    add_text(folder / kInfoFile, to_json(info), Replacement::Role::kContent);

    JsonMembers state = dataset.state;
    state["_data_files"] = fmt::format("[{}]", fmt::join(entries, ", "));
    state["_fingerprint"] = json_string(table.origin().fingerprint.hex());
    state.insert({{"_format_columns", "null"},
                  {"_format_kwargs", "{}"},
                  {"_format_type", "null"},
                  {"_output_all_columns", "false"},
                  {"_split", "null"}});
    add_text(folder / kStateFile, to_json(state), Replacement::Role::kMarker);
  }

  void finish() {
    std::vector<std::unique_ptr<StagedFile>> files = stage_arrow_files(shards_);
    for (size_t index = 0; index < files.size(); ++index) {
      replacement_.put(std::move(files[index]), shards_[index].path);
    }
    replacement_.commit();
    for (const Path& leftover : leftovers_) file_system().remove(leftover);
  }

 private:
  FolderLock lock_;  // The ranks of a job often all save the same dataset.
  std::vector<ArrowOutput> shards_;
  std::vector<Path> leftovers_;
  Replacement replacement_;
};

DataFile find_marker(const Path& folder, const char* name) {
  if (const auto status = file_system().status(folder / name)) return {folder / name, *status};
  if (!file_system().status(folder))
    fail(ErrorKind::kNotFound, "there is no folder {}", folder.string());
  const char* advice = "it was not written by save_to_disk, or not to the end";
  if (holds_saved_dataset(folder)) advice = "it holds a Dataset; use load_from_disk";
  if (holds_saved_splits(folder)) advice = "it holds a DatasetDict; use load_from_disk";
  fail(ErrorKind::kNotFound, "{} has no {}: {}", folder.string(), name, advice);
}

}  // namespace

int64_t count_shards(const Table& table, std::optional<int64_t> max_size, int64_t least) {
  const int64_t size = max_size.value_or(kShardSize);
  if (size < 1) fail(ErrorKind::kInvalidArgument, "max_shard_size must be at least 1 byte");
  return std::min(std::max(table.byte_size() / size + 1, least),
                  std::max<int64_t>(table.num_rows(), 1));
}

void save_dataset(const SavedDataset& dataset, const Path& folder) {
  Save save(folder);
  save.add(dataset, folder);
  save.finish();
}

void save_splits(const SavedSplits& splits, const Path& folder) {
  Save save(folder);
  save.clear(folder);  // A dataset that stayed there would be opened in place of the splits.
  std::vector<std::string> names;
  for (const auto& [name, dataset] : splits) {
    save.add(dataset, path_inside(folder, name));
    names.push_back(json_string(name));
  }
  save.add_text(folder / kSplitsFile, fmt::format(R"({{"splits": [{}]}})", fmt::join(names, ", ")),
                Replacement::Role::kMarker);
  save.finish();
}

bool holds_saved_dataset(const Path& folder) {
  return file_system().status(folder / kStateFile) &&
         read_file(folder / kStateFile).find(R"("_data_files")") != std::string::npos;
}

bool holds_saved_splits(const Path& folder) {
  return file_system().status(folder / kSplitsFile).has_value();
}

SavedDataset open_saved_dataset(const Path& folder, const OpenOptions& options) {
  const DataFile marker = find_marker(folder, kStateFile);
  JsonMembers state;
  JsonMembers info;
  std::vector<Path> shards;
  parse_json_file(marker.path, [&](simdjson::dom::element root) {
    state = members_of(root);
    for (const auto entry : simdjson::dom::array(root["_data_files"])) {
      shards.push_back(path_inside(folder, std::string_view(entry["filename"])));
    }
  });
  parse_json_file(folder / kInfoFile,
                  [&](simdjson::dom::element root) { info = members_of(root); });

  const std::string features = info["features"] == "null" ? "" : info["features"];
  Table table = open_arrow_files(shards, options, features, state["_fingerprint"]);
  marker.check_unchanged();
  info.erase("features");
  state.erase("_data_files");
  state.erase("_fingerprint");
  return {std::move(table), std::ssize(shards), std::move(info), std::move(state)};
}

SavedSplits open_saved_splits(const Path& folder, const OpenOptions& options) {
  const DataFile marker = find_marker(folder, kSplitsFile);
  std::vector<std::string> names;
  parse_json_file(marker.path, [&](simdjson::dom::element root) {
    for (const auto name : simdjson::dom::array(root["splits"])) {
      names.emplace_back(std::string_view(name));
    }
  });
  SavedSplits splits;
  for (const std::string& name : names) {
    splits.emplace_back(name, open_saved_dataset(path_inside(folder, name), options));
  }
  marker.check_unchanged();
  return splits;
}

}  // namespace feedmill
