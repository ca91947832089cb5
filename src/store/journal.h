#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/staged_file.h"
#include "store/cache.h"

namespace feedmill {

/// Keys, each with a list of extents.
struct JournalEntries {
  struct Entry {
    Digest key;
    uint64_t first_extent;
    uint64_t extent_count;
  };

  std::vector<Entry> entries;
  std::vector<Extent> extents;

  /// A page of a journal. Empty if it is missing or damaged.
  static std::optional<JournalEntries> read(const Path& path);

  void add(Digest key, std::span<const Extent> added);
  std::span<const Extent> extents_of(const Entry& entry) const {
    return std::span(extents).subspan(entry.first_extent, entry.extent_count);
  }
};

/// The units of work that have ever been finished under one recipe, by any job, ended or not.
/// It holds what was there when it was opened, and is safe to read from many threads.
class Journal {
 public:
  Journal(const Cache& cache, Digest recipe);

  std::optional<std::span<const Extent>> find(Digest key) const;
  /// What each of the jobs that used this key stored under it.
  std::vector<std::span<const Extent>> find_all(Digest key) const;

  /// Removes the pages that name a blob of `dropped` that `kept` lacks. Jobs that have read them
  /// can go on, as the blobs stay while the lease is held.
  static void forget(const Cache& cache, Digest recipe, std::span<const Extent> dropped,
                     std::span<const Extent> kept);

 private:
  JournalEntries known_;  // Sorted by key.
};

/// One thread's way of adding to a journal. Many units share a blob, so that they share its sync.
/// Blobs are sealed often at first and then more seldom, but at least every few seconds.
class JournalWriter {
 public:
  /// Hold a Lease on `recipe` until the result is mapped. Unless `is_resumable`, only blobs are
  /// written, and pruning takes those that are in no result.
  JournalWriter(const Cache& cache, Digest recipe, bool is_resumable = true)
      : cache_(cache), recipe_(recipe), is_resumable_(is_resumable) {}

  /// Stores the result of a unit, given in parts. It starts at a multiple of eight.
  Extent store(Digest key, std::span<const std::string_view> parts, int64_t count);
  /// Gives a key to results that are stored, by this writer or another.
  void name(Digest key, std::span<const Extent> extents) { pending_.add(key, extents); }
  /// Makes all that was added last, and readable.
  void seal();

 private:
  using Clock = std::chrono::steady_clock;

  const Cache& cache_;
  Digest recipe_;
  bool is_resumable_;
  std::unique_ptr<StagedFile> blob_;
  Digest blob_id_;
  Clock::time_point blob_started_;
  uint64_t sealed_bytes_ = 0;
  JournalEntries pending_;
};

}  // namespace feedmill
