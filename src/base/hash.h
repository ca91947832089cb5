#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace feedmill {

/// 128 bits that stand for some content.
struct Digest {
  uint64_t low = 0;
  uint64_t high = 0;

  /// A digest that no other thread, process or machine draws.
  static Digest random();

  std::string hex() const;
  auto operator<=>(const Digest&) const = default;
};

/// XXH3 with 128 bits.
Digest hash_bytes(std::string_view bytes);

/// Hashes content that arrives in parts; where the parts are cut does not matter. The digest is a
/// hash of the hashes of fixed blocks, so that blocks could also be hashed apart.
class ContentHasher {
 public:
  ContentHasher();
  ~ContentHasher();
  ContentHasher(const ContentHasher&) = delete;
  ContentHasher& operator=(const ContentHasher&) = delete;

  void update(std::string_view bytes);
  Digest digest() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace feedmill

template <>
struct std::hash<feedmill::Digest> {
  size_t operator()(const feedmill::Digest& digest) const noexcept { return digest.low; }
};
