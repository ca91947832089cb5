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
  TranscodingSource(ByteSource& source, const std::string& encoding)
      : input_(source), converter_(iconv_open("UTF-8", encoding.c_str())) {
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
      if (stuck) *to++ = '\xFF';
      ended_ = stuck || in.empty();
    }
    return static_cast<size_t>(to - out.data());
  }

 private:
  static constexpr size_t kLongestSequence = 16;

  InputWindow input_;
  iconv_t converter_;
  bool ended_ = false;
};

}  // namespace

TextFile::TextFile(const Path& path, const std::string& encoding)
    : file_(path), decompressed_(open_decompressor(file_, path)) {
  if (decompressed_) source_ = decompressed_.get();
  if (encoding != "utf-8") {
    transcoded_ = std::make_unique<TranscodingSource>(*source_, encoding);
    source_ = transcoded_.get();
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
    count = unify_line_ends(out.first(count));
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

void fail_in_text(const Path& path, const std::string& encoding, uint64_t offset,
                  std::string_view problem) {
  int64_t line = 1;
  try {
    TextFile text(path, encoding);
    std::string part(64 * kKiB, '\0');
    while (const size_t count = std::min<uint64_t>(offset, offset > 0 ? text.read(part) : 0)) {
      line += std::count(part.data(), part.data() + count, '\n');
      offset -= count;
    }
  } catch (const DamagedSource&) {  // NOLINT(bugprone-empty-catch): the line of the damage it is.
  }
  fail(ErrorKind::kBadData, "{}, line {}: {}", path.string(), line, problem);
}

}  // namespace feedmill
