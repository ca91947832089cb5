// The part of ValueBuilder for numbers, arrays of them, times and decimals.

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/type.h>
#include <arrow/util/decimal.h>

#include "base/arrow_buffer.h"
#include "base/fail.h"
#include "table/conversion.h"
#include "table/dtypes.h"
#include "value_builder.h"

namespace feedmill::python {
namespace {

using arrow::Type;

/// False for anything but an `int` that fits.
inline bool read_plain_int(PyObject* value, int64_t& number) {
  if (!PyLong_CheckExact(value)) return false;
  const auto* integer = reinterpret_cast<PyLongObject*>(value);
#if PY_VERSION_HEX >= 0x030C0000
  if (PyUnstable_Long_IsCompact(integer)) [[likely]] {
    number = PyUnstable_Long_CompactValue(integer);
    return true;
  }
#else
  if (const Py_ssize_t digits = Py_SIZE(value); digits >= -1 && digits <= 1) [[likely]] {
    number = digits * static_cast<int64_t>(integer->ob_digit[0]);
    return true;
  }
#endif
  int overflow = 0;
  number = PyLong_AsLongLongAndOverflow(value, &overflow);
  return overflow == 0;
}

/// Stores what `read(index, number)` gives for as long as it fits. Returns how many did.
template <class Read>
int64_t store_integers(TypeId type, char* slots, int64_t count, const Read& read) {
  return visit_integer_type(type, [&]<class T>(T) {
    int64_t index = 0;
    for (int64_t number = 0; index < count && read(index, number) && std::in_range<T>(number);
         ++index) {
      reinterpret_cast<T*>(slots)[index] = static_cast<T>(number);
    }
    return index;
  });
}

template <class T>
int64_t store_floats(char* slots, PyObject* const* values, int64_t count) {
  int64_t index = 0;
  for (; index < count && PyFloat_CheckExact(values[index]); ++index) {
    reinterpret_cast<T*>(slots)[index] = static_cast<T>(PyFloat_AS_DOUBLE(values[index]));
  }
  return index;
}

/// Values of fixed width, as another type.
std::string cast_slots(std::string_view slots, const TypePtr& from, const TypePtr& to) {
  const int64_t count = std::ssize(slots) / from->byte_width();
  const ArrayPtr values = cast_values(
      arrow::MakeArray(arrow::ArrayData::Make(from, count, {nullptr, copy_to_buffer(slots)}, 0)),
      to);
  return {values->data()->buffers[1]->data_as<char>(),
          static_cast<size_t>(count * to->byte_width())};
}

}  // namespace

void ValueBuilder::set_number_type(TypeId type) {
  number_ = type;
  type_ = number_type(type);
  slot_size_ = type_->byte_width();
  takes_plain_numbers_ = arrow::is_integer(type)
                             ? declared_ || unify_numbers(type, integers_) == type
                             : type == Type::DOUBLE || (declared_ && type == Type::FLOAT);
}

/// Appends values until one needs more thought, and returns how many it took.
int64_t ValueBuilder::append_plain_numbers(PyObject* const* values, int64_t count) {
  char* slots = slots_.make_room(count * slot_size_);
  if (number_ == Type::DOUBLE) {
    count = store_floats<double>(slots, values, count);
  } else if (number_ == Type::FLOAT) {
    count = store_floats<float>(slots, values, count);
  } else {
    count = store_integers(number_, slots, count, [values](int64_t index, int64_t& number) {
      return read_plain_int(values[index], number);
    });
  }
  slots_.advance(count * slot_size_);
  size_ += count;
  return count;
}

void ValueBuilder::append_integer(nb::handle value) {
  int overflow = 0;
  const int64_t number = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
  if (overflow == 0) return append_number(number, Type::INT64);
  const uint64_t large = PyLong_AsUnsignedLongLong(value.ptr());
  if (PyErr_Occurred() == nullptr) return append_number(large, Type::UINT64);
  PyErr_Clear();
  if (!declared_) return append_as_json(value);
  const double near = PyLong_AsDouble(value.ptr());
  PyErr_Clear();
  if (!nb::float_(near).equal(value)) {
    fail(ErrorKind::kBadData, "{} cannot hold {:.80} exactly", *dtype_name(*type_),
         nb::repr(value).c_str());
  }
  append_number(near, Type::UINT64);
}

void ValueBuilder::append_declared_number(nb::handle value, PythonKind kind) {
  if (kind == PythonKind::kInt || kind == PythonKind::kBool) return append_integer(value);
  if (kind == PythonKind::kText && classes_) {
    return append_number(classes_->label(BytesOf(value).view()), Type::INT64);
  }
  if (kind == PythonKind::kFloat || arrow::is_floating(number_)) {
    return append_number(PyFloat_AS_DOUBLE(checked(PyNumber_Float(value.ptr())).ptr()),
                         Type::DOUBLE);
  }
  const nb::object whole = checked(PyNumber_Long(value.ptr()));
  if (kind == PythonKind::kDecimal && !whole.equal(value)) refuse_value(value);
  append_integer(whole);
}

void ValueBuilder::append_number(Number number, TypeId type) {
  const bool is_integer = arrow::is_integer(type);
  if (int64_t slot = 0; type == Type::INT64 && store_number(integers_, number, &slot))
    type = integers_;
  if (is_vacant() && number_ != type) start(Kind::kNumber, number_type(type));
  if (kind_ == Kind::kNumber && (declared_ || widen(type))) {
    const bool is_float_type = arrow::is_floating(number_);
    // A float may be rounded to the float that is declared.
    if (store_number(number_, number, slots_.make_room(slot_size_)) ||
        (is_float_type && !is_integer)) {
      if (is_float_type && is_integer) integers_among_floats_.add(size_, 1);
      slots_.advance(slot_size_);
      ++size_;
      return;
    }
    if (declared_) {
      fail(ErrorKind::kBadData, "{} cannot hold {} exactly", *dtype_name(*type_),
           is_integer ? fmt::format("{:.0f}", number)
                      : fmt::format("{}", static_cast<double>(number)));
    }
  }
  turn_into_json();
  scratch_.clear();
  write_json(number, is_integer, scratch_);
  append_bytes(scratch_);
}

/// Changes to a type for the numbers so far and those of `type`. False if one would change.
bool ValueBuilder::widen(TypeId type) {
  const TypeId wider = unify_numbers(number_, type);
  if (wider == number_) return true;
  const int wider_size = arrow::bit_width(wider) / 8;
  GrowingBuffer slots;
  for (int64_t position = 0; position < size_; ++position, slots.advance(wider_size)) {
    const Number number = load_number(number_, slots_.data() + position * slot_size_);
    if (!store_number(wider, number, slots.make_room(wider_size))) return false;
  }
  if (arrow::is_integer(number_) && arrow::is_floating(wider)) integers_among_floats_.add(0, size_);
  slots_ = std::move(slots);
  set_number_type(wider);
  return true;
}

void ValueBuilder::append_bool(bool value) {
  if (!become(Kind::kBool)) return append_as_json(value ? Py_True : Py_False);
  slots_.push(value);
  ++size_;
}

void ValueBuilder::append_numpy(nb::handle array) {
  const NumpyView view(array);
  const int rank = view.buffer().ndim;
  if (view.type() != Type::NA && can_hold_array(rank, view.type())) {
    const auto* start = static_cast<const char*>(view.buffer().buf);
    if (rank == 0) return append_numbers(view.type(), start, 1, view.buffer().itemsize);
    become(Kind::kList);
    children_[0].append_axis(view, start, 0);
    return end_value(children_[0].size_);
  }
  if (view.type() != Type::NA && rank == 0 && declared_ && kind_ == Kind::kText) {
    return append(nb::str(array));  // The digits of a float32 are fewer than those of its float.
  }
  if (const nb::object entries = numpy_entries(array); entries.is_valid()) return append(entries);
  if (declared_) return append_declared(array, PythonKind::kTime);
  append_time(array);
}

bool ValueBuilder::append_entries(nb::handle array) {
  const NumpyView view(array);
  const int rank = view.buffer().ndim;
  if (view.type() == Type::NA || rank == 0 || !can_hold_array(rank - 1, view.type())) return false;
  append_axis(view, static_cast<const char*>(view.buffer().buf), 0);
  return true;
}

bool ValueBuilder::can_hold_array(int rank, TypeId type) const {
  if (is_vacant()) return true;
  if (rank > 0) return kind_ == Kind::kList && children_[0].can_hold_array(rank - 1, type);
  return kind_ == (type == Type::BOOL ? Kind::kBool : Kind::kNumber);
}

void ValueBuilder::append_axis(const NumpyView& array, const char* start, int axis) {
  const int64_t count = array.buffer().shape[axis];
  const int64_t stride = array.buffer().strides[axis];
  if (axis + 1 == array.buffer().ndim) return append_numbers(array.type(), start, count, stride);
  become(Kind::kList);
  if (count == 0) children_[0].type_like(array, axis + 1);
  for (int64_t index = 0; index < count; ++index) {
    children_[0].append_axis(array, start + index * stride, axis + 1);
    end_value(children_[0].size_);
  }
}

/// Takes the type of an empty array's entries, unless it has values.
void ValueBuilder::type_like(const NumpyView& array, int axis) {
  if (axis + 1 == array.buffer().ndim) return append_numbers(array.type(), nullptr, 0, 0);
  become(Kind::kList);
  children_[0].type_like(array, axis + 1);
}

void ValueBuilder::append_numbers(TypeId type, const char* first, int64_t count, int64_t stride) {
  if (type == Type::BOOL) {
    become(Kind::kBool);
    for (int64_t index = 0; index < count; ++index) append_bool(first[index * stride] != 0);
    return;
  }
  if (is_vacant()) start(Kind::kNumber, number_type(type == Type::INT64 ? integers_ : type));
  for (int64_t done = 0; done < count;) {
    const char* source = first + done * stride;
    char* slots = slots_.make_room((count - done) * slot_size_);
    int64_t taken = 0;
    if (type == number_) {
      taken = count - done;
      const int64_t piece = stride == slot_size_ ? taken : 1;
      for (int64_t index = 0; index < taken; index += piece) {
        std::memcpy(slots + index * slot_size_, source + index * stride, piece * slot_size_);
      }
    } else if (type == Type::INT64 && takes_plain_numbers_ && arrow::is_integer(number_)) {
      taken = store_integers(number_, slots, count - done, [&](int64_t index, int64_t& number) {
        std::memcpy(&number, source + index * stride, sizeof number);
        return true;
      });
    } else if (type == Type::DOUBLE && takes_plain_numbers_ && number_ == Type::FLOAT) {
      for (double number = 0; taken < count - done; ++taken) {
        std::memcpy(&number, source + taken * stride, sizeof number);
        reinterpret_cast<float*>(slots)[taken] = static_cast<float>(number);
      }
    }
    slots_.advance(taken * slot_size_);
    size_ += taken;
    if (taken == 0) append_number(load_number(type, source), type);
    done += std::max<int64_t>(taken, 1);
  }
}

void ValueBuilder::append_time(nb::handle value) {
  const auto [type, count] = times_.read(value);
  if (!type) return append_nulls(1);
  const auto days = static_cast<int32_t>(count);
  const void* bytes = type->id() == Type::DATE32 ? static_cast<const void*>(&days) : &count;
  append_fixed(type, {static_cast<const char*>(bytes), static_cast<size_t>(type->byte_width())},
               value);
}

void ValueBuilder::append_fixed(const TypePtr& type, std::string_view bytes, nb::handle value) {
  if (is_vacant()) start(Kind::kFixed, type);
  if (kind_ != Kind::kFixed) return append_as_json(value);
  if (type_ != type && !type_->Equals(*type)) {
    const TypePtr wider = unify_types(type_, type);
    if (!wider) {
      fail(ErrorKind::kType, "values of types {} and {} cannot be mixed", type_->ToString(),
           type->ToString());
    }
    if (!wider->Equals(*type_)) {
      const std::string widened =
          cast_slots({slots_.data(), static_cast<size_t>(slots_.size())}, type_, wider);
      start(Kind::kFixed, wider);
      std::ranges::copy(widened, slots_.data());
    }
    bytes = scratch_ = cast_slots(bytes, type, wider);
  }
  slots_.append(bytes);
  ++size_;
}

void ValueBuilder::append_decimal(nb::handle value) {
  if (!is_vacant() && arrow::is_integer(number_)) {
    turn_into_json();  // Which gives their digits.
    kind_ = Kind::kDecimal;
    whole_digits_ = std::numeric_limits<uint64_t>::digits10 + 1;
  }
  if (!become(Kind::kDecimal)) return append_as_json(value);
  const nb::str text(value);
  arrow::Decimal256 number;
  int32_t precision = 0;
  int32_t scale = 0;
  check(arrow::Decimal256::FromString(BytesOf(text).view(), &number, &precision, &scale));
  whole_digits_ = std::max(whole_digits_, precision - scale);
  scale_ = std::max(scale_, scale);
  append_bytes(BytesOf(text).view());
}

}  // namespace feedmill::python
