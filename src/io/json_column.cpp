#include "io/json_column.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <fmt/core.h>

#include <bit>
#include <charconv>

#include "base/arrow_status.h"
#include "base/bytes.h"
#include "base/memory.h"
#include "io/json_records.h"
#include "io/json_unescape.h"

namespace feedmill {
namespace {

constexpr int kMaxTypeDepth = 32;  // Deeper values are kept as text, since Arrow's IPC has a limit.
constexpr size_t kLongestPlainName = 64;
constexpr size_t kLongString = 256;

bool is_plain(std::string_view name) {
  return name.size() <= kLongestPlainName && name.find_first_of("\"\\") == std::string_view::npos;
}

std::string_view without_trailing_space(std::string_view token) {
  return token.substr(0, token.find_last_not_of(kJsonSpace) + 1);
}

// The parser looks at escapes only in the strings that it unescapes. `text` is padded.
bool has_valid_escapes(std::string_view text) {
  for (size_t at = text.find('\\'); at < text.size(); at = text.find('\\', at + 2)) {
    const char* code = text.data() + at + 2;
    uint16_t unit = 0;
    if (text[at + 1] == 'u'
            ? std::from_chars(code, code + 4, unit, 16).ptr != code + 4
            : std::string_view("\"\\/bfnrt").find(text[at + 1]) == std::string_view::npos) {
      return false;
    }
  }
  return true;
}

// The text of a value, which is read to its end and checked.
std::string_view take_text(json::value value) {
  const std::string_view token = value.raw_json_token();
  validate(value, 1);
  if (token.front() != '{' && token.front() != '[') return without_trailing_space(token);
  // A valid value ends before its record does, however long the view is.
  return {token.data(), find_object_end({token.data(), 2 * kGiB})};
}

}  // namespace

JsonColumn::JsonColumn(Shared& shared, std::string name, int depth)
    : shared_(shared),
      name_(std::move(name)),
      depth_(depth),
      name_is_plain_(is_plain(name_)),
      validity_(shared.pool),
      bits_(shared.pool),
      offsets_(shared.pool),
      bytes_(shared.pool) {}

JsonColumn::JsonColumn(Shared& shared, const SchemaPtr& schema) : JsonColumn(shared, "", 0) {
  become(Kind::kStruct);
  if (schema) expect_fields(schema->fields());
  is_given_ = schema != nullptr;
}

// Fixes the kind where converting from a learned one would come too late.
void JsonColumn::expect(const arrow::Field& field) {
  const arrow::Type::type type = field.type()->id();
  if (feature_kind(field) == "Json") {
    become(Kind::kJson);
  } else if (arrow::is_string(type) || type == arrow::Type::STRING_VIEW) {
    become(Kind::kString);
  } else if (arrow::is_floating(type)) {
    become(Kind::kFloat);
  } else if (type == arrow::Type::STRUCT) {
    become(Kind::kStruct);
    expect_fields(field.type()->fields());
  } else if (arrow::is_list(type)) {
    become(Kind::kList);
    children_.front()->expect(*field.type()->field(0));
  }
  is_given_ = kind_ != Kind::kNull;
}

void JsonColumn::expect_fields(const arrow::FieldVector& fields) {
  for (const FieldPtr& field : fields) add_child(field->name()).expect(*field);
}

JsonColumn& JsonColumn::add_child(std::string_view name) {
  children_.push_back(
      std::unique_ptr<JsonColumn>(new JsonColumn(shared_, std::string(name), depth_ + 1)));
  children_by_name_.emplace(children_.back()->name_, children_.back().get());
  return *children_.back();
}

JsonColumn& JsonColumn::child(std::string_view name) {
  if (const auto known = children_by_name_.find(name); known != children_by_name_.end())
    return *known->second;
  if (is_given_) throw BadRecord(fmt::format("the field '{}' is not among the features", name));
  return add_child(name);
}

inline JsonColumn& JsonColumn::unset_child(JsonColumn& child, int64_t row) {
  if (child.size_ != row) [[unlikely]] {
    if (child.size_ > row)
      throw BadRecord(fmt::format("the key '{}' stands twice in one object", child.name_));
    child.pad_to(row);
  }
  return child;
}

// Whether a value of this kind is to be added as such, and not as its text.
inline bool JsonColumn::admit(Kind kind) {
  if (kind == kind_) [[likely]] {
    return true;
  }
  if (kind_ == Kind::kJson || (kind_ == Kind::kString && is_given_)) return false;
  if (is_given_) {
    throw BadRecord(fmt::format("the field '{}' does not hold {}, as the features say", name_,
                                kind_ == Kind::kFloat  ? "a number"
                                : kind_ == Kind::kList ? "a list"
                                                       : "an object"));
  }
  if (kind_ != Kind::kNull || (kind >= Kind::kList && depth_ >= kMaxTypeDepth)) {
    turn_to_json();
    return false;
  }
  become(kind);
  return true;
}

// The values so far become nulls.
void JsonColumn::become(Kind kind) {
  const int64_t size = size_;
  kind_ = kind;
  children_by_name_.clear();
  children_.clear();
  if (kind == Kind::kList) add_child("item");
  clear();
  pad_to(size);
}

void JsonColumn::turn_to_json() {
  shared_.is_stale = true;
  become(Kind::kJson);
}

void JsonColumn::clear() {
  size_ = 0;
  validity_.Reset();
  bits_.Reset();
  offsets_.Reset();
  bytes_.Reset();
  if (kind_ == Kind::kString || kind_ == Kind::kJson || kind_ == Kind::kList)
    check(offsets_.Append(0));
  for (const auto& child : children_) child->clear();
}

// The fields of a struct catch up when they are next given a value.
void JsonColumn::pad_to(int64_t size) {
  const int64_t count = size - size_;
  if (count <= 0) return;
  size_ = size;
  if (kind_ == Kind::kNull) return;
  check(validity_.Append(count, false));
  if (kind_ == Kind::kBool) {
    check(bits_.Append(count, false));
  } else if (kind_ == Kind::kInteger || kind_ == Kind::kFloat) {
    check(bytes_.Append(count * 8, 0));
  } else if (kind_ != Kind::kStruct) {
    check(offsets_.Append(count, offsets_.data()[offsets_.length() - 1]));
  }
}

inline void JsonColumn::end_value() {
  check(validity_.Append(true));
  ++size_;
}

inline void JsonColumn::end_range(int64_t end) {
  check(offsets_.Append(static_cast<int32_t>(end)));
  end_value();
}

void JsonColumn::add(json::value value) {
  const std::string_view token = value.raw_json_token();
  switch (token.empty() ? '\0' : token.front()) {
    case '"':
      return admit(Kind::kString) ? add_string(value, token) : add_json(value);
    case '[':
      return admit(Kind::kList) ? add_list(value.get_array()) : add_json(value);
    case '{':
      if (!admit(Kind::kStruct)) return add_json(value);
      if (!add_fields(value.get_object())) turn_to_json();
      return;
    case 't':
    case 'f':
      if (!admit(Kind::kBool)) return add_json(value);
      check(bits_.Append(value.get_bool().value()));
      return end_value();
    case 'n':
      validate(value, 1);
      return pad_to(size_ + 1);
    default:
      return add_number(value, token);
  }
}

void JsonColumn::add_number(json::value value, std::string_view token) {
  if (kind_ != Kind::kFloat && !admit(Kind::kInteger)) return add_json(value);
  if (int64_t integer = 0; value.get_int64().get(integer) == simdjson::SUCCESS) {
    return add_integer(static_cast<uint64_t>(integer), integer < 0);
  }
  token = without_trailing_space(token);
  const char* end = token.data() + token.size();
  const bool is_integer = token.find_first_not_of("-0123456789") == std::string_view::npos;
  if (uint64_t large = 0; is_integer && !token.starts_with('0')) {
    const auto parsed = std::from_chars(token.data(), end, large);
    if (parsed.ec == std::errc() && parsed.ptr == end) return add_integer(large, false);
  }
  double real = 0;
  bool is_exact = !is_integer;
  if (value.get_double().get(real) != simdjson::SUCCESS) {  // NaN, Infinity, or out of range.
    validate(value, 1);
    if (is_integer && token.size() < 20) throw simdjson::simdjson_error(simdjson::NUMBER_ERROR);
    is_exact &= std::from_chars(token.data(), end, real).ec == std::errc();
  }
  if (!is_given_ && (!is_exact || has_long_)) {
    turn_to_json();
    return pad_to(size_ + 1);
  }
  if (kind_ == Kind::kInteger) turn_integers_to_floats();
  check(bytes_.Append(&real, sizeof real));
  end_value();
}

inline void JsonColumn::add_integer(uint64_t bits, bool is_negative) {
  const uint64_t magnitude = is_negative ? -bits : bits;
  has_negative_ |= is_negative;
  has_long_ |= !fits_float(magnitude);
  has_unsigned_ |= !is_negative && bits >> 63 != 0;
  if (has_long_ && !is_given_ && (kind_ == Kind::kFloat || (has_negative_ && has_unsigned_)))
      [[unlikely]] {
    turn_to_json();
    return pad_to(size_ + 1);
  }
  if (kind_ == Kind::kFloat)
    bits = std::bit_cast<uint64_t>(static_cast<double>(magnitude) * (is_negative ? -1 : 1));
  check(bytes_.Append(&bits, sizeof bits));
  end_value();
}

void JsonColumn::turn_integers_to_floats() {
  kind_ = Kind::kFloat;
  for (uint64_t& bits : std::span(bytes_.mutable_data_as<uint64_t>(), static_cast<size_t>(size_))) {
    bits = std::bit_cast<uint64_t>(static_cast<double>(static_cast<int64_t>(bits)));
  }
}

inline void JsonColumn::add_string(json::value value, std::string_view token) {
  check(bytes_.Reserve(static_cast<int64_t>(token.size() + kPadding)));
  const char* content = value.get_raw_json_string().value().raw();
  if (token.size() >= kLongString) {
    const Unescaped start = unescape_common({content, token.rfind('"') - 1},
                                            bytes_.mutable_data_as<char>() + bytes_.length());
    content += start.read;
    bytes_.UnsafeAdvance(static_cast<int64_t>(start.written));
  }
  const json::raw_json_string rest(reinterpret_cast<const uint8_t*>(content));
  uint8_t* out = bytes_.mutable_data() + bytes_.length();
  bytes_.UnsafeAdvance(std::ssize(shared_.parser.unescape(rest, out).value()));
  end_range(bytes_.length());
}

void JsonColumn::add_json(json::value value) {
  const std::string_view text = take_text(value);
  if (!has_valid_escapes(text)) throw simdjson::simdjson_error(simdjson::STRING_ERROR);
  check(bytes_.Reserve(static_cast<int64_t>(text.size() + kPadding)));
  size_t size = 0;
  const auto error = simdjson::minify(text.data(), text.size(),
                                      bytes_.mutable_data_as<char>() + bytes_.length(), size);
  if (error != simdjson::SUCCESS) throw simdjson::simdjson_error(error);
  bytes_.UnsafeAdvance(static_cast<int64_t>(size));
  end_range(bytes_.length());
}

void JsonColumn::add_list(json::array array) {
  JsonColumn& items = *children_.front();
  for (auto item : array) items.add(item.value());
  end_range(items.size_);
}

// Returns whether a struct still suits the objects.
bool JsonColumn::add_fields(json::object object) {
  const size_t known = children_.size();
  size_t count = 0;
  for (auto field : object) {
    // Keys mostly come in the order of those before.
    JsonColumn* next = count < known ? children_[count].get() : nullptr;
    const char* key = field.key().value().raw();
    if (next == nullptr || !next->name_is_plain_ ||
        std::string_view(key, next->name_.size()) != next->name_ ||
        key[next->name_.size()] != '"') {
      next = &child(field.unescaped_key());
    }
    unset_child(*next, size_).add(field.value());
    ++count;
  }
  end_value();
  const bool is_first = !std::exchange(has_object_, true);
  if (is_given_ || (count == known && count == children_.size())) return true;
  if (children_.size() > kMaxJoinedKeys) return false;
  return is_first || shared_.joins_keys;
}

void JsonColumn::add_record(json::object object) { add_fields(object); }

void JsonColumn::add_empty_record() { end_value(); }

void JsonColumn::set_field(std::string_view name, int64_t row, json::value value) {
  unset_child(child(name), row).add(value);
}

void JsonColumn::set_field(std::string_view name, int64_t row, std::string_view text) {
  JsonColumn& column = unset_child(child(name), row);
  if (!column.admit(Kind::kString))
    throw BadRecord(fmt::format("the column '{}' must be of strings", name));
  check(column.bytes_.Append(text));
  column.end_range(column.bytes_.length());
}

std::pair<FieldPtr, std::shared_ptr<arrow::ArrayData>> JsonColumn::finish(const std::string& path,
                                                                          TypeNotes& notes) {
  const int64_t nulls = kind_ == Kind::kNull ? size_ : validity_.false_count();
  arrow::BufferVector buffers{kind_ != Kind::kNull && nulls > 0 ? check(validity_.Finish())
                                                                : nullptr};
  if (offsets_.length() > 0) buffers.push_back(check(offsets_.Finish()));
  if (kind_ == Kind::kBool) buffers.push_back(check(bits_.Finish()));
  if (kind_ >= Kind::kInteger && kind_ <= Kind::kJson) buffers.push_back(check(bytes_.Finish()));

  arrow::FieldVector fields;
  arrow::ArrayDataVector children;
  for (const auto& child : children_) {
    if (kind_ == Kind::kStruct) child->pad_to(size_);
    auto [field, data] = child->finish(path + "/" + child->name_, notes);
    fields.push_back(std::move(field));
    children.push_back(std::move(data));
  }
  if (has_negative_) notes.add(TypeNotes::kNegative, path);
  if (has_long_) notes.add(TypeNotes::kLong, path);

  const auto type = [&] {
    switch (kind_) {
      case Kind::kNull:
        return arrow::null();
      case Kind::kBool:
        return arrow::boolean();
      case Kind::kInteger:
        return has_unsigned_ ? arrow::uint64() : arrow::int64();
      case Kind::kFloat:
        return arrow::float64();
      case Kind::kList:
        return arrow::list(fields.front());
      case Kind::kStruct:
        return arrow::struct_(fields);
      default:
        return arrow::utf8();
    }
  }();
  return {kind_ == Kind::kJson ? json_field(name_) : arrow::field(name_, type),
          arrow::ArrayData::Make(type, size_, std::move(buffers), std::move(children), nulls)};
}

std::shared_ptr<arrow::RecordBatch> JsonColumn::finish_records() {
  TypeNotes notes;
  const auto [field, data] = finish("", notes);
  return arrow::RecordBatch::Make(notes.attach_to(field->type()->fields()), size_,
                                  data->child_data);
}

}  // namespace feedmill
