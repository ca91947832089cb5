#pragma once

#include <string>
#include <vector>

#include "exec/step.h"
#include "io/batch_reader.h"

namespace feedmill {

struct LoadedFiles {
  /// One for each split, all of one schema.
  std::vector<Table> tables;
  /// About input that this call passed over, as it was told to.
  std::vector<std::string> warnings;
};

/// The rows of each split's files.
///
/// Each chunk is stored with the types that suit it alone, under a key made of its content, so a
/// load that was stopped continues. Chunks whose types turn out narrower than those of the whole
/// are then parsed again. A finished load of unchanged files reads none of them.
LoadedFiles load_files(const BatchFormat& format, const std::vector<std::vector<Path>>& splits,
                       const Destination& destination);

}  // namespace feedmill
