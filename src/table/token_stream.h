#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/memory.h"

namespace feedmill {

/// The ids of many documents as one flat sequence, stored in pieces.
///
/// A piece is its ids, of 16 or 32 bits, padded to four bytes; then, as uint32, the number of ids
/// in the piece before each end of a document. A document may go on through many pieces.
class TokenStream {
 public:
  struct Piece {
    std::shared_ptr<arrow::Buffer> bytes;
    int64_t tokens;
  };

  /// Completes a piece in the buffer that holds its ids, and returns its bytes.
  template <class Id>
  static std::string_view finish_piece(Buffer<Id>& ids, std::span<const uint32_t> document_ends);

  /// `id_size` is 2 or 4.
  TokenStream(std::vector<Piece> pieces, size_t id_size);

  const std::vector<Piece>& pieces() const { return pieces_; }
  size_t id_size() const { return id_size_; }
  int64_t tokens() const { return starts_.back(); }
  int64_t documents() const { return first_documents_.back(); }

  /// The position of a document's first id; for documents(), that of the end.
  int64_t document_start(int64_t document) const;
  /// Fills `out` with the ids from position `first`.
  void copy(int64_t first, std::span<int32_t> out) const;

 private:
  std::span<const uint32_t> document_ends(const Piece& piece) const;

  std::vector<Piece> pieces_;
  size_t id_size_;
  std::vector<int64_t> starts_{0};           // Of each piece, then the end.
  std::vector<int64_t> first_documents_{0};  // The number that end before each piece, then all.
};

}  // namespace feedmill
