#include "io/text_chunker.h"

#include <limits>

#include "base/fail.h"
#include "base/utf8.h"

namespace feedmill {
namespace {

constexpr size_t kMaxChunkSize = 2 * kGiB - 8 * kMiB;
constexpr size_t kLeastRoom = 128;

}  // namespace

// Reads until there are `size` bytes, and returns false if the text ends first.
bool TextChunker::fill(TextBuffer& bytes, size_t size) {
  try {
    while (bytes.size() < size) {
      const size_t room = std::max(size - bytes.size(), kLeastRoom);
      const size_t count = text_->read({bytes.make_room(room), room});
      if (count == 0) return false;
      on_text({bytes.end(), count}, position_ + bytes.size());
      bytes.resize(bytes.size() + count);
    }
    return true;
  } catch (const DamagedSource& damage) {
    fail_at(std::numeric_limits<uint64_t>::max(), damage.what());
  }
}

std::optional<Digest> TextChunker::cut_chunk(Chunk& chunk) {
  if (!text_) text_ = std::make_unique<TextFile>(file_.path, decoding_);
  const uint64_t file_position = text_->file().position();
  const size_t step = chunk_size(position_);
  chunk.bytes.assign(carried_);
  chunk.position = position_;
  std::optional<Cut> cut;
  for (size_t size = carried_.size() + step, searched = 0; !cut;
       searched = size, size += std::max(step, size / 8)) {
    if (size > kMaxChunkSize) fail_at(position_, "2 GiB of text have no place to cut them");
    if (!fill(chunk.bytes, size)) break;
    cut = find_cut({chunk.bytes.data(), size}, searched);
  }
  chunk.file_bytes = text_->file().position() - file_position;
  chunk.is_open = cut && cut->inside_document;
  if (!cut) {
    on_end(position_ + chunk.bytes.size());
    return finish_file();
  }
  carried_.assign(chunk.bytes.begin() + cut->offset, chunk.bytes.end());
  chunk.bytes.resize(cut->offset);
  position_ += cut->offset;
  return std::nullopt;
}

Digest TextChunker::finish_file() {
  const Digest identity = text_->file().finish();
  text_.reset();
  std::string().swap(carried_);
  return identity;
}

std::string_view TextChunker::checked_text(const Chunk& chunk) const {
  const std::string_view text = bytes_of(chunk.bytes);
  if (const auto offset = find_invalid_utf8(text)) fail_encoding_at(chunk.position + *offset);
  return text;
}

void TextChunker::fail_encoding_at(uint64_t position) const {
  const std::string& encoding = decoding_.encoding;
  fail_at(position, fmt::format("the text is not valid {}; if the file has another encoding, name "
                                "it with encoding= (--encoding)",
                                encoding == "utf-8" ? "UTF-8" : encoding));
}

void TextChunker::fail_at(uint64_t position, std::string_view problem) const {
  file_.check_unchanged();
  fail_in_text(file_.path, decoding_, position, problem);
}

}  // namespace feedmill
