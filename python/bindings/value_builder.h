#pragma once

#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "base/growing_buffer.h"
#include "python_values.h"
#include "table/feature_details.h"
#include "value_writer.h"

namespace feedmill::python {

/// The values of one field of a ValueWriter's column: the column itself, the items of its lists or
/// a member of its structs. Unless a feature is declared, it changes its type in place to hold each
/// new value. It builds a type that is near to a declared one, and leaves the rest to convert().
class ValueBuilder {
 public:
  /// `integers` is the type for Python's integers, as long as they fit.
  ValueBuilder(std::string name, const arrow::Field* declared, WriterOptions options,
               TypeId integers = arrow::Type::INT64, int depth = 0);

  void append(nb::handle value);
  void append_nulls(int64_t count);
  /// Appends the items of a list or tuple from `first`, until they end or it holds more than
  /// `most_bytes`. Returns where it stopped.
  int64_t append_items(nb::handle items, int64_t first = 0, int64_t most_bytes = kNoLimit);
  /// Appends each entry along the first axis of a numpy array. False, having done nothing, if its
  /// entries must be appended as objects.
  bool append_entries(nb::handle array);

  int64_t size() const { return size_; }
  int64_t byte_size() const {
    int64_t bytes = slots_.size() + bytes_.size();
    for (const ValueBuilder& child : children_) bytes += child.byte_size();
    return bytes;
  }
  /// Call it once.
  ValueWriter::Result finish();

 private:
  static constexpr int64_t kNoLimit = std::numeric_limits<int64_t>::max();

  enum class Kind : uint8_t {
    kNull,
    kStruct,
    // A slot holds the value.
    kBool,
    kNumber,
    kFixed,
    // A slot holds the offset of the value's end, after a first slot of zero.
    kText,
    kBytes,
    kDecimal,  // As text.
    kJson,
    kList,
  };

  /// A set of positions, which costs nothing while it is empty.
  class Marks {
   public:
    void add(int64_t first, int64_t count) {
      bits_.resize(first);
      bits_.resize(first + count, true);
    }
    bool has(int64_t position) const { return position < std::ssize(bits_) && bits_[position]; }

   private:
    std::vector<bool> bits_;
  };

  // value_builder.cpp
  void declare(const arrow::Field& field);
  void start(Kind kind, TypePtr type = nullptr);
  bool become(Kind kind);
  bool is_vacant() const { return !declared_ && size_ == null_count_; }
  void fill_slots(int64_t count);
  void end_value(int64_t offset);
  void append_bytes(std::string_view bytes);
  void append_inferred(nb::handle value, PythonKind kind);
  void append_declared(nb::handle value, PythonKind kind);
  void append_simplified(nb::handle value, PythonKind kind);
  void append_list(nb::handle items);
  void append_dict(nb::handle dict);
  void append_tuple_as_struct(nb::handle tuple);
  bool has_same_keys(nb::handle dict);
  [[noreturn]] void refuse_value(nb::handle value) const;

  // value_builder_json.cpp
  void append_as_json(nb::handle value);
  void turn_into_json();
  void write_json(int64_t position, std::string& out) const;
  static void write_json(Number number, bool is_integer, std::string& out);

  // value_builder_numbers.cpp
  void set_number_type(TypeId type);
  int64_t append_plain_numbers(PyObject* const* values, int64_t count);
  void append_integer(nb::handle value);
  void append_declared_number(nb::handle value, PythonKind kind);
  void append_number(Number number, TypeId type);
  bool widen(TypeId type);
  void append_bool(bool value);
  void append_numpy(nb::handle array);
  bool can_hold_array(int rank, TypeId type) const;
  void append_axis(const NumpyView& array, const char* start, int axis);
  void type_like(const NumpyView& array, int axis);
  void append_numbers(TypeId type, const char* first, int64_t count, int64_t stride);
  void append_time(nb::handle value);
  void append_fixed(const TypePtr& type, std::string_view bytes, nb::handle value);
  void append_decimal(nb::handle value);

  std::string name_;
  WriterOptions options_;
  TypeId integers_;
  int depth_;
  TypePtr declared_;  // Set only if the kind can never change.
  std::optional<ClassNames> classes_;
  nb::object encode_;  // For the features whose values only Python can put in shape.

  Kind kind_ = Kind::kNull;
  TypePtr type_;                      // For kNumber and kFixed.
  TypeId number_ = arrow::Type::NA;   // For kNumber.
  bool takes_plain_numbers_ = false;  // Python's own, if they fit, with no change of type.
  int slot_size_ = 0;
  int64_t size_ = 0;
  int64_t null_count_ = 0;
  GrowingBuffer slots_;
  GrowingBuffer bytes_;
  std::vector<ValueBuilder> children_;
  KeyPositions keys_;
  Marks nulls_;
  // With these two, values that turn into JSON are as they were given.
  Marks absent_;
  Marks integers_among_floats_;

  int whole_digits_ = 0;
  int scale_ = 0;
  TimeScanner times_;
  std::string scratch_;
};

}  // namespace feedmill::python
