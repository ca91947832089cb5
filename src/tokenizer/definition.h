#pragma once

#include <simdjson.h>

#include <optional>
#include <string_view>

#include "base/fail.h"
#include "tokenizer/definition_fwd.h"

// Reading the components of a tokenizer.json.

namespace feedmill {

/// The field's value, unless it is absent or null.
template <class T = Definition>
std::optional<T> optional_field(Definition parent, std::string_view name) {
  Definition field;
  if (parent[name].get(field) != simdjson::SUCCESS || field.is_null()) return std::nullopt;
  if constexpr (std::is_same_v<T, Definition>) {
    return field;
  } else {
    T value{};
    if (field.get(value) != simdjson::SUCCESS) {
      fail(ErrorKind::kBadData, "the field '{}' has the wrong type", name);
    }
    return value;
  }
}

template <class T = Definition>
T required_field(Definition parent, std::string_view name) {
  if (std::optional<T> value = optional_field<T>(parent, name)) return *value;
  fail(ErrorKind::kBadData, "the field '{}' is missing", name);
}

inline std::string_view type_of(Definition component) {
  return required_field<std::string_view>(component, "type");
}

[[noreturn]] inline void fail_unsupported(std::string_view kind, std::string_view name) {
  fail(ErrorKind::kUnsupported, "feedmill does not support the {} '{}'", kind, name);
}

/// Calls `visit` for a component or, if it is a Sequence, for each of the members in `list`.
template <class Visit>
void for_each_step(std::optional<Definition> component, std::string_view list, const Visit& visit) {
  if (!component) return;
  if (type_of(*component) != "Sequence") {
    visit(*component);
    return;
  }
  for (const Definition member : required_field<simdjson::dom::array>(*component, list)) {
    for_each_step(member, list, visit);
  }
}

}  // namespace feedmill
