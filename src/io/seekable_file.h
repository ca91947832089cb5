#pragma once

#include <arrow/io/type_fwd.h>

#include <functional>
#include <memory>

#include "base/staged_file.h"

namespace feedmill {

/// A file's content for a format that is read out of order. A compressed stream does not allow
/// that, so it is unpacked to a temporary file, which lasts as long as this does.
class SeekableFile {
 public:
  /// Throws DamagedSource if the file cannot be unpacked.
  SeekableFile(const Path& path, const std::function<Path()>& scratch_folder);

  std::shared_ptr<arrow::io::RandomAccessFile> open() const;

 private:
  Path path_;
  std::unique_ptr<StagedFile> unpacked_;
};

}  // namespace feedmill
