#include "base/hash.h"

#include <fmt/core.h>
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>
#ifdef FEEDMILL_XXHASH_DISPATCH
#include <xxh_x86dispatch.h>  // Redirects the XXH3 calls to the widest vectors of this CPU.
#endif

#include <random>
#include <span>

#include "base/bytes.h"

namespace feedmill {
namespace {

constexpr size_t kBlockSize = kMiB;

Digest to_digest(XXH128_hash_t hash) { return {hash.low64, hash.high64}; }

}  // namespace

Digest Digest::random() {
  // Drawn from the system each time: a generator's state would be shared with forked children.
  std::random_device device("/dev/urandom");
  std::uniform_int_distribution<uint64_t> bits;
  return {bits(device), bits(device)};
}

std::string Digest::hex() const { return fmt::format("{:016x}{:016x}", high, low); }

Digest hash_bytes(std::string_view bytes) {
  return to_digest(XXH3_128bits(bytes.data(), bytes.size()));
}

struct ContentHasher::State {
  XXH3_state_t block{};
  size_t block_size = 0;
  std::string finished_blocks;

  void append_block_digest(std::string& digests) const {
    const Digest digest = to_digest(XXH3_128bits_digest(&block));
    digests += bytes_of(std::span(&digest, 1));
  }
};

ContentHasher::ContentHasher() : state_(std::make_unique<State>()) {
  XXH3_128bits_reset(&state_->block);
}

ContentHasher::~ContentHasher() = default;

void ContentHasher::update(std::string_view bytes) {
  while (!bytes.empty()) {
    const size_t taken = std::min(bytes.size(), kBlockSize - state_->block_size);
    XXH3_128bits_update(&state_->block, bytes.data(), taken);
    bytes.remove_prefix(taken);
    state_->block_size += taken;
    if (state_->block_size == kBlockSize) {
      state_->append_block_digest(state_->finished_blocks);
      XXH3_128bits_reset(&state_->block);
      state_->block_size = 0;
    }
  }
}

Digest ContentHasher::digest() const {
  std::string digests = state_->finished_blocks;
  state_->append_block_digest(digests);
  return hash_bytes(digests);
}

}  // namespace feedmill
