#pragma once

#include <span>
#include <vector>

#include "base/staged_file.h"
#include "table/table.h"

// Tables as Arrow IPC files that are used where they are, with no copy in the cache.

namespace feedmill {

struct OpenOptions {
  bool in_memory = false;  ///< Read the files rather than map them.
  Path cache;              ///< For what is made from the table, unless it is in memory.
};

/// The rows of IPC streams or files with one schema. Their structure is checked, so that damage is
/// an error and not a crash. `features`, if not empty, is JSON that overrides what the files say
/// of their columns' meaning. `label` joins the fingerprint, which changes whenever a file does.
Table open_arrow_files(const std::vector<Path>& paths, const OpenOptions& options,
                       std::string_view features = {}, std::string_view label = {});

/// `stored`, with the features in the JSON for the columns that have their layout. Fails if the
/// two name different columns. Empty JSON changes nothing.
std::shared_ptr<arrow::Schema> declare_features(const std::shared_ptr<arrow::Schema>& stored,
                                                std::string_view features);

struct ArrowOutput {
  Table rows;
  Path path;
};

/// Writes IPC streams as `datasets` does, on all cores. They are finished, and not yet published.
std::vector<std::unique_ptr<StagedFile>> stage_arrow_files(std::span<const ArrowOutput> outputs);

}  // namespace feedmill
