#include "base/file_system.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <thread>
#include <utility>

#include "base/bytes.h"
#include "base/fail.h"

namespace feedmill {
namespace {

[[noreturn]] void fail_to(std::string_view action, const Path& path, int code = errno) {
  fail(code == ENOENT ? ErrorKind::kNotFound : ErrorKind::kIo, "cannot {} {}: {}", action,
       path.string(), std::generic_category().message(code));
}

template <class Call>
auto retry_interrupted(const Call& call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

FileStatus to_status(const struct stat& info) {
  const auto nanoseconds = [](timespec time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; };
  FileKind kind = FileKind::kOther;
  if (S_ISREG(info.st_mode)) kind = FileKind::kRegular;
  if (S_ISDIR(info.st_mode)) kind = FileKind::kFolder;
  return {kind,
          info.st_dev,
          info.st_ino,
          static_cast<uint64_t>(info.st_size),
          nanoseconds(info.st_mtim),
          nanoseconds(info.st_ctim)};
}

class PosixFile final : public ReadableFile, public WritableFile, public FileLock {
 public:
  PosixFile(Path path, int flags)
      : path_(std::move(path)),
        descriptor_(
            retry_interrupted([&] { return ::open(path_.c_str(), flags | O_CLOEXEC, 0666); })) {
    if (descriptor_ < 0) fail_to((flags & O_CREAT) != 0 ? "create" : "open", path_);
  }
  ~PosixFile() override { close(descriptor_); }
  PosixFile(const PosixFile&) = delete;
  PosixFile& operator=(const PosixFile&) = delete;

  int descriptor() const { return descriptor_; }

  // Returns errno, or 0.
  int lock(int operation) const {
    return retry_interrupted([&] { return flock(descriptor_, operation); }) == 0 ? 0 : errno;
  }

  size_t read_at(uint64_t offset, std::span<char> out) const override {
    size_t filled = 0;
    while (filled < out.size()) {
      const ssize_t count = retry_interrupted([&] {
        return pread(descriptor_, &out[filled], out.size() - filled,
                     static_cast<off_t>(offset + filled));
      });
      if (count < 0) fail_to("read", path_);
      if (count == 0) break;
      filled += static_cast<size_t>(count);
    }
    return filled;
  }

  FileStatus status() const override {
    struct stat info{};
    if (fstat(descriptor_, &info) != 0) fail_to("examine", path_);
    return to_status(info);
  }

  void append(std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t count =
          retry_interrupted([&] { return write(descriptor_, bytes.data(), bytes.size()); });
      if (count < 0) fail_to("write", path_);
      bytes.remove_prefix(static_cast<size_t>(count));
      written_ += count;
    }
    start_writeback();
  }

  void sync() override {
    // Some network and FUSE file systems cannot sync a folder, and say so with EINVAL.
    if (retry_interrupted([&] { return fsync(descriptor_); }) != 0 && errno != EINVAL) {
      fail_to("write", path_);
    }
  }

 private:
  // Lets the disk work while we do, so that little is left for sync() to wait for.
  void start_writeback() {
#ifdef __linux__
    constexpr auto kStep = static_cast<off_t>(2 * kMiB);
    if (const off_t ready = written_ / kStep * kStep; ready > flushing_) {
      sync_file_range(descriptor_, flushing_, ready - flushing_, SYNC_FILE_RANGE_WRITE);
      flushing_ = ready;
    }
#endif
  }

  Path path_;
  int descriptor_;
  off_t written_ = 0;
  off_t flushing_ = 0;
};

class PosixMapping final : public MappedFile {
 public:
  explicit PosixMapping(const Path& path) {
    const PosixFile file(path, O_RDONLY);
    size_ = file.status().size;
    if (size_ == 0) return;
    // The mapping keeps the lock once the descriptor is closed. Our own sole locks last an
    // instant, and another program's must not stop us.
    for (int tries = 0; tries < 200 && file.lock(LOCK_SH | LOCK_NB) == EWOULDBLOCK; ++tries) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    data_ = mmap(nullptr, size_, PROT_READ, MAP_SHARED, file.descriptor(), 0);
    if (data_ == MAP_FAILED) fail_to("map", path);
  }
  ~PosixMapping() override {
    if (size_ > 0) munmap(data_, size_);
  }
  PosixMapping(const PosixMapping&) = delete;
  PosixMapping& operator=(const PosixMapping&) = delete;

  std::string_view bytes() const override { return {static_cast<const char*>(data_), size_}; }

 private:
  void* data_ = nullptr;
  size_t size_ = 0;
};

// Null if the lock is held by another and `operation` does not wait.
std::unique_ptr<PosixFile> lock_file(const Path& path, int operation, int create) {
  // NFS gives a sole lock only to a writer; another user's file may not allow one.
  const bool is_writable = access(path.c_str(), W_OK) == 0 || errno == ENOENT;
  auto file = std::make_unique<PosixFile>(path, is_writable ? O_RDWR | create : O_RDONLY);
  const int error = file->lock(operation);
  if (error == EWOULDBLOCK) return nullptr;
  if (error != 0) fail_to("lock", path, error);
  return file;
}

class PosixFileSystem final : public FileSystem {
 public:
  std::optional<FileStatus> status(const Path& path) override {
    struct stat info{};
    if (stat(path.c_str(), &info) == 0) return to_status(info);
    if (errno == ENOENT || errno == ENOTDIR) return std::nullopt;
    fail_to("examine", path);
  }

  std::vector<std::string> list(const Path& folder) override {
    std::vector<std::string> names;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error); !error && entry != end(entry);
         entry.increment(error)) {
      names.push_back(entry->path().filename().string());
    }
    if (error) fail_to("list", folder, error.value());
    std::ranges::sort(names);
    return names;
  }

  std::unique_ptr<ReadableFile> open(const Path& path) override {
    return std::make_unique<PosixFile>(path, O_RDONLY);
  }

  std::shared_ptr<const MappedFile> map(const Path& path) override {
    return std::make_shared<PosixMapping>(path);
  }

  std::unique_ptr<WritableFile> create(const Path& path) override {
    return std::make_unique<PosixFile>(path, O_WRONLY | O_CREAT | O_EXCL);
  }

  void create_folders(const Path& folder) override {
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (error) fail_to("create the folder", folder, error.value());
  }

  void rename(const Path& from, const Path& to) override {
    if (::rename(from.c_str(), to.c_str()) != 0) fail_to("write", to);
  }

  bool rename_if_absent(const Path& from, const Path& to) override {
    // Unlike renameat2(), this is atomic on NFS too.
    if (link(from.c_str(), to.c_str()) == 0) {
      remove(from);
      return true;
    }
    if (errno == EEXIST || status(to)) return false;
    rename(from, to);  // There are no links here.
    return true;
  }

  void remove_if_empty(const Path& folder) override {
    if (rmdir(folder.c_str()) != 0 && errno != ENOENT && errno != ENOTEMPTY && errno != EEXIST)
      fail_to("remove", folder);
  }

  void touch(const Path& path) override { utimensat(AT_FDCWD, path.c_str(), nullptr, 0); }

  void remove(const Path& path) override {
    if (unlink(path.c_str()) != 0 && errno != ENOENT) fail_to("remove", path);
  }

  void sync_folder(const Path& folder) override { PosixFile(folder, O_RDONLY).sync(); }

  std::unique_ptr<FileLock> lease(const Path& path) override { return lock_named(path, LOCK_SH); }

  std::unique_ptr<FileLock> try_lock(const Path& path) override {
    return lock_named(path, LOCK_EX | LOCK_NB);
  }

  bool is_leased(const Path& path) override {
    try {
      return lock_file(path, LOCK_EX | LOCK_NB, 0) == nullptr;
    } catch (const Error& error) {
      return error.kind() != ErrorKind::kNotFound;  // Where locks fail, it may be.
    }
  }

 private:
  // The file that was opened may have been removed by the time that it is locked.
  std::unique_ptr<FileLock> lock_named(const Path& path, int operation) {
    create_folders(path.parent_path());
    while (std::unique_ptr<PosixFile> file = lock_file(path, operation, O_CREAT)) {
      const std::optional<FileStatus> named = status(path);
      if (named && named->inode == file->status().inode) return file;
    }
    return nullptr;
  }
};

FileSystem*& installed() {
  static PosixFileSystem posix;
  static FileSystem* current = &posix;
  return current;
}

}  // namespace

FileSystem& file_system() { return *installed(); }

FileSystem& replace_file_system(FileSystem& replacement) {
  return *std::exchange(installed(), &replacement);
}

std::string read_file(const Path& path) {
  const auto file = file_system().open(path);
  const uint64_t size = file->status().size;
  std::string content;
  content.reserve(size + 64);  // Lets a JSON parser read in place.
  content.resize(size);
  content.resize(file->read_at(0, content));
  return content;
}

}  // namespace feedmill
