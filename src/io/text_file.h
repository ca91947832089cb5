#pragma once

#include <string>
#include <string_view>

#include "io/byte_source.h"

namespace feedmill {

/// A file's text as Python's text mode gives it: decompressed, in UTF-8, with "\n" for each kind
/// of line end, and with no leading byte order mark.
///
/// The bytes are not checked here, as that can be done in parallel. Input that is bad in another
/// encoding ends the text with a byte that is bad in UTF-8, so one check finds both.
class TextFile final : public ByteSource {
 public:
  TextFile(const Path& path, const std::string& encoding);

  size_t read(std::span<char> out) override;
  FileSource& file() { return file_; }

 private:
  size_t unify_line_ends(std::span<char> text);

  FileSource file_;
  std::unique_ptr<ByteSource> decompressed_;
  std::unique_ptr<ByteSource> transcoded_;
  ByteSource* source_ = &file_;
  bool at_start_ = true;
  bool after_carriage_return_ = false;
};

/// Fails with `problem`, the file, and the line of the byte at `offset` in its text. Lines are
/// counted only now, by reading the file again.
[[noreturn]] void fail_in_text(const Path& path, const std::string& encoding, uint64_t offset,
                               std::string_view problem);

}  // namespace feedmill
