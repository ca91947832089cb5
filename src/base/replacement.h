#pragma once

#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "base/staged_file.h"

namespace feedmill {

/// Waits until no other process writes to a folder under such a lock, unless its file system has
/// no locks. Makes the folder.
class FolderLock {
 public:
  explicit FolderLock(const Path& folder);
  ~FolderLock();
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

 private:
  bool try_to_take();

  Path path_;
  std::unique_ptr<FileLock> lock_;
};

/// Changes several files as one, for readers that look for a marker file first: while old and new
/// files are mixed, no marker is there.
class Replacement {
 public:
  enum class Role : uint8_t { kContent, kMarker };

  /// `file` must be finished.
  void put(std::unique_ptr<StagedFile> file, const Path& target, Role role = Role::kContent) {
    changes_[target] = {std::move(file), role};
  }
  void remove(const Path& target, Role role = Role::kContent) { put(nullptr, target, role); }

  /// Only renames until all is in place, and undoes that if it fails.
  void commit();

 private:
  struct Change {
    std::unique_ptr<StagedFile> file;
    Role role = Role::kContent;
  };

  void set_aside(Role role);
  void bring_in(Role role);
  void rename(const Path& from, const Path& to);
  void sync_folders() const;

  std::map<Path, Change> changes_;
  std::vector<std::pair<Path, Path>> renamed_;
  std::vector<Path> old_files_;
};

}  // namespace feedmill
