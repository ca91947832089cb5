#pragma once

#include <arrow/io/type_fwd.h>

#include <memory>

#include "base/file_system.h"
#include "base/staged_file.h"

// Arrow's views of our files, so that its readers and writers pass through the file seam too.
// An Error from the file system leaves through Arrow as the exception that it is.

namespace feedmill {

std::shared_ptr<arrow::io::RandomAccessFile> open_for_arrow(const Path& path);

/// `file` must outlive the stream, and is not finished by it.
std::shared_ptr<arrow::io::OutputStream> output_for_arrow(StagedFile& file);

}  // namespace feedmill
