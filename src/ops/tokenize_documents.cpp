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
  ids_.clear();
  document_ends_.clear();
}

template <class Id>
void DocumentTokenizer<Id>::add(std::string_view text, bool ends_document) {
  if (text.size() < kSharedDocumentSize) {
    encoder_->encode(text, ids_);
  } else {
    encode_in_parallel(pipeline_, text, ids_);
  }
  if (!ends_document) return;
  if (eos_) ids_.push_back(static_cast<Id>(*eos_));
  document_ends_.push_back(static_cast<uint32_t>(ids_.size()));
}

template <class Id>
typename DocumentTokenizer<Id>::Piece DocumentTokenizer<Id>::finish_piece() {
  const auto tokens = static_cast<int64_t>(ids_.size());
  return {TokenStream::finish_piece(ids_, document_ends_), tokens};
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
