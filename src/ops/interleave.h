#pragma once

#include <span>
#include <vector>

#include "table/row_index.h"

namespace feedmill {

/// When a mix of sources ends.
enum class Stopping : uint8_t {
  kFirstExhausted,
  kAllExhausted,  ///< A source that ends early starts again.
  kAllExhaustedWithoutReplacement,
};

/// Mixes the rows of several sources, which it numbers as if the sources were concatenated.
class Interleaver {
 public:
  Interleaver(const std::vector<int64_t>& lengths, Stopping stopping);

  /// Fails if drawing sources with these chances would meet an empty source, or never end.
  void check_probabilities(const std::vector<double>& probabilities) const;
  /// Takes the next row of each drawn source. Returns whether the mix needs more draws.
  bool take_drawn(std::span<const int64_t> draws);
  /// Takes the whole mix: a row of each source in turn, in whole rounds.
  void take_in_turn();

  /// The rows taken, which it gives up.
  RowIndex finish() { return RowIndex::list(std::move(rows_)); }

 private:
  struct Source {
    int64_t first;
    int64_t length;
    int64_t taken = 0;
  };

  void take(Source& source);
  bool ended() const { return awaited_ <= 0; }

  std::vector<Source> sources_;
  Stopping stopping_;
  int64_t awaited_ = 0;  // How many more sources must be exhausted.
  std::vector<int64_t> rows_;
};

}  // namespace feedmill
