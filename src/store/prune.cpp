#include "store/prune.h"

#include <algorithm>
#include <tuple>

#include "base/job.h"
#include "store/file_identities.h"

namespace feedmill {
namespace {

constexpr size_t kMostLocks = 256;  // Each takes a file descriptor.
// No lease covers a small record while it is written, or a scratch file.
constexpr double kAbandonedSeconds = 3600;

double seconds_since(int64_t time_ns) { return static_cast<double>(now_ns() - time_ns) / 1e9; }

class Pruner {
 public:
  Pruner(const Cache& cache, bool dry_run) : cache_(cache), dry_run_(dry_run) {}

  void choose(const CacheEntry& entry) {
    if (entry.is_in_use) {
      report_.spared.push_back(entry);
    } else {
      chosen_.emplace(version_of(entry), entry);
    }
  }

  void sweep(const std::set<Family>& families) {
    Job job("Pruning", "scopes", families.size());
    job.run(1, [&](size_t) {
      for (auto next = families.begin(); next != families.end();) {
        std::vector<std::unique_ptr<FileLock>> locks;
        std::set<Family> locked;
        for (; next != families.end() && locks.size() < kMostLocks; ++next) {
          job.advance(1);
          if (auto lock = file_system().try_lock(lease_path(cache_, *next))) {
            locks.push_back(std::move(lock));
            locked.insert(*next);
          }
        }
        sweep_locked(locked);
        for (const Family family : locked) file_system().remove(lease_path(cache_, family));
      }
    });
  }

  void remove(const StoredFile& file) {
    check_cancelled();
    if (!dry_run_) file_system().remove(file.path);
    report_.freed_bytes += file.status.size;
  }

  PruneReport finish() {
    for (auto& [version, entry] : chosen_) report_.spared.push_back(std::move(entry));
    return std::move(report_);
  }

 private:
  using Version = std::tuple<std::string, bool, int64_t>;

  // An entry that was used after it was chosen is no longer the same.
  static Version version_of(const CacheEntry& entry) {
    return {entry.id, entry.is_finished, entry.used_ns};
  }

  // No job can begin in these families, so what is not needed now will not be.
  void sweep_locked(const std::set<Family>& locked) {
    const Inventory inventory(cache_, &locked);
    std::set<std::string> needed;
    for (const CacheEntry& entry : inventory.entries) {
      if (!locked.contains(entry.family) || entry.is_in_use ||
          chosen_.erase(version_of(entry)) == 0) {
        needed.insert(entry.blobs.begin(), entry.blobs.end());
        continue;
      }
      const Path manifest = cache_.section("manifests") / entry.id;
      if (const auto status = entry.is_finished ? file_system().status(manifest) : std::nullopt)
        remove({manifest, *status});
      report_.removed.push_back(entry);
    }
    for (const StoredFile& file : inventory.broken_manifests) remove(file);

    std::set<std::string> kept;
    for (const auto& [name, blob] : inventory.blobs) {
      if (blob.is_mapped || needed.contains(name)) {
        kept.insert(name);
      } else {
        remove(blob.file);
      }
    }
    for (const Inventory::Page& page : inventory.pages) {
      if (std::ranges::none_of(page.blobs, [&](const auto& name) { return kept.contains(name); }))
        remove(page.file);
    }
    if (dry_run_) return;
    for (const Path& journal : inventory.journals) file_system().remove_if_empty(journal);
  }

  const Cache& cache_;
  bool dry_run_;
  std::map<Version, CacheEntry> chosen_;
  PruneReport report_;
};

bool has_expired(const PruneOptions& options, int64_t used_ns) {
  return options.all ||
         (options.unused_seconds && seconds_since(used_ns) > *options.unused_seconds);
}

void choose_entries(const Inventory& inventory, const PruneOptions& options, Pruner& pruner) {
  const auto size_of = [&](const std::string& name) {
    const auto blob = inventory.blobs.find(name);
    return blob == inventory.blobs.end() ? 0 : blob->second.file.status.size;
  };
  std::map<std::string, size_t> users;
  uint64_t size = 0;
  for (const CacheEntry& entry : inventory.entries) {
    for (const std::string& name : entry.blobs) size += users[name]++ == 0 ? size_of(name) : 0;
  }
  for (const CacheEntry& entry : inventory.entries) {
    if (!has_expired(options, entry.used_ns) && size <= options.max_size.value_or(size)) continue;
    pruner.choose(entry);
    if (entry.is_in_use) continue;
    for (const std::string& name : entry.blobs) size -= --users[name] == 0 ? size_of(name) : 0;
  }
}

}  // namespace

PruneReport prune(const Cache& cache, const PruneOptions& options) {
  const Inventory inventory(cache);
  Pruner pruner(cache, options.dry_run);
  choose_entries(inventory, options, pruner);
  for (const StoredFile& file : inventory.broken_manifests) pruner.remove(file);
  pruner.sweep(inventory.families);

  for (const std::string_view section : {"manifests", "identities", "scratch"}) {
    for (const StoredFile& file : list_stored(cache.section(section))) {
      if (file.status.kind != FileKind::kRegular) continue;
      if (file.is_partial()) {
        if (seconds_since(file.status.modified_ns) > kAbandonedSeconds) pruner.remove(file);
      } else if (section == "identities" && family_of(file.name()) &&
                 (options.all || !FileIdentities::is_alive(file.path))) {
        pruner.remove(file);
      }
    }
  }
  return pruner.finish();
}

PruneReport prune_derived(const Cache& cache, Digest source) {
  Pruner pruner(cache, false);
  std::set<Family> families;
  std::set<std::string> results;
  const Inventory inventory(cache);
  for (const CacheEntry& entry : inventory.entries) {
    if (entry.source != source) continue;
    pruner.choose(entry);
    families.insert(entry.family);
    results.insert(entry.id);
  }
  for (const CacheEntry& entry : inventory.entries) {
    if (!entry.is_finished && results.contains(entry.id)) pruner.choose(entry);
  }
  pruner.sweep(families);
  return pruner.finish();
}

}  // namespace feedmill
