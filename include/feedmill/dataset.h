#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>

namespace feedmill {

class Table;

/// Immutable rows, usually memory-mapped from the cache. Cheap to copy, and safe to read from many
/// threads at once. The batches that it returns stay valid without it.
class Dataset {
 public:
  explicit Dataset(std::shared_ptr<const Table> table) : table_(std::move(table)) {}

  int64_t num_rows() const;
  std::shared_ptr<arrow::Schema> schema() const;

  /// The `count` rows from `first`.
  std::shared_ptr<arrow::RecordBatch> slice(int64_t first, int64_t count) const;
  /// The given rows, in the given order.
  std::shared_ptr<arrow::RecordBatch> take(std::span<const int64_t> rows) const;

  /// Writes a folder that `datasets.load_from_disk` opens, replacing a dataset saved there before.
  /// The old one, which may be this one, stays until the new one is written. A save that is cut
  /// short never leaves a folder that opens with rows missing.
  void save_to_disk(const std::filesystem::path& folder) const;

  /// The columns, for the library's own use.
  const Table& table() const { return *table_; }

 private:
  std::shared_ptr<const Table> table_;
};

/// Maps a folder that save_to_disk() or `datasets` wrote. Saving over it with feedmill is safe, but
/// nothing else may write to its files while the dataset lives.
Dataset load_from_disk(const std::filesystem::path& folder);

}  // namespace feedmill
