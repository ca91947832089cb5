#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "io/arrow_file.h"

// The folders of save_to_disk and load_from_disk, in the layout of `datasets`.

namespace feedmill {

/// The members of a JSON object, each as JSON text.
using JsonMembers = std::map<std::string, std::string>;

struct SavedDataset {
  Table table;
  int64_t shards = 1;
  JsonMembers info = {};   ///< dataset_info.json, without the features.
  JsonMembers state = {};  ///< The format and the split, under their names in state.json.
};

using SavedSplits = std::vector<std::pair<std::string, SavedDataset>>;

/// How many files keep each under about `max_size` bytes, or 500 MB. No more than there are rows.
int64_t count_shards(const Table& table, std::optional<int64_t> max_size = {}, int64_t least = 1);

/// Writes all beside what is in the folder, and only then replaces that, so the table may be mapped
/// from there. After a failure the folder is as it was. After a kill it opens as it was, as the new
/// dataset or, if that came in the moment of replacing, not at all.
void save_dataset(const SavedDataset& dataset, const Path& folder);
/// As save_dataset(), with a folder inside `folder` for each split. All are replaced together.
void save_splits(const SavedSplits& splits, const Path& folder);

bool holds_saved_dataset(const Path& folder);
bool holds_saved_splits(const Path& folder);

SavedDataset open_saved_dataset(const Path& folder, const OpenOptions& options);
SavedSplits open_saved_splits(const Path& folder, const OpenOptions& options);

}  // namespace feedmill
