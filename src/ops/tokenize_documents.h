#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/hash.h"
#include "table/token_stream.h"
#include "tokenizer/encoder.h"

namespace feedmill {

/// The tokenize operator, for one thread: gathers documents into a piece of a TokenStream.
template <class Id>
class DocumentTokenizer {
 public:
  /// `eos` follows each document.
  DocumentTokenizer(const Pipeline& pipeline, std::optional<TokenId> eos)
      : pipeline_(pipeline), eos_(eos) {}

  void start_piece();
  /// `text` is padded and valid UTF-8: a document, or a part of one between safe cuts.
  void add(std::string_view text, bool ends_document);

  struct Piece {
    std::string_view bytes;  ///< Valid until the next piece is started.
    int64_t tokens;
  };
  Piece finish_piece();

 private:
  const Pipeline& pipeline_;
  std::optional<TokenId> eos_;
  Pool<Encoder<Id>>::Loan encoder_;
  EncodedDocuments<Id> output_;
};

/// Equal for two operators only if they give the same pieces.
Digest tokenize_recipe(const Pipeline& pipeline, std::optional<TokenId> eos);

}  // namespace feedmill
