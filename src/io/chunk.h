#pragma once

#include <algorithm>
#include <cstdint>

#include "base/bytes.h"
#include "base/memory.h"

namespace feedmill {

/// A stretch of a file that can be parsed by itself. Where chunks end depends on the file alone.
struct Chunk {
  TextBuffer bytes;
  /// Where it starts in the file, in a unit of its reader's choice.
  uint64_t position = 0;
  /// The share of the file's size that it accounts for.
  uint64_t file_bytes = 0;
  /// Whether its last document goes on in the next chunk.
  bool is_open = false;
};

/// The size at which to end a chunk that starts `offset` bytes into its file: small at first, so
/// that small files are shared among threads, then larger, so that large files have few chunks.
constexpr size_t chunk_size_at(uint64_t offset) {
  return std::clamp<uint64_t>(offset / 64, 256 * kKiB, 4 * kMiB);
}

}  // namespace feedmill
