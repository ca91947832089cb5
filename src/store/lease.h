#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "store/cache.h"

namespace feedmill {

/// The first half of a scope, with which the names of its blobs, its journal and its lease begin.
/// So one lease covers all that a job may find or write, even files that do not exist yet.
enum class Family : uint64_t {};

inline Family family_of(Digest id) { return Family{id.high}; }
/// Empty if the name is none of ours.
std::optional<Family> family_of(std::string_view file_name);
/// A new name in the family of `scope`.
inline Digest draw_relative(Digest scope) { return {Digest::random().low, scope.high}; }

Path lease_path(const Cache& cache, Family family);

/// Keeps a scope's files from being pruned while it lives, here or in a forked child. Waits for a
/// pruner that is at them. A blob that is mapped needs none: its mapping is its lease.
class Lease {
 public:
  /// Holds nothing in a cache that cannot be written.
  Lease(const Cache& cache, Digest scope);

 private:
  std::unique_ptr<FileLock> lock_;
};

/// A new scope whose blobs are removed when this process ends, or else by pruning.
Digest temporary_scope(const Cache& cache);
/// Removes them now. Blobs that are mapped stay readable.
void remove_temporary_blobs() noexcept;

}  // namespace feedmill
