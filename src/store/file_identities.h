#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <set>
#include <unordered_map>

#include "store/cache.h"

namespace feedmill {

/// Remembers the digests of users' files, so that a file whose status is unchanged is not read
/// again to tell what is in it. The files of one folder share a record. Thread-safe.
class FileIdentities {
 public:
  /// Make it before the statuses that it will be given are taken.
  explicit FileIdentities(const Cache& cache) : cache_(cache) {}

  std::optional<Digest> find(const Path& path, const FileStatus& status);

  /// The digest of a file, which is read if need be. Empty unless it is a regular file that holds
  /// still meanwhile. Fails with kNotFound if nothing is there.
  std::optional<Digest> identify(const Path& path);

  /// `status` held from before the file was read until after. A file that had only just changed is
  /// not remembered, since a further change within the clock's tick would leave the same status.
  void remember(const Path& path, const FileStatus& status, Digest content);

  /// Also happens by itself every few seconds. Does nothing where the cache cannot be written.
  void save();

  /// Whether a stored record still tells of a file that exists.
  static bool is_alive(const Path& record);

 private:
  using Clock = std::chrono::system_clock;

  struct Entry {
    Digest name;
    FileStatus status;
    Digest content;
  };
  struct Record {
    Path path;
    std::set<std::string> folders;
    std::unordered_map<Digest, Entry> entries;
    bool changed = false;
  };

  Record& record_of(const Path& path);
  void save_locked();

  const Cache& cache_;
  const Clock::time_point started_ = Clock::now();
  std::mutex mutex_;
  Clock::time_point saved_ = started_;
  std::unordered_map<uint64_t, Record> records_;
};

}  // namespace feedmill
