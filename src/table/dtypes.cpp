#include "table/dtypes.h"

#include <arrow/result.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include <charconv>
#include <vector>

#include "base/fail.h"

namespace feedmill {
namespace {

using TypePtr = std::shared_ptr<arrow::DataType>;
using NamedTypes = std::vector<std::pair<std::string, TypePtr>>;

/// The types that take no argument but a unit. The first name of each is the one that is shown.
const NamedTypes& named_types() {
  static const NamedTypes types = [] {
    using namespace arrow;
    NamedTypes named{{"float16", float16()},
                     {"float32", float32()},
                     {"float64", float64()},
                     {"date32", date32()},
                     {"date64", date64()}};
    DataTypeVector others{null(),      boolean(), utf8(),         large_utf8(),
                          utf8_view(), binary(),  large_binary(), binary_view()};
    others.insert(others.end(), IntTypes().begin(), IntTypes().end());
    for (const TimeUnit::type unit : TimeUnit::values()) {
      others.insert(others.end(), {timestamp(unit), duration(unit),
                                   unit <= TimeUnit::MILLI ? time32(unit) : time64(unit)});
    }
    for (const TypePtr& type : others) named.emplace_back(type->ToString(), type);
    named.insert(named.end(), {{"float", float32()},
                               {"double", float64()},
                               {"bool_", boolean()},
                               {"utf8", utf8()},
                               {"large_utf8", large_utf8()}});
    return named;
  }();
  return types;
}

/// Takes the parts of a dtype from its front.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(text) {}

  bool take(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    while (word.ends_with(',') && rest_.starts_with(' ')) rest_.remove_prefix(1);
    return true;
  }
  bool take(int32_t& number) {
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), number);
    rest_ = {end, rest_.end()};
    return error == std::errc();
  }
  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

TypePtr parse_arguments(std::string_view dtype) {
  using arrow::Type;
  for (const arrow::TimeUnit::type unit : arrow::TimeUnit::values()) {
    std::string start = arrow::timestamp(unit)->ToString();
    start.back() = ',';
    if (Cursor at(dtype); at.take(start) && at.take("tz=") && at.rest().ends_with(']')) {
      return arrow::timestamp(unit, std::string(at.rest().substr(0, at.rest().size() - 1)));
    }
  }
  int32_t size = 0;
  int32_t scale = 0;
  if (Cursor at(dtype); at.take("fixed_size_binary[") && at.take(size) && at.rest() == "]") {
    return arrow::FixedSizeBinaryType::Make(size).ValueOr(nullptr);
  }
  for (const Type::type id :
       {Type::DECIMAL32, Type::DECIMAL64, Type::DECIMAL128, Type::DECIMAL256}) {
    if (Cursor at(dtype); at.take(fmt::format("decimal{}(", arrow::bit_width(id))) &&
                          at.take(size) && at.take(",") && at.take(scale) && at.rest() == ")") {
      return arrow::DecimalType::Make(id, size, scale).ValueOr(nullptr);
    }
  }
  return nullptr;
}

}  // namespace

TypePtr parse_dtype(std::string_view dtype) {
  for (const auto& [name, type] : named_types()) {
    if (name == dtype) return type;
  }
  if (TypePtr type = parse_arguments(dtype)) return type;
  fail(ErrorKind::kInvalidArgument, "'{}' is not a dtype; {}", dtype,
       dtype == "json" ? "use the feature Json()"
                       : "examples are 'int32', 'float32', 'bool', 'string', 'binary', 'date32', "
                         "'time64[us]', 'timestamp[us, tz=UTC]' and 'decimal128(10, 2)'");
}

std::optional<std::string> dtype_name(const arrow::DataType& type) {
  if (type.id() == arrow::Type::TIMESTAMP || arrow::is_fixed_size_binary(type.id())) {
    return type.ToString();
  }
  for (const auto& [name, named] : named_types()) {
    if (named->id() == type.id() && named->Equals(type)) return name;
  }
  return std::nullopt;
}

}  // namespace feedmill
