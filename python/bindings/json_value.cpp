#include <simdjson.h>

#include "reader_parts.h"

namespace feedmill::python {
namespace {

nb::object to_python(simdjson::dom::element element) {
  using Type = simdjson::dom::element_type;
  switch (element.type()) {
    case Type::ARRAY: {
      const simdjson::dom::array items = element.get_array().value_unsafe();
      nb::list list;
      for (const simdjson::dom::element item : items) list.append(to_python(item));
      return list;
    }
    case Type::OBJECT: {
      const simdjson::dom::object members = element.get_object().value_unsafe();
      nb::dict dict;
      for (const auto [key, value] : members) dict[text_value(key)] = to_python(value);
      return dict;
    }
    case Type::INT64:
      return nb::int_(element.get_int64().value_unsafe());
    case Type::UINT64:
      return nb::int_(element.get_uint64().value_unsafe());
    case Type::DOUBLE:
      return nb::float_(element.get_double().value_unsafe());
    case Type::STRING:
      return text_value(element.get_string().value_unsafe());
    case Type::BOOL:
      return nb::bool_(element.get_bool().value_unsafe());
    default:
      return nb::none();
  }
}

}  // namespace

nb::object json_value(std::string_view text) {
  constexpr size_t kLongest = size_t{16} << 20;  // The parser keeps memory in proportion.
  static simdjson::dom::parser parser(kLongest);
  const CollectorPause pause;  // So no Python code runs, and nothing else can use the parser.
  simdjson::dom::element root;
  if (parser.parse(text.data(), text.size()).get(root) == simdjson::SUCCESS) return to_python(root);
  // Python also takes NaN, integers of any size and lone surrogates, and explains a bad text.
  return nb::module_::import_("json").attr("loads")(text_value(text));
}

}  // namespace feedmill::python
