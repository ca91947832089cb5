#pragma once

#include "io/document_reader.h"
#include "io/text_chunker.h"

namespace feedmill {

/// The documents of a text or JSON file.
class ChunkedTextReader : public DocumentReader, protected TextChunker {
 public:
  ChunkedTextReader(const DataFile& file, const ReadContext& context)
      : TextChunker(file, {context.options.encoding}), context_(context) {}

  bool read(Chunk& chunk) final {
    identity = cut_chunk(chunk);
    return !identity;
  }
  void parse(const Chunk& chunk, const Sink& sink) const final {
    parse_text(chunk, checked_text(chunk), sink);
  }

 protected:
  /// `text` is the chunk's bytes, and is valid UTF-8.
  virtual void parse_text(const Chunk& chunk, std::string_view text, const Sink& sink) const = 0;

  const ReadContext& context() const { return context_; }

 private:
  const ReadContext& context_;
};

}  // namespace feedmill
