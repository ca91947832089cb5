#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/cache.h"

namespace feedmill {

/// Why a step ran.
struct Explanation {
  enum class Reason : uint8_t {
    kFirst,      ///< The cache has no earlier result of its operation.
    kChanged,    ///< It differs from the nearest earlier result by `changes`.
    kRequested,  ///< The caller would not take the result that was there.
    kLost,       ///< Files of the result that was there were missing.
  };

  struct Change {
    enum class Kind : uint8_t { kChanged, kAdded, kRemoved, kReordered };

    Kind kind;
    std::string name;
    std::string before;  ///< These two are empty where a value is known only by its digest.
    std::string after;
  };

  std::string id;
  std::string operation;
  int64_t created_ns = 0;
  Reason reason = Reason::kFirst;
  std::optional<std::string> earlier_id;
  std::vector<Change> changes;
};

/// Explains the result whose id starts with `id`, or the latest if that is empty. While the change
/// is one of input, goes on to explain the step before it on the same data, if the cache has it.
std::vector<Explanation> explain(const Cache& cache, std::string_view id);

}  // namespace feedmill
