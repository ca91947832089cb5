#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace feedmill {

using Path = std::filesystem::path;

enum class FileKind : uint64_t { kRegular, kFolder, kOther };

/// Two equal statuses mean the same content, unless the file was changed within a clock tick.
struct FileStatus {
  FileKind kind = FileKind::kOther;
  uint64_t device = 0;
  uint64_t inode = 0;
  uint64_t size = 0;
  int64_t modified_ns = 0;
  int64_t changed_ns = 0;

  bool operator==(const FileStatus&) const = default;
};

class ReadableFile {
 public:
  virtual ~ReadableFile() = default;

  /// Fills `out` unless the file ends first; returns the number of bytes read. Thread-safe.
  virtual size_t read_at(uint64_t offset, std::span<char> out) const = 0;
  virtual FileStatus status() const = 0;
};

class WritableFile {
 public:
  virtual ~WritableFile() = default;

  virtual void append(std::string_view bytes) = 0;
  /// Returns once all that was appended would survive a power cut.
  virtual void sync() = 0;
};

/// A whole file in read-only memory. The file must never shrink while this lives, and counts as
/// leased meanwhile.
class MappedFile {
 public:
  virtual ~MappedFile() = default;

  virtual std::string_view bytes() const = 0;
};

/// An advisory lock on a file, which ends with this object and its copies in forked children, or
/// with their processes.
class FileLock {
 public:
  virtual ~FileLock() = default;
};

/// The one seam for file operations. Failures throw an Error that names the path.
class FileSystem {
 public:
  virtual ~FileSystem() = default;

  /// Follows links. Empty if nothing is there.
  virtual std::optional<FileStatus> status(const Path& path) = 0;
  /// The names in a folder, sorted by their bytes.
  virtual std::vector<std::string> list(const Path& folder) = 0;
  virtual std::unique_ptr<ReadableFile> open(const Path& path) = 0;
  virtual std::shared_ptr<const MappedFile> map(const Path& path) = 0;

  /// Makes a file that does not exist yet.
  virtual std::unique_ptr<WritableFile> create(const Path& path) = 0;
  virtual void create_folders(const Path& folder) = 0;
  /// Replaces `to` atomically.
  virtual void rename(const Path& from, const Path& to) = 0;
  /// Returns false, and does nothing, if `to` exists.
  virtual bool rename_if_absent(const Path& from, const Path& to) = 0;
  /// Removes a file, if it is there.
  virtual void remove(const Path& path) = 0;
  virtual void remove_if_empty(const Path& folder) = 0;
  /// Sets a file's time of modification to now, if that is allowed.
  virtual void touch(const Path& path) = 0;
  /// Returns once the names in a folder would survive a power cut.
  virtual void sync_folder(const Path& folder) = 0;

  /// Waits for a shared lock on a file, which is made if need be.
  virtual std::unique_ptr<FileLock> lease(const Path& path) = 0;
  /// The sole lock on such a file, or null if it is held. Its holder may remove the file.
  virtual std::unique_ptr<FileLock> try_lock(const Path& path) = 0;
  /// Whether any process, this one included, holds a lock on a file or maps it.
  virtual bool is_leased(const Path& path) = 0;
};

/// The operating system's files, unless a test has put something in their place.
FileSystem& file_system();
/// Returns the file system that was in use. Not while any work runs.
FileSystem& replace_file_system(FileSystem& replacement);

std::string read_file(const Path& path);

}  // namespace feedmill
