#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "base/hash.h"
#include "base/pool.h"
#include "tokenizer/added_tokens.h"
#include "tokenizer/bpe.h"
#include "tokenizer/normalizer.h"
#include "tokenizer/pre_tokenizer.h"

namespace feedmill {

template <class Id>
class Encoder;

/// A compiled tokenizer.json. Immutable, and shared by the threads that encode with it.
class Pipeline {
 public:
  /// `digest` identifies the definition.
  Pipeline(const Definition& tokenizer, Digest digest);
  ~Pipeline();
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  const Bpe model;
  const Normalizer normalizer;
  const PreTokenizer pre_tokenizer;
  const std::vector<AddedToken> added_tokens;
  const AddedTokenFinder raw_tokens;
  const AddedTokenFinder normalized_tokens;
  /// Equal for two pipelines only if they give the same ids.
  const Digest digest;
  /// One more than the largest id.
  const TokenId id_end;

  std::optional<TokenId> token_to_id(std::string_view token) const;
  bool ids_fit_16_bits() const { return id_end <= 1 << 16; }

  /// The last offset from `earliest` at which a document can be cut so that its two sides, encoded
  /// apart, give the ids of the whole. `start` is the document's start, or follows an earlier cut;
  /// it may end anywhere, and need not be valid UTF-8.
  std::optional<size_t> find_last_cut(std::string_view start, size_t earliest = 0) const;

  /// An encoder for the caller alone, whose cache may be warm from earlier use.
  template <class Id>
  Pool<Encoder<Id>>::Loan borrow_encoder() const {
    return std::get<Pool<Encoder<Id>>>(encoders_).borrow(*this);
  }

 private:
  bool is_cut(std::string_view text, size_t offset, size_t context) const;

  mutable std::tuple<Pool<Encoder<uint16_t>>, Pool<Encoder<int32_t>>> encoders_;
};

}  // namespace feedmill
