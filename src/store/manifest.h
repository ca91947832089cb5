#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/file_system.h"
#include "base/recipe.h"

namespace feedmill {

/// A run of bytes in a blob: the result of one unit of work.
struct Extent {
  Digest blob = {};
  uint64_t offset = 0;
  uint64_t size = 0;
  int64_t count = 0;  ///< Of what its maker counts, such as tokens.
  Digest checksum = {};
};

/// A finished result: where its bytes are, and how it came about.
struct Manifest {
  /// Why it was made although the cache had a manifest with its key.
  enum class Cause : uint64_t { kNone, kRequested, kObservation, kLoss };

  struct Facts {
    Digest key = {};
    Digest scope = {};
    Digest source = {};  ///< Of the table that it was made from (see Origin), or zero.
    int64_t created_ns = 0;
    Cause cause = Cause::kNone;
  };

  static Manifest of(const Recipe& recipe, Digest scope, Digest source,
                     std::vector<Extent> extents);
  /// Empty if the file is missing or damaged.
  static std::optional<Manifest> read(const Path& path);
  /// Returns false, and leaves the file alone, if there is one and it is not to be replaced.
  bool save(const Path& path, bool replace) const;

  Facts facts;
  std::vector<Extent> extents;
  std::string operation;
  std::vector<Recipe::Part> parts;
  std::vector<Recipe::Part> observed;
  std::vector<Recipe::Part> observed_before;  ///< By the result that this one replaced.
};

/// The time since 1970, on the clock of files' statuses.
int64_t now_ns();

}  // namespace feedmill
