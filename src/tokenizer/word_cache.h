#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/bytes.h"
#include "base/hash.h"
#include "base/memory.h"

namespace feedmill {

/// Stands for some bytes of text: the bytes themselves up to kMaxInline, else 120 bits of their
/// hash. The top byte holds their number, so no key is zero.
struct WordKey {
  static constexpr size_t kMaxInline = 15;

  uint64_t low;
  uint64_t high;

  /// `text` is padded and not empty.
  static WordKey of(std::string_view text) {
    if (text.size() > kMaxInline) [[unlikely]] {
      const Digest digest = hash_bytes(text);
      return {digest.low, digest.high >> 8 | uint64_t{kMaxInline + 1} << 56};
    }
    const auto& mask = kMasks[text.size()];
    return {load<uint64_t>(text.data()) & mask[0],
            (load<uint64_t>(text.data() + 8) & mask[1]) | uint64_t{text.size()} << 56};
  }

  /// The key for the same bytes as a fragment of a word, whose ids may differ from a word's.
  WordKey as_fragment() const { return {low, high | uint64_t{1} << 63}; }

  /// Good in its high bits.
  uint64_t hash() const { return low * 0x9E3779B97F4A7C15 + high * 0xD6E8FEB86659FD93; }

  /// Zero for equal keys. Unlike a comparison, it gives compilers no reason to branch.
  uint64_t difference(WordKey other) const { return (low ^ other.low) | (high ^ other.high); }

 private:
  static constexpr auto kMasks = [] {
    std::array<std::array<uint64_t, 2>, kMaxInline + 1> masks{};
    for (size_t size = 0; size <= kMaxInline; ++size) {
      for (size_t byte = 0; byte < size; ++byte) masks[size][byte / 8] |= 0xFFULL << byte % 8 * 8;
    }
    return masks;
  }();
};

/// Remembers the ids of recent words, for one thread. It grows with the text up to a bound, and
/// forgets a word when two newer ones fall into its bucket.
template <class Id>
class WordCache {
 public:
  /// read() may write this many ids past those that it reports.
  static constexpr size_t kSlack = 16 / sizeof(Id);

  struct Value {
    std::array<char, 15> ids;  // Or, if there are too many, their offset in the overflow.
    uint8_t count;
  };
  struct alignas(64) Bucket {
    WordKey keys[2];
    Value values[2];
  };

  WordCache() : table_(kFirstSize), shift_(shift_for(kFirstSize)) {}

  /// Copies in whole steps of kSlack ids, and returns the end of the `count` that matter.
  static Id* copy_with_slack(const Id* ids, size_t count, Id* out) {
    for (size_t done = 0; done < count; done += kSlack) {
      std::memcpy(out + done, ids + done, kSlack * sizeof(Id));
    }
    return out + count;
  }

  /// Stays valid until maintain(). A loop can keep it in registers.
  struct Buckets {
    Bucket* first;
    int shift;

    Bucket* of(WordKey key) const { return first + (key.hash() >> shift); }
  };
  Buckets buckets() const { return {static_cast<Bucket*>(table_.data()), shift_}; }
  Bucket* bucket_of(WordKey key) const { return buckets().of(key); }

  /// Writes the key's ids and advances `out`, or returns false.
  [[gnu::always_inline]] bool read(const Bucket& bucket, WordKey key, Id*& out) const {
    const uint64_t first = bucket.keys[0].difference(key);
    const uint64_t second = bucket.keys[1].difference(key);
    const Value& value = bucket.values[first != 0];
    if (std::min(first, second) != 0) [[unlikely]] {
      return false;
    }
    const size_t count = value.count;
    if (count <= kMaxInlineIds) [[likely]] {
      std::memcpy(out, &value, sizeof value);
    } else {
      copy_with_slack(&overflow_[load<uint32_t>(value.ids.data())], count, out);
    }
    out += count;
    return true;
  }

  /// `ids` holds at most 255, and is followed by kSlack readable ones.
  void insert(WordKey key, std::span<const Id> ids) {
    Bucket& bucket = *bucket_of(key);
    if (bucket.keys[0].difference(key) == 0) return;
    auto value = load<Value>(ids.data());
    value.count = static_cast<uint8_t>(ids.size());
    if (ids.size() > kMaxInlineIds) {
      if (overflow_is_full()) return;
      const auto offset = static_cast<uint32_t>(overflow_.size());
      std::memcpy(value.ids.data(), &offset, sizeof offset);
      overflow_.append(ids);
    }
    put(bucket, key, value);
    ++inserts_;
  }

  /// Grows the table if it is crowded, and starts afresh if the overflow is full.
  void maintain() {
    if (overflow_is_full()) [[unlikely]] {
      std::memset(table_.data(), 0, table_.size());
      overflow_.clear();
    }
    // Fresh memory is dear, so the last step waits until the text has shown itself to be large.
    const size_t turnovers = table_.size() * 4 == kLastSize ? 12 : 1;
    if (inserts_ > turnovers * table_.size() / sizeof(Bucket) && table_.size() < kLastSize)
        [[unlikely]] {
      grow();
    }
  }

 private:
  static constexpr size_t kMaxInlineIds = kSlack - 1;
  static constexpr size_t kFirstSize = 128 * kKiB;
  static constexpr size_t kLastSize = 32 * kMiB;
  static constexpr size_t kOverflowSize = 24 * kMiB;

  static int shift_for(size_t size) { return 64 - std::countr_zero(size / sizeof(Bucket)); }

  static void put(Bucket& bucket, WordKey key, Value value) {
    bucket = {{key, bucket.keys[0]}, {value, bucket.values[0]}};
  }

  bool overflow_is_full() const { return overflow_.size() * sizeof(Id) >= kOverflowSize; }

  void grow() {
    const size_t size = table_.size() * (table_.size() == kFirstSize ? 16 : 4);
    const Pages old = std::exchange(table_, Pages(size));
    shift_ = shift_for(size);
    for (const Bucket& bucket :
         std::span(static_cast<const Bucket*>(old.data()), old.size() / sizeof(Bucket))) {
      for (const int way : {1, 0}) {
        const WordKey key = bucket.keys[way];
        if (key.high != 0) put(*bucket_of(key), key, bucket.values[way]);
      }
    }
  }

  Pages table_;
  int shift_;
  size_t inserts_ = 0;
  Buffer<Id> overflow_;
};

}  // namespace feedmill
