#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace feedmill {

using TokenId = uint32_t;

/// Ids stay below this, which lets tables pack them.
constexpr TokenId kIdLimit = TokenId{1} << 21;

/// A table from token strings to ids.
class Vocabulary {
 public:
  /// Room for `capacity` tokens, which is all that it will take.
  explicit Vocabulary(size_t capacity);

  /// A token that is set again takes the later id.
  void set(std::string_view token, TokenId id);
  std::optional<TokenId> find(std::string_view token) const;

  size_t size() const { return entries_.size(); }
  /// One more than the largest id.
  TokenId id_end() const { return id_end_; }

 private:
  struct Entry {
    uint32_t offset;
    uint32_t size;
    TokenId id;
  };

  size_t find_slot(std::string_view token) const;

  std::string text_;
  std::vector<Entry> entries_;
  std::vector<uint32_t> slots_;  // One more than an index into entries_; 0 if free.
  TokenId id_end_ = 0;
};

}  // namespace feedmill
