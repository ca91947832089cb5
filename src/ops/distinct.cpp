#include "ops/distinct.h"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <utility>

#include "base/job.h"
#include "ops/row_keys.h"
#include "table/columns.h"

namespace feedmill {
namespace {

constexpr int64_t kUnitRows = 1 << 16;
constexpr int64_t kBlockRows = 512;
constexpr int kPartitionBits = 6;
constexpr size_t kPartitions = size_t{1} << kPartitionBits;
constexpr int kRecentBits = 11;

/// A row that may be the first with its key.
struct Candidate {
  Digest key;
  int64_t row;
};
using Partitions = std::array<std::vector<Candidate>, kPartitions>;

size_t unit_count(const Table& table) { return divide_up(table.num_rows(), kUnitRows); }

/// Calls `visit(key, row)` for each row from `first` and before `end`.
template <class Visit>
void for_each_key(const Table& table, int64_t first, int64_t end, const Visit& visit) {
  std::array<Digest, kBlockRows> block;
  for (int64_t row = first; row < end;) {
    check_cancelled();
    const auto keys = std::span(block).first(std::min(kBlockRows, end - row));
    row_keys(table, row, keys);
    for (const Digest& key : keys) visit(key, row++);
  }
}

/// Leaves out rows whose key was seen a short while ago: nearly all, if there are few values.
Partitions find_candidates(const Table& table, int64_t first, int64_t end) {
  Partitions partitions;
  std::vector<std::optional<Digest>> recent(size_t{1} << kRecentBits);
  for_each_key(table, first, end, [&](const Digest& key, int64_t row) {
    const uint64_t hash = KeyHash()(key);
    std::optional<Digest>& seen = recent[hash >> (64 - kRecentBits)];
    if (seen == key) return;
    seen = key;
    partitions[hash >> (64 - kPartitionBits)].push_back({key, row});
  });
  return partitions;
}

/// Sets the row of each candidate of one partition to -1 if an earlier one has its key.
void strike_repeats(std::span<Partitions> units, size_t partition) {
  size_t count = 0;
  for (const Partitions& unit : units) count += unit[partition].size();
  const int bits = static_cast<int>(std::bit_width(count)) + 1;
  std::vector<const Digest*> slots(size_t{1} << bits);
  for (Partitions& unit : units) {
    check_cancelled();
    for (Candidate& candidate : unit[partition]) {
      size_t slot = (KeyHash()(candidate.key) << kPartitionBits) >> (64 - bits);
      while (slots[slot] != nullptr && *slots[slot] != candidate.key) {
        slot = (slot + 1) & (slots.size() - 1);
      }
      if (slots[slot] != nullptr) {
        candidate.row = -1;
      } else {
        slots[slot] = &candidate.key;
      }
    }
  }
}

bool only_reorders(const IndexedColumn& column) {
  if (column.size() != column.base()->size()) return false;
  std::vector<bool> taken(column.size());
  for (int64_t position = 0; position < column.size(); ++position) {
    if (taken[column.rows()[position]]) return false;
    taken[column.rows()[position]] = true;
  }
  return true;
}

}  // namespace

RowIndex first_occurrences(const Table& table) {
  std::vector<Partitions> units(unit_count(table));
  Job job("Comparing", "rows", table.num_rows());
  job.for_each(units.size(), [&](size_t unit) {
    const int64_t first = static_cast<int64_t>(unit) * kUnitRows;
    const int64_t end = std::min(first + kUnitRows, table.num_rows());
    units[unit] = find_candidates(table, first, end);
    job.advance(end - first);
  });
  job.for_each(kPartitions, [&](size_t partition) { strike_repeats(units, partition); });

  std::vector<int64_t> rows;
  for (size_t unit = 0; unit < units.size(); ++unit) {
    std::array<uint64_t, kUnitRows / 64> kept{};
    for (const auto& partition : std::exchange(units[unit], {})) {
      for (const auto& [key, row] : partition) {
        if (row >= 0) kept[row % kUnitRows / 64] |= uint64_t{1} << (row % 64);
      }
    }
    for (auto first = static_cast<int64_t>(unit) * kUnitRows; uint64_t bits : kept) {
      for (; bits != 0; bits &= bits - 1) rows.push_back(first + std::countr_zero(bits));
      first += 64;
    }
  }
  return RowIndex::list(std::move(rows));
}

Table unique_values(const Table& table, std::string_view column) {
  Table values = table.select_columns({table.column_index(column)});
  const auto* view = dynamic_cast<const IndexedColumn*>(values.columns().front().get());
  if (view != nullptr && only_reorders(*view)) {
    values = Table(values.schema(), {view->base()}, values.origin().then(Key("stored order")));
  }
  return values.select_rows(first_occurrences(values));
}

std::vector<int64_t> starts_of_equal_runs(const Table& table) {
  std::vector<std::vector<int64_t>> units(unit_count(table));
  Job job("Comparing", "rows", table.num_rows());
  job.for_each(units.size(), [&](size_t unit) {
    const int64_t first = static_cast<int64_t>(unit) * kUnitRows;
    const int64_t end = std::min(first + kUnitRows, table.num_rows());
    std::optional<Digest> previous;
    for_each_key(table, std::max<int64_t>(first - 1, 0), end, [&](const Digest& key, int64_t row) {
      if (std::exchange(previous, key) != key && row >= first) units[unit].push_back(row);
    });
    job.advance(end - first);
  });
  std::vector<int64_t> starts;
  for (const auto& unit : units) starts.insert(starts.end(), unit.begin(), unit.end());
  starts.push_back(table.num_rows());
  return starts;
}

}  // namespace feedmill
