#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "base/file_system.h"
#include "base/hash.h"

namespace feedmill {

/// A run of bytes in a blob: the result of one unit of work.
struct Extent {
  Digest blob = {};
  uint64_t offset = 0;
  uint64_t size = 0;
  int64_t count = 0;  ///< Of what its maker counts, such as tokens.
  Digest checksum = {};
};

/// A folder of immutable blobs, and of manifests that list the extents of finished results.
/// Every file in it appears whole or not at all, so processes share it with no lock.
class Cache {
 public:
  /// An empty `folder` stands for the default. Nothing is written until something is stored.
  explicit Cache(const Path& folder);

  const Path& folder() const { return folder_; }
  /// Holds all that is stored. Its name is the version of the stored formats.
  Path contents() const { return folder_ / "v1"; }
  /// The folder for one kind of file.
  Path section(std::string_view name) const { return contents() / name; }
  Path blob_path(Digest blob) const { return section("blobs") / blob.hex(); }

  /// The result with this key, if all of its extents are there.
  std::optional<std::vector<Extent>> find(Digest key) const;
  /// The extents' blobs must have been published.
  void publish(Digest key, std::span<const Extent> extents) const;

 private:
  Path folder_;
};

/// Tells whether extents lie in published blobs, looking at each blob once.
class BlobCheck {
 public:
  explicit BlobCheck(const Cache& cache) : cache_(cache) {}

  bool holds(std::span<const Extent> extents);

 private:
  const Cache& cache_;
  std::unordered_map<Digest, uint64_t> sizes_;
};

}  // namespace feedmill
