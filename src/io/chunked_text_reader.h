#pragma once

#include <string>

#include "io/document_reader.h"
#include "io/text_file.h"

namespace feedmill {

/// What the readers of text and of JSON share: cutting a file's text into chunks.
class ChunkedTextReader : public DocumentReader {
 public:
  ChunkedTextReader(const DataFile& file, const ReadContext& context)
      : file_(file), context_(context) {}

  bool read(Chunk& chunk) final;
  void parse(const Chunk& chunk, const Sink& sink) const final;

 protected:
  struct Cut {
    size_t offset;
    bool inside_document;
  };

  /// Sees each stretch of the text once, in order, and may overwrite it. `position` is its start.
  virtual void on_text(std::span<char> /*text*/, uint64_t /*position*/) {}
  virtual void on_end(uint64_t /*position*/) {}
  /// The last place past the start of `text` to end a chunk. None lies before `earliest`.
  virtual std::optional<Cut> find_cut(std::string_view text, size_t earliest) const = 0;
  /// `text` is the chunk's bytes, and is valid UTF-8.
  virtual void parse_text(const Chunk& chunk, std::string_view text, const Sink& sink) const = 0;

  const ReadContext& context() const { return context_; }
  [[noreturn]] void fail_at(uint64_t position, std::string_view problem) const;
  [[noreturn]] void fail_encoding_at(uint64_t position) const;

 private:
  bool fill(TextBuffer& bytes, size_t size);

  const DataFile& file_;
  const ReadContext& context_;
  std::unique_ptr<TextFile> text_;
  std::string carried_;
  uint64_t position_ = 0;
};

}  // namespace feedmill
