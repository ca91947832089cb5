#pragma once

#include <string>
#include <string_view>

#include "io/byte_source.h"

namespace feedmill {

/// What becomes of bytes that are not valid in their encoding, as Python's `errors` names it.
enum class BadBytes : uint8_t { kStrict, kIgnore, kReplace };

struct Decoding {
  std::string encoding = "utf-8";  ///< As iconv names it.
  BadBytes bad_bytes = BadBytes::kStrict;
  bool keeps_line_ends = false;
};

/// A file's text as Python's text mode gives it: decompressed, in UTF-8, with "\n" for each kind
/// of line end unless they are kept, and with no leading byte order mark.
///
/// The bytes are not checked here, as that can be done in parallel. Input that is bad in another
/// encoding ends the text with a byte that is bad in UTF-8, so one check finds both.
class TextFile final : public ByteSource {
 public:
  TextFile(const Path& path, const Decoding& decoding);

  size_t read(std::span<char> out) override;
  FileSource& file() { return file_; }

 private:
  size_t unify_line_ends(std::span<char> text);

  FileSource file_;
  std::unique_ptr<ByteSource> decompressed_;
  std::unique_ptr<ByteSource> transcoded_;
  std::unique_ptr<ByteSource> repaired_;
  ByteSource* source_ = &file_;
  bool keeps_line_ends_;
  bool at_start_ = true;
  bool after_carriage_return_ = false;
};

/// Fails with `problem`, the file, and the line of the byte at `offset` in its text. Lines are
/// counted only now, by reading the file again.
[[noreturn]] void fail_in_text(const Path& path, const Decoding& decoding, uint64_t offset,
                               std::string_view problem);

}  // namespace feedmill
