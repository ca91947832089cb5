#pragma once

#include <optional>
#include <string>

#include "io/chunk.h"
#include "io/text_file.h"

namespace feedmill {

/// What all readers of text formats share: cutting a file's text into chunks, and naming its lines.
class TextChunker {
 public:
  /// `file` must outlive this, and is opened only when it is first read.
  TextChunker(const DataFile& file, Decoding decoding)
      : file_(file), decoding_(std::move(decoding)) {}
  virtual ~TextChunker() = default;

  /// `position` counts the bytes of the text.
  [[noreturn]] void fail_at(uint64_t position, std::string_view problem) const;
  [[noreturn]] void fail_encoding_at(uint64_t position) const;

 protected:
  struct Cut {
    size_t offset;
    bool inside_document = false;
  };

  /// Returns the identity of the file's content with the last chunk, and nothing before.
  std::optional<Digest> cut_chunk(Chunk& chunk);
  /// Passes over the rest of the file, and returns the identity of its content.
  Digest finish_file();
  /// The chunk's bytes, which are checked to be UTF-8.
  std::string_view checked_text(const Chunk& chunk) const;
  const DataFile& file() const { return file_; }

  /// Sees each stretch of the text once, in order, and may overwrite it. `position` is its start.
  virtual void on_text(std::span<char> /*text*/, uint64_t /*position*/) {}
  virtual void on_end(uint64_t /*position*/) {}
  virtual size_t chunk_size(uint64_t position) const { return chunk_size_at(position); }
  /// The last place past the start of `text` to end a chunk. None lies before `earliest`.
  virtual std::optional<Cut> find_cut(std::string_view text, size_t earliest) = 0;

 private:
  bool fill(TextBuffer& bytes, size_t size);

  const DataFile& file_;
  const Decoding decoding_;
  std::unique_ptr<TextFile> text_;
  std::string carried_;
  uint64_t position_ = 0;
};

}  // namespace feedmill
