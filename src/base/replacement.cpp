#include "base/replacement.h"

#include <chrono>
#include <set>
#include <thread>

#include "base/fail.h"
#include "base/hash.h"
#include "base/job.h"

namespace feedmill {

FolderLock::FolderLock(const Path& folder) : path_(folder / ".feedmill-lock") {
  file_system().create_folders(folder);
  if (try_to_take()) return;
  Job("Waiting for another save", "folders", 1).run(1, [&](size_t) {
    while (!try_to_take()) {
      check_cancelled();
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  });
}

FolderLock::~FolderLock() {
  try {
    file_system().remove(path_);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the file alone locks nothing.
  }
}

bool FolderLock::try_to_take() {
  try {
    lock_ = file_system().try_lock(path_);
    return lock_ != nullptr;
  } catch (const Error&) {
    return true;
  }
}

void Replacement::commit() {
  try {
    set_aside(Role::kMarker);
    sync_folders();
    set_aside(Role::kContent);
    bring_in(Role::kContent);
    sync_folders();
    bring_in(Role::kMarker);
    sync_folders();
  } catch (const Error&) {
    // If this fails too, the markers stay away, since they are the last to come back.
    for (; !renamed_.empty(); renamed_.pop_back()) {
      file_system().rename(renamed_.back().second, renamed_.back().first);
    }
    throw;
  }
  for (const Path& path : old_files_) file_system().remove(path);
}

void Replacement::set_aside(Role role) {
  for (const auto& [target, change] : changes_) {
    if (change.role != role || !file_system().status(target)) continue;
    old_files_.emplace_back(fmt::format("{}.old-{:016x}{}", target.string(), Digest::random().low,
                                        StagedFile::kSuffix));
    rename(target, old_files_.back());
  }
}

void Replacement::bring_in(Role role) {
  for (const auto& [target, change] : changes_) {
    if (change.role == role && change.file) rename(change.file->staging_path(), target);
  }
}

void Replacement::rename(const Path& from, const Path& to) {
  file_system().rename(from, to);
  renamed_.emplace_back(from, to);
}

void Replacement::sync_folders() const {
  std::set<Path> folders;
  for (const auto& [target, change] : changes_) {
    folders.insert(std::filesystem::absolute(target).parent_path());
  }
  for (const Path& folder : folders) file_system().sync_folder(folder);
}

}  // namespace feedmill
