#pragma once

#include "io/byte_source.h"

namespace feedmill {

/// The decompressed content of a gzip, zstd or bzip2 file, which is told by its first bytes and
/// may have many members. Null for any other file.
std::unique_ptr<ByteSource> open_decompressor(FileSource& file, const Path& path);

}  // namespace feedmill
