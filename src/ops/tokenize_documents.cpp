#include "ops/tokenize_documents.h"

#include "base/key.h"

namespace feedmill {
namespace {

// Raise it with any change to the ids of a text, to the reading of files, or to a piece's layout.
constexpr int64_t kVersion = 1;

// A document this long is so much more than a chunk that other threads would run out of work.
constexpr size_t kSharedDocumentSize = 8 * kMiB;

}  // namespace

template <class Id>
void DocumentTokenizer<Id>::start_piece() {
  if (!encoder_) encoder_ = pipeline_.borrow_encoder<Id>();
  encoder_->start(output_);
}

template <class Id>
void DocumentTokenizer<Id>::add(std::string_view text, bool ends_document) {
  if (text.size() < kSharedDocumentSize) {
    encoder_->add_text(text);
  } else {
    encoder_->flush();
    encode_in_parallel(pipeline_, text, output_.ids);
  }
  if (!ends_document) return;
  if (eos_) encoder_->add_token(*eos_);
  encoder_->end_document();
}

template <class Id>
typename DocumentTokenizer<Id>::Piece DocumentTokenizer<Id>::finish_piece() {
  encoder_->flush();
  const int64_t tokens = std::ssize(output_.ids);
  return {TokenStream::finish_piece(output_.ids, output_.document_ends), tokens};
}

template class DocumentTokenizer<uint16_t>;
template class DocumentTokenizer<int32_t>;

Digest tokenize_recipe(const Pipeline& pipeline, std::optional<TokenId> eos) {
  return Key("tokenize")
      .number(kVersion)
      .text(Unicode::oracle_version())
      .digest(pipeline.digest)
      .number(eos ? int64_t{*eos} : -1)
      .finish();
}

}  // namespace feedmill
