#pragma once

#include <functional>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "store/manifest.h"

namespace feedmill {

/// Tells whether what a result observed (see Recipe) is still so.
using ObservationCheck = std::function<bool(const std::vector<Recipe::Part>& observed)>;

/// A folder of immutable blobs, and of manifests that list the extents of finished results.
/// Every file in it appears whole or not at all, so processes share it with no lock. Only
/// pruning needs to know what is in use: see Lease.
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

  /// The result with this key, if all of its extents are there. It counts as used now.
  std::optional<std::vector<Extent>> find(Digest key, const ObservationCheck& holds = {}) const;
  /// Records a result, whose blobs must have been published, and returns its extents. Unless it is
  /// to be replaced, an equivalent result that is there already wins, and its extents are returned.
  /// The blobs of whichever loses are left for pruning.
  std::vector<Extent> publish(Manifest manifest, bool replace = false) const;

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
