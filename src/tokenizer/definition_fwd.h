#pragma once

namespace simdjson::dom {
class element;
}

namespace feedmill {

/// A part of a parsed tokenizer.json; see definition.h.
using Definition = simdjson::dom::element;

}  // namespace feedmill
