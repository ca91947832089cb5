#pragma once

#include <optional>
#include <vector>

#include "store/inventory.h"

namespace feedmill {

/// Which entries to remove: each that any of the rules names. One that is in use never is.
struct PruneOptions {
  bool all = false;
  std::optional<double> unused_seconds = std::nullopt;
  /// The least recently used go, until the blobs of the others take no more bytes than this.
  std::optional<uint64_t> max_size = std::nullopt;
  bool dry_run = false;
};

struct PruneReport {
  std::vector<CacheEntry> removed;
  std::vector<CacheEntry> spared;  ///< Named by a rule, but in use.
  uint64_t freed_bytes = 0;
};

/// Removes entries, and then all that no entry needs: blobs, pages of journals, the leftovers of
/// killed jobs, and the identities of files that are gone. Safe beside any other use of the cache.
PruneReport prune(const Cache& cache, const PruneOptions& options);

/// Removes the results that were made from `source` (see Origin) and are not in use, with the
/// spare units of their steps.
PruneReport prune_derived(const Cache& cache, Digest source);

}  // namespace feedmill
