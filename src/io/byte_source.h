#pragma once

#include <memory>
#include <span>
#include <stdexcept>
#include <string>

#include "base/hash.h"
#include "base/memory.h"
#include "io/data_files.h"

namespace feedmill {

/// Bytes that are read once, from start to end.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  /// Writes some bytes to `out`, which has room for at least 64, and returns how many: 0 only at
  /// the end.
  virtual size_t read(std::span<char> out) = 0;
};

/// Thrown by a source that cannot go on, after it has given all that it could. Whoever reads the
/// source knows the file and the line, and makes an Error of it.
struct DamagedSource : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A file's own bytes, hashed as they pass.
class FileSource final : public ByteSource {
 public:
  explicit FileSource(const Path& path) : file_(file_system().open(path)) {}

  size_t read(std::span<char> out) override;

  /// The first bytes of the file, without consuming them.
  std::string peek(size_t size) const;
  uint64_t position() const { return position_; }
  /// The identity of the file's content. Reads whatever is left of it.
  Digest finish();

 private:
  std::unique_ptr<ReadableFile> file_;
  uint64_t position_ = 0;
  ContentHasher hasher_;
};

/// The not yet consumed bytes of a source, for a filter that takes them in pieces of its choice.
class InputWindow {
 public:
  explicit InputWindow(ByteSource& source) : source_(source) {}

  /// At least `wanted` bytes, unless the source ends first.
  std::span<char> fill(size_t wanted);
  void consume(size_t count) { start_ += count; }

 private:
  ByteSource& source_;
  TextBuffer buffer_;
  size_t start_ = 0;
};

}  // namespace feedmill
