#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/key.h"

namespace feedmill {

/// All that a cached result depends on, in named parts, so that a miss can be explained.
struct Recipe {
  struct Part {
    std::string name;
    Digest digest;
    std::string shown;  ///< The value for people to read; not part of the key.
  };

  /// Raise `version` with any change to what the operation gives.
  Recipe(std::string_view operation, int64_t version) : operation(operation) {
    add("version", std::to_string(version));
  }

  Recipe& add(std::string_view name, Digest digest, std::string_view shown = {}) {
    parts.push_back({std::string(name), digest, std::string(shown)});
    return *this;
  }
  Recipe& add(std::string_view name, std::string_view value) {
    return add(name, hash_bytes(value), value);
  }

  Digest key() const {
    Key key(operation);
    for (const Part& part : parts) key.text(part.name).digest(part.digest);
    return key.finish();
  }

  std::string operation;
  std::vector<Part> parts;
  /// What turned out to matter while the operation ran, such as the files that a user's function
  /// read. Not part of the key: a result replaces one that observed something else.
  std::vector<Part> observed;
};

}  // namespace feedmill
