#pragma once

#include <arrow/buffer.h>

#include "base/file_system.h"

namespace feedmill {

/// A whole file as an Arrow buffer. Arrays over slices of it are pickled as references to the file,
/// and count among their dataset's `cache_files`.
class MappedBuffer final : public arrow::Buffer {
 public:
  static std::shared_ptr<MappedBuffer> open(const Path& path);

  /// The mapping that a buffer is a slice of, if any.
  static const MappedBuffer* behind(const arrow::Buffer& buffer);

  MappedBuffer(Path path, FileStatus status, std::shared_ptr<const MappedFile> file);

  const Path& path() const { return path_; }
  /// When it was mapped.
  const FileStatus& status() const { return status_; }

 private:
  Path path_;
  FileStatus status_;
  std::shared_ptr<const MappedFile> file_;
};

}  // namespace feedmill
