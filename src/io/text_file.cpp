#include "io/text_file.h"

#include <iconv.h>

#include <algorithm>
#include <cerrno>

#include "base/bytes.h"
#include "base/fail.h"
#include "base/utf8.h"
#include "io/decompress.h"

namespace feedmill {
namespace {

class TranscodingSource final : public ByteSource {
 public:
  TranscodingSource(ByteSource& source, const std::string& encoding, bool stops_at_bad_bytes)
      : input_(source),
        converter_(iconv_open("UTF-8", encoding.c_str())),
        code_unit_(encoding.starts_with("utf-32")   ? 4
                   : encoding.starts_with("utf-16") ? 2
                                                    : 1),
        stops_at_bad_bytes_(stops_at_bad_bytes) {
    if (reinterpret_cast<intptr_t>(converter_) == -1) {
      fail(ErrorKind::kInvalidArgument, "unknown encoding '{}'", encoding);
    }
  }
  ~TranscodingSource() override { iconv_close(converter_); }
  TranscodingSource(const TranscodingSource&) = delete;
  TranscodingSource& operator=(const TranscodingSource&) = delete;

  size_t read(std::span<char> out) override {
    char* to = out.data();
    size_t room = out.size();
    while (!ended_ && to == out.data()) {
      const std::span<char> in = input_.fill(kLongestSequence);
      char* from = in.empty() ? nullptr : in.data();  // Null gives out a character held back.
      size_t left = in.size();
      iconv(converter_, &from, &left, &to, &room);
      input_.consume(in.size() - left);
      const bool stuck = !in.empty() && left == in.size() && to == out.data();
      if (stuck) {
        *to++ = '\xFF';
        input_.consume(std::min(code_unit_, in.size()));
      }
      ended_ = (stuck && stops_at_bad_bytes_) || in.empty();
    }
    return static_cast<size_t>(to - out.data());
  }

 private:
  static constexpr size_t kLongestSequence = 16;

  InputWindow input_;
  iconv_t converter_;
  size_t code_unit_;
  bool stops_at_bad_bytes_;
  bool ended_ = false;
};

// Puts a replacement for each stretch that is not UTF-8.
class RepairingSource final : public ByteSource {
 public:
  RepairingSource(ByteSource& source, std::string_view replacement)
      : input_(source), replacement_(replacement) {}

  size_t read(std::span<char> out) override {
    while (true) {
      const std::string_view in = bytes_of(input_.fill(kLongestCharacter));
      const std::string_view piece = in.substr(0, std::min(out.size(), kPieceSize));
      // A character that is cut off by the piece's end is whole at the start of the next.
      const size_t valid = find_invalid_utf8(piece).value_or(piece.size());
      if (valid > 0 || in.empty()) {
        input_.consume(valid);
        return piece.copy(out.data(), valid);
      }
      input_.consume(bad_stretch_size(in));
      if (!replacement_.empty()) return replacement_.copy(out.data(), out.size());
    }
  }

 private:
  static constexpr size_t kLongestCharacter = 4;
  static constexpr size_t kPieceSize = 2 * kKiB;  // Is checked again after each bad stretch in it.

  // Unicode's "maximal subpart": the bytes that could still have begun a character.
  static size_t bad_stretch_size(std::string_view text) {
    const auto lead = static_cast<uint8_t>(text[0]);
    if (lead < 0xE0 || lead > 0xF4 || text.size() < 2) return 1;
    const auto second = static_cast<uint8_t>(text[1]);
    const int lowest = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    const int highest = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    if (second < lowest || second > highest) return 1;
    return text.size() > 2 && is_continuation(text[2]) ? 3 : 2;
  }

  InputWindow input_;
  std::string_view replacement_;
};

}  // namespace

TextFile::TextFile(const Path& path, const Decoding& decoding)
    : file_(path),
      decompressed_(open_decompressor(file_, path)),
      keeps_line_ends_(decoding.keeps_line_ends) {
  if (decompressed_) source_ = decompressed_.get();
  const bool is_strict = decoding.bad_bytes == BadBytes::kStrict;
  if (decoding.encoding != "utf-8") {
    transcoded_ = std::make_unique<TranscodingSource>(*source_, decoding.encoding, is_strict);
    source_ = transcoded_.get();
  }
  if (!is_strict) {
    repaired_ = std::make_unique<RepairingSource>(
        *source_, decoding.bad_bytes == BadBytes::kReplace ? "\uFFFD" : "");
    source_ = repaired_.get();
  }
}

size_t TextFile::read(std::span<char> out) {
  while (true) {
    size_t count = source_->read(out);
    if (count == 0) return 0;
    if (std::exchange(at_start_, false)) {
      for (size_t more = 1; more > 0 && count < kByteOrderMark.size(); count += more) {
        more = source_->read(out.subspan(count));
      }
      if (std::string_view(out.data(), count).starts_with(kByteOrderMark)) {
        count -= kByteOrderMark.size();
        std::memmove(out.data(), &out[kByteOrderMark.size()], count);
      }
    }
    if (!keeps_line_ends_) count = unify_line_ends(out.first(count));
    if (count > 0) return count;
  }
}

size_t TextFile::unify_line_ends(std::span<char> text) {
  char* to = text.data();
  for (std::string_view rest(text.data(), text.size()); !rest.empty();) {
    if (after_carriage_return_ && rest.front() == '\n') rest.remove_prefix(1);
    const size_t line = std::min(rest.find('\r'), rest.size());
    if (to != rest.data()) std::memmove(to, rest.data(), line);
    to += line;
    after_carriage_return_ = line < rest.size();
    if (after_carriage_return_) *to++ = '\n';
    rest.remove_prefix(std::min(line + 1, rest.size()));
  }
  return static_cast<size_t>(to - text.data());
}

void fail_in_text(const Path& path, const Decoding& decoding, uint64_t offset,
                  std::string_view problem) {
  int64_t line = 1;
  try {
    TextFile text(path, decoding);
    char previous = 0;
    std::string part(64 * kKiB, '\0');
    while (const size_t count = std::min<uint64_t>(offset, offset > 0 ? text.read(part) : 0)) {
      for (const char byte : std::span(part).first(count)) {
        line += byte == '\r' || (byte == '\n' && previous != '\r') ? 1 : 0;
        previous = byte;
      }
      offset -= count;
    }
  } catch (const DamagedSource&) {  // NOLINT(bugprone-empty-catch): the line of the damage it is.
  }
  fail(ErrorKind::kBadData, "{}, line {}: {}", path.string(), line, problem);
}

}  // namespace feedmill
