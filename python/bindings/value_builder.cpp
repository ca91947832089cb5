#include "value_builder.h"

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/extension/uuid.h>
#include <arrow/util/bitmap_generate.h>

#include "base/arrow_status.h"
#include "base/fail.h"
#include "table/json_text.h"

namespace feedmill::python {
namespace {

using arrow::Type;

constexpr int kDeepest = 60;  // Arrow reads no files with more than 64 levels.
constexpr int kDeepestNarrowed = 2;

template <class Bit>
std::shared_ptr<arrow::Buffer> make_bitmap(int64_t size, const Bit& bit) {
  const std::shared_ptr<arrow::Buffer> bitmap = check(arrow::AllocateEmptyBitmap(size));
  int64_t position = 0;
  arrow::internal::GenerateBitsUnrolled(bitmap->mutable_data(), 0, size,
                                        [&] { return bit(position++); });
  return bitmap;
}

/// Reads a boolean as Arrow's cast does.
std::optional<bool> spelled_bool(nb::handle text) {
  const nb::object lower = text.attr("lower")();
  const BytesOf word(lower);
  if (word.view() == "true" || word.view() == "1") return true;
  if (word.view() == "false" || word.view() == "0") return false;
  return std::nullopt;
}

}  // namespace

ValueBuilder::ValueBuilder(std::string name, const arrow::Field* declared, WriterOptions options,
                           TypeId integers, int depth)
    : name_(std::move(name)), options_(options), integers_(integers), depth_(depth) {
  if (depth > kDeepest) fail(ErrorKind::kBadData, "a value is nested too deeply");
  if (declared != nullptr) declare(*declared);
}

void ValueBuilder::declare(const arrow::Field& field) {
  TypePtr type = field.type();
  while (TypePtr inner = unwrap(*type)) type = std::move(inner);
  const TypeId id = type->id();
  const std::string feature = feature_kind(field);
  if (feature == "Json") {
    start(Kind::kJson);
  } else if (arrow::is_numeric(id)) {
    start(Kind::kNumber, type);
  } else if (id == Type::BOOL) {
    start(Kind::kBool);
  } else if (is_text(id) || is_bytes(id)) {
    start(is_text(id) ? Kind::kText : Kind::kBytes);
  } else if (is_any_list(id) || id == Type::STRUCT) {
    start(id == Type::STRUCT ? Kind::kStruct : Kind::kList);
    children_.clear();
    for (const FieldPtr& child : type->fields()) {
      keys_.add(nb::str(child->name().data(), child->name().size()));
      children_.emplace_back(child->name(), child.get(), options_, Type::INT64, depth_ + 1);
    }
  } else {
    return;  // Times and decimals may come as numbers or as text.
  }
  declared_ = type;
  if (kind_ == Kind::kNumber) set_number_type(id);
  if (feature == "ClassLabel") classes_.emplace(field);
  if (is_media(feature) || feature == "TranslationVariableLanguages") {
    const nb::object load = nb::module_::import_("feedmill.features.description").attr("from_json");
    encode_ = load(feature_json(field).c_str()).attr("encode_example");
  }
}

/// Drops all values, which must be null, and goes on as another kind.
void ValueBuilder::start(Kind kind, TypePtr type) {
  kind_ = kind;
  type_ = std::move(type);
  number_ = Type::NA;
  takes_plain_numbers_ = false;
  slot_size_ = type_ ? type_->byte_width() : kind == Kind::kBool ? 1 : 0;
  slots_ = {};
  bytes_ = {};
  children_.clear();
  keys_ = {};
  if (kind == Kind::kNumber) set_number_type(type_->id());
  if (kind >= Kind::kText) slots_.push(int32_t{0});
  if (kind == Kind::kList) {
    children_.emplace_back("item", nullptr, options_,
                           depth_ < kDeepestNarrowed ? integers_ : Type::INT64, depth_ + 1);
  }
  fill_slots(size_);
}

/// False if it holds another kind, so that the value must be appended as JSON.
bool ValueBuilder::become(Kind kind) {
  if (kind_ != kind && is_vacant()) start(kind);
  return kind_ == kind;
}

void ValueBuilder::fill_slots(int64_t count) {
  if (kind_ == Kind::kStruct) {
    for (ValueBuilder& member : children_) member.append_nulls(count);
  } else if (kind_ >= Kind::kText) {
    const int64_t end = kind_ == Kind::kList ? children_[0].size_ : bytes_.size();
    for (; count > 0; --count) slots_.push(static_cast<int32_t>(end));
  } else if (kind_ != Kind::kNull) {
    slots_.append_zeros(count * slot_size_);
  }
}

void ValueBuilder::append_nulls(int64_t count) {
  if (count <= 0) return;
  nulls_.add(size_, count);
  fill_slots(count);
  size_ += count;
  null_count_ += count;
}

void ValueBuilder::end_value(int64_t offset) {
  if (offset > std::numeric_limits<int32_t>::max()) [[unlikely]] {
    fail(ErrorKind::kBadData,
         "a value is too large: values written together must stay below 2 GiB");
  }
  slots_.push(static_cast<int32_t>(offset));
  ++size_;
}

void ValueBuilder::append_bytes(std::string_view bytes) {
  end_value(bytes_.size() + std::ssize(bytes));
  bytes_.append(bytes);
}

void ValueBuilder::append(nb::handle value) {
  const PythonKind kind = kind_of(value);
  if (kind == PythonKind::kText && kind_ == Kind::kText) return append_bytes(BytesOf(value).view());
  if (PyObject* object = value.ptr(); takes_plain_numbers_ && append_plain_numbers(&object, 1) == 1)
    return;
  if (kind == PythonKind::kMissing) return append_nulls(1);
  if (encode_.is_valid()) return append_dict(nb::cast<nb::dict>(encode_(value)));
  if (kind == PythonKind::kNumpy) return append_numpy(value);
  if (declared_) return append_declared(value, kind);
  append_inferred(value, kind);
}

void ValueBuilder::append_inferred(nb::handle value, PythonKind kind) {
  if (options_.prefers_json && (kind == PythonKind::kInt || kind == PythonKind::kFloat ||
                                kind == PythonKind::kList || kind == PythonKind::kDict)) {
    return append_as_json(value);
  }
  switch (kind) {
    case PythonKind::kBool:
      return append_bool(value.is(Py_True));
    case PythonKind::kInt:
      return kind_ == Kind::kDecimal ? append_decimal(value) : append_integer(value);
    case PythonKind::kFloat:
      return append_number(PyFloat_AS_DOUBLE(value.ptr()), Type::DOUBLE);
    case PythonKind::kText:
    case PythonKind::kBytes:
      if (!become(kind == PythonKind::kText ? Kind::kText : Kind::kBytes)) break;
      return append_bytes(BytesOf(value).view());
    case PythonKind::kList:
      if (!become(Kind::kList)) break;
      return append_list(value);
    case PythonKind::kDict:
      if (options_.uneven_dicts_as_json && !has_same_keys(value)) break;
      if (!become(Kind::kStruct)) break;
      return append_dict(value);
    case PythonKind::kTime:
      return append_time(value);
    case PythonKind::kDecimal:
      return append_decimal(value);
    case PythonKind::kUuid: {
      const nb::object bytes = value.attr("bytes");
      return append_fixed(arrow::extension::uuid(), BytesOf(bytes).view(), value);
    }
    default:
      return append_simplified(value, kind);
  }
  append_as_json(value);
}

void ValueBuilder::append_declared(nb::handle value, PythonKind kind) {
  using enum PythonKind;
  const bool is_number = kind == kBool || kind == kInt || kind == kFloat || kind == kDecimal;
  switch (kind_) {
    case Kind::kJson:
      if (kind == kText && is_json(BytesOf(value).view()))
        return append_bytes(BytesOf(value).view());
      return append_as_json(value);
    case Kind::kNumber:
      if (is_number || kind == kText) return append_declared_number(value, kind);
      break;
    case Kind::kBool:
      if (is_number) return append_bool(static_cast<bool>(nb::bool_(value)));
      if (const auto spelled = kind == kText ? spelled_bool(value) : std::nullopt) {
        return append_bool(*spelled);
      }
      break;
    case Kind::kText:
      if (kind == kBytes) return append(nb::bytes(value).attr("decode")());
      if (is_number || kind == kTime || kind == kUuid ||
          (options_.lenient && (kind == kList || kind == kDict))) {
        return append(nb::str(value));
      }
      break;
    case Kind::kBytes:
      if (kind == kBytes || kind == kText) return append_bytes(BytesOf(value).view());
      if (kind == kUuid) return append(value.attr("bytes"));
      break;
    case Kind::kList:
      if (kind == kList) return append_list(value);
      if (kind == kDict && declared_->id() == Type::MAP)
        return append_list(checked(PyDict_Items(value.ptr())));
      break;
    default:
      if (kind == kDict) return append_dict(value);
      if (kind == kList) return append_tuple_as_struct(value);
  }
  append_simplified(value, kind);
}

void ValueBuilder::append_simplified(nb::handle value, PythonKind kind) {
  nb::object simpler = simplify(value, kind);
  if (!simpler.is_valid() && declared_ && kind_ == Kind::kText && kind == PythonKind::kOther) {
    simpler = nb::str(value);
  }
  if (!simpler.is_valid() || simpler.type().is(value.type())) refuse_value(value);
  append(simpler);
}

void ValueBuilder::refuse_value(nb::handle value) const {
  refuse(value, declared_ ? "a feature of type " + declared_->ToString() : "a column");
}

int64_t ValueBuilder::append_items(nb::handle items, int64_t first, int64_t most_bytes) {
  // Python code may run for an item and change the list, so it is looked at afresh each time.
  PyObject* list = items.ptr();
  while (first < PySequence_Fast_GET_SIZE(list)) {
    if (takes_plain_numbers_) {
      first += append_plain_numbers(PySequence_Fast_ITEMS(list) + first,
                                    PySequence_Fast_GET_SIZE(list) - first);
      if (first == PySequence_Fast_GET_SIZE(list)) break;
    }
    append(nb::borrow(PySequence_Fast_GET_ITEM(list, first)));
    ++first;
    if (most_bytes != kNoLimit && byte_size() > most_bytes) break;
  }
  return first;
}

void ValueBuilder::append_list(nb::handle items) {
  children_[0].append_items(items);
  end_value(children_[0].size_);
}

void ValueBuilder::append_dict(nb::handle dict) {
  size_t next = 0;
  size_t filled = 0;
  PyObject* key = nullptr;
  PyObject* item = nullptr;
  for (Py_ssize_t cursor = 0; PyDict_Next(dict.ptr(), &cursor, &key, &item) != 0;) {
    const nb::object held = nb::borrow(item);
    const size_t position = keys_.find(key, next);
    if (position == children_.size()) {
      if (declared_ && options_.lenient) continue;
      if (declared_) fail(ErrorKind::kType, "its feature has no field {}", nb::repr(key).c_str());
      children_.emplace_back(keys_.add(key), nullptr, options_, Type::INT64, depth_ + 1);
      children_.back().absent_.add(0, size_);
      children_.back().append_nulls(size_);
    }
    if (children_[position].size_ > size_)
      fail(ErrorKind::kBadData, "a dict changed while it was read");
    children_[position].append(held);
    next = position + 1;
    ++filled;
  }
  for (size_t position = 0; filled < children_.size(); ++position) {
    ValueBuilder& member = children_[position];
    if (member.size_ > size_) continue;
    member.absent_.add(size_, 1);
    member.append_nulls(1);
    ++filled;
  }
  ++size_;
}

/// For the pairs of a map.
void ValueBuilder::append_tuple_as_struct(nb::handle tuple) {
  if (nb::len(tuple) != children_.size() || (!PyTuple_Check(tuple.ptr()) && name_ != "entries")) {
    refuse_value(tuple);
  }
  for (size_t position = 0; position < children_.size(); ++position) {
    children_[position].append(nb::object(tuple[position]));
  }
  ++size_;
}

bool ValueBuilder::has_same_keys(nb::handle dict) {
  const size_t count = nb::len(dict);
  if (count == 0 || is_vacant()) return count > 0;
  if (kind_ != Kind::kStruct || count != keys_.size()) return false;
  for (size_t guess = 0; const nb::handle key : dict) {
    if (keys_.find(key, guess++) == count) return false;
  }
  return true;
}

ValueWriter::Result ValueBuilder::finish() {
  arrow::BufferVector buffers{nullptr};
  if (null_count_ > 0 && kind_ != Kind::kNull) {
    buffers[0] = make_bitmap(size_, [&](int64_t position) { return !nulls_.has(position); });
  }
  arrow::FieldVector fields;
  arrow::ArrayDataVector children;
  for (ValueBuilder& child : children_) {
    const ValueWriter::Result result = child.finish();
    fields.push_back(result.field);
    children.push_back(result.values->data());
  }
  TypePtr type = type_;
  if (kind_ == Kind::kNull) {
    type = arrow::null();
  } else if (kind_ == Kind::kStruct) {
    type = arrow::struct_(fields);
  } else if (kind_ == Kind::kBool) {
    type = arrow::boolean();
    buffers.push_back(
        make_bitmap(size_, [&](int64_t position) { return slots_.data()[position] != 0; }));
  } else {
    buffers.push_back(slots_.finish());
    if (kind_ == Kind::kList) {
      type = arrow::list(fields[0]);
    } else if (kind_ >= Kind::kText) {
      type = kind_ == Kind::kBytes ? arrow::binary() : arrow::utf8();
      buffers.push_back(bytes_.finish());
    }
  }
  ArrayPtr values = arrow::MakeArray(
      arrow::ArrayData::Make(type, size_, std::move(buffers), std::move(children), null_count_));
  if (kind_ == Kind::kDecimal) {
    const int precision = std::max(whole_digits_ + scale_, 1);
    const bool is_wide = precision > arrow::Decimal128Type::kMaxPrecision;
    type = check(
        arrow::DecimalType::Make(is_wide ? Type::DECIMAL256 : Type::DECIMAL128, precision, scale_));
    values = cast_values(values, type);
  }
  return {kind_ == Kind::kJson ? json_field(name_) : arrow::field(name_, type), std::move(values)};
}

}  // namespace feedmill::python
