#include "store/cache.h"

#include <algorithm>
#include <cstdlib>

#include "base/fail.h"
#include "store/journal.h"

namespace feedmill {
namespace {

Path from_environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

Path default_folder() {
  if (Path chosen = from_environment("FEEDMILL_CACHE"); !chosen.empty()) return chosen;
  if (const Path caches = from_environment("XDG_CACHE_HOME"); !caches.empty())
    return caches / "feedmill";
  if (const Path home = from_environment("HOME"); !home.empty())
    return home / ".cache" / "feedmill";
  fail(ErrorKind::kInvalidArgument, "there is no home folder for the cache; set FEEDMILL_CACHE");
}

}  // namespace

Cache::Cache(const Path& folder)
    : folder_(std::filesystem::absolute(folder.empty() ? default_folder() : folder)) {}

std::optional<std::vector<Extent>> Cache::find(Digest key, const ObservationCheck& holds) const {
  const Path path = section("manifests") / key.hex();
  std::optional<Manifest> manifest = Manifest::read(path);
  if (!manifest || !BlobCheck(*this).holds(manifest->extents)) return std::nullopt;
  if (holds && !holds(manifest->observed)) return std::nullopt;
  file_system().touch(path);
  return std::move(manifest->extents);
}

std::vector<Extent> Cache::publish(Manifest manifest, bool replace) const {
  const Path path = section("manifests") / manifest.facts.key.hex();
  if (!file_system().status(path) && manifest.save(path, false)) return std::move(manifest.extents);

  std::optional<Manifest> earlier = Manifest::read(path);
  const auto same = [](const Recipe::Part& one, const Recipe::Part& other) {
    return one.name == other.name && one.digest == other.digest;
  };
  if (earlier && !std::ranges::equal(earlier->observed, manifest.observed, same)) {
    manifest.facts.cause = Manifest::Cause::kObservation;
  } else if (!earlier || !BlobCheck(*this).holds(earlier->extents)) {
    manifest.facts.cause = Manifest::Cause::kLoss;
  } else if (replace) {
    manifest.facts.cause = Manifest::Cause::kRequested;
  } else {
    file_system().touch(path);
    Journal::forget(*this, manifest.facts.scope, manifest.extents, earlier->extents);
    return std::move(earlier->extents);
  }
  manifest.observed_before = earlier ? std::move(earlier->observed) : manifest.observed;
  manifest.save(path, true);
  if (manifest.facts.cause != Manifest::Cause::kLoss)
    Journal::forget(*this, earlier->facts.scope, earlier->extents, manifest.extents);
  return std::move(manifest.extents);
}

bool BlobCheck::holds(std::span<const Extent> extents) {
  return std::ranges::all_of(extents, [&](const Extent& extent) {
    const auto [entry, is_new] = sizes_.try_emplace(extent.blob, 0);
    if (is_new) {
      entry->second =
          file_system().status(cache_.blob_path(extent.blob)).value_or(FileStatus()).size;
    }
    return extent.offset + extent.size <= entry->second;
  });
}

}  // namespace feedmill
