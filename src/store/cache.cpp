#include "store/cache.h"

#include <algorithm>
#include <cstdlib>

#include "base/fail.h"
#include "store/record.h"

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

std::optional<std::vector<Extent>> Cache::find(Digest key) const {
  std::optional<RecordReader> manifest = RecordReader::open(section("manifests") / key.hex());
  if (!manifest) return std::nullopt;
  std::vector<Extent> extents = manifest->next<Extent>();
  if (!BlobCheck(*this).holds(extents)) return std::nullopt;
  return extents;
}

void Cache::publish(Digest key, std::span<const Extent> extents) const {
  RecordWriter().add(extents).save(section("manifests") / key.hex());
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
