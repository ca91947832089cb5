#include "table/token_stream.h"

#include <arrow/buffer.h>

#include <algorithm>

#include "base/bytes.h"

namespace feedmill {

template <class Id>
std::string_view TokenStream::finish_piece(Buffer<Id>& ids,
                                           std::span<const uint32_t> document_ends) {
  while (ids.size() * sizeof(Id) % sizeof(uint32_t) != 0) ids.push_back(0);
  const size_t extra = document_ends.size_bytes() / sizeof(Id);
  std::ranges::copy(bytes_of(document_ends), reinterpret_cast<char*>(ids.make_room(extra)));
  ids.resize(ids.size() + extra);
  return bytes_of(ids);
}

template std::string_view TokenStream::finish_piece(Buffer<uint16_t>&, std::span<const uint32_t>);
template std::string_view TokenStream::finish_piece(Buffer<int32_t>&, std::span<const uint32_t>);

TokenStream::TokenStream(std::vector<Piece> pieces, size_t id_size)
    : pieces_(std::move(pieces)), id_size_(id_size) {
  for (const Piece& piece : pieces_) {
    starts_.push_back(starts_.back() + piece.tokens);
    first_documents_.push_back(first_documents_.back() + std::ssize(document_ends(piece)));
  }
}

std::span<const uint32_t> TokenStream::document_ends(const Piece& piece) const {
  const size_t id_bytes = static_cast<size_t>(piece.tokens) * id_size_;
  return piece.bytes->span_as<uint32_t>().subspan(divide_up(id_bytes, sizeof(uint32_t)));
}

int64_t TokenStream::document_start(int64_t document) const {
  if (document == 0) return 0;
  const auto index = static_cast<size_t>(std::ranges::lower_bound(first_documents_, document) -
                                         first_documents_.begin() - 1);
  return starts_[index] +
         document_ends(pieces_[index])[static_cast<size_t>(document - 1 - first_documents_[index])];
}

void TokenStream::copy(int64_t first, std::span<int32_t> out) const {
  auto index = static_cast<size_t>(std::ranges::upper_bound(starts_, first) - starts_.begin() - 1);
  for (int64_t skipped = first - starts_[index]; !out.empty(); ++index, skipped = 0) {
    const Piece& piece = pieces_[index];
    const size_t count = std::min(out.size(), static_cast<size_t>(piece.tokens - skipped));
    const void* ids = piece.bytes->data();
    if (id_size_ == sizeof(uint16_t)) {
      std::copy_n(static_cast<const uint16_t*>(ids) + skipped, count, out.data());
    } else {
      std::copy_n(static_cast<const int32_t*>(ids) + skipped, count, out.data());
    }
    out = out.subspan(count);
  }
}

}  // namespace feedmill
