#include "ops/sort.h"

#include <algorithm>
#include <array>
#include <bit>
#include <mutex>

#include "base/job.h"

namespace feedmill {
namespace {

constexpr size_t kMostCompared = 48;
constexpr int kMostDigitBits = 11;
constexpr size_t kBlockEntries = 1 << 16;

struct Entry {
  uint64_t word;
  int64_t row;
};

/// Entries that are equal before one word of one key, and stand in the order of their rows.
struct Range {
  size_t first = 0;
  size_t size = 0;
  size_t key = 0;
  size_t depth = 0;
  bool has_words = false;  ///< Whether the entries hold that word already.
};

/// A radix sort from the weightiest bit. It reads the next word only of rows that are still tied.
class Sorter {
 public:
  Sorter(std::vector<SortKey> keys, size_t rows)
      : keys_(std::move(keys)), job_("Sorting", "rows", rows) {
    entries_.resize(rows);
    spare_.resize(rows);
  }

  std::vector<int64_t> run() {
    const size_t rows = entries_.size();
    job_.for_each(divide_up(rows, kBlockEntries), [&](size_t block) {
      const size_t end = std::min(rows, (block + 1) * kBlockEntries);
      for (size_t row = block * kBlockEntries; row < end; ++row) {
        entries_[row] = {keys_.front().word(static_cast<int64_t>(row), 0),
                         static_cast<int64_t>(row)};
      }
    });

    // Each round cuts the large ranges once, so that the next can share out their parts.
    const size_t large = std::max(kBlockEntries, rows / (4 * thread_count()));
    std::vector<Range> next{{.size = rows, .has_words = true}};
    std::mutex mutex;
    while (!next.empty()) {
      const std::vector<Range> round = std::exchange(next, {});
      job_.for_each(round.size(), [&](size_t index) {
        std::vector<Range> parts;
        cut(round[index], parts);
        size_t finished = round[index].size;
        if (finished > large && parts.size() > 1) {
          const std::scoped_lock lock(mutex);
          for (const Range& part : parts) finished -= next.emplace_back(part).size;
        } else {
          finish(parts);
        }
        job_.advance(finished);
      });
    }

    keys_.clear();
    spare_ = {};
    std::vector<int64_t> order;
    order.reserve(rows);
    for (const Entry& entry : entries_) order.push_back(entry.row);
    return order;
  }

 private:
  void finish(std::vector<Range>& pending) {
    while (!pending.empty()) {
      const Range range = pending.back();
      pending.pop_back();
      cut(range, pending);
    }
  }

  /// Orders a range by some more bits, and adds the parts that are still tied to `parts`.
  void cut(const Range& range, std::vector<Range>& parts) {
    const std::span entries(entries_.data() + range.first, range.size);
    const SortKey& key = keys_[range.key];
    uint64_t in_any = 0;
    uint64_t in_all = ~uint64_t{0};
    for_each(entries, [&](Entry& entry) {
      if (!range.has_words) entry.word = key.word(entry.row, range.depth);
      in_any |= entry.word;
      in_all &= entry.word;
    });
    if (in_any == in_all) return add_tied(range, range.first, range.size, parts);
    if (range.size > kMostCompared) return distribute(range, in_any ^ in_all, parts);

    // Insertion keeps equal words in order.
    for (size_t count = 1; count < entries.size(); ++count) {
      const Entry entry = entries[count];
      size_t place = count;
      for (; place > 0 && entries[place - 1].word > entry.word; --place) {
        entries[place] = entries[place - 1];
      }
      entries[place] = entry;
    }
    for (size_t first = 0, end = 1; first < entries.size(); first = end++) {
      while (end < entries.size() && entries[end].word == entries[first].word) ++end;
      if (end - first > 1) add_tied(range, range.first + first, end - first, parts);
    }
  }

  /// Cuts a range by the digit that starts at the highest of the `differing` bits.
  void distribute(const Range& range, uint64_t differing, std::vector<Range>& parts) {
    const std::span entries(entries_.data() + range.first, range.size);
    const int bits = std::min(kMostDigitBits, static_cast<int>(std::bit_width(range.size)) - 1);
    const int shift = std::max(0, static_cast<int>(std::bit_width(differing)) - bits);
    std::array<size_t, size_t{1} << kMostDigitBits> storage;
    const auto places = std::span(storage).first(size_t{1} << bits);
    const auto place_of = [&](const Entry& entry) -> size_t& {
      return places[(entry.word >> shift) & (places.size() - 1)];
    };

    std::ranges::fill(places, 0);
    for_each(entries, [&](const Entry& entry) { ++place_of(entry); });
    for (size_t first = range.first; size_t& place : places) {
      const size_t size = std::exchange(place, first);
      if (size > 1) parts.push_back({first, size, range.key, range.depth, true});
      first += size;
    }
    for_each(entries, [&](const Entry& entry) { spare_[place_of(entry)++] = entry; });
    std::copy_n(&spare_[range.first], range.size, entries.begin());
  }

  /// Adds entries of a range that have one word, unless no word is left to tell them apart.
  void add_tied(const Range& range, size_t first, size_t size, std::vector<Range>& parts) const {
    if (keys_[range.key].continues(entries_[first].word)) {
      parts.push_back({first, size, range.key, range.depth + 1});
    } else if (range.key + 1 < keys_.size()) {
      parts.push_back({first, size, range.key + 1});
    }
  }

  template <class Visit>
  static void for_each(std::span<Entry> entries, const Visit& visit) {
    while (!entries.empty()) {
      check_cancelled();
      const size_t count = std::min(entries.size(), kBlockEntries);
      for (Entry& entry : entries.first(count)) visit(entry);
      entries = entries.subspan(count);
    }
  }

  std::vector<SortKey> keys_;
  Buffer<Entry> entries_;
  Buffer<Entry> spare_;
  Job job_;
};

}  // namespace

RowIndex sorted_rows(const Table& table, const SortOrder& order) {
  if (table.num_rows() == 0) return RowIndex::range(0, 0);
  std::vector<SortKey> keys = sort_keys(table, order);
  if (keys.empty()) return RowIndex::range(0, table.num_rows());
  return RowIndex::list(Sorter(std::move(keys), table.num_rows()).run());
}

}  // namespace feedmill
