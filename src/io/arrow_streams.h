#pragma once

#include <arrow/io/type_fwd.h>

#include <functional>
#include <memory>

#include "base/file_system.h"
#include "base/staged_file.h"

// Arrow's views of our files, so that its readers and writers pass through the file seam too.
// An Error from the file system leaves through Arrow as the exception that it is.

namespace feedmill {

std::shared_ptr<arrow::io::RandomAccessFile> open_for_arrow(const Path& path);

/// Takes the bytes of a file in order, from one thread at a time.
using ByteSink = std::function<void(std::string_view bytes)>;

std::shared_ptr<arrow::io::OutputStream> output_for_arrow(ByteSink sink);

}  // namespace feedmill
