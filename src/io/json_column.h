#pragma once

#include <arrow/buffer_builder.h>

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "io/guessed_types.h"
#include "io/json_parsing.h"

namespace feedmill {

/// Builds an Arrow array of JSON values, whose type it learns from them. The records of a chunk
/// are the values of one such column, which is a struct of the table's columns.
class JsonColumn {
 public:
  /// What the columns of one tree share.
  struct Shared {
    arrow::MemoryPool* pool;
    /// Whether objects with different keys make a struct of all, rather than JSON texts.
    bool joins_keys;
    json::parser& parser = json_parser();
    /// Set when a column turns to JSON texts and so loses what it held: all values must then be
    /// given once more, after clear().
    bool is_stale = false;
  };

  /// The column of the records. With a `schema`, it makes values that can be converted to that.
  JsonColumn(Shared& shared, const SchemaPtr& schema);

  /// Adds an object's fields to a new record.
  void add_record(json::object object);
  /// Adds a record with no fields.
  void add_empty_record();
  /// Sets a field of a record, which may be added later. Each field is set in the order of rows.
  void set_field(std::string_view name, int64_t row, json::value value);
  void set_field(std::string_view name, int64_t row, std::string_view text);

  int64_t size() const { return size_; }
  size_t field_count() const { return children_.size(); }
  /// Drops the values, and keeps what was learned about their type.
  void clear();
  std::shared_ptr<arrow::RecordBatch> finish_records();

 private:
  enum class Kind : uint8_t { kNull, kBool, kInteger, kFloat, kString, kJson, kList, kStruct };

  JsonColumn(Shared& shared, std::string name, int depth);

  void expect(const arrow::Field& field);
  void expect_fields(const arrow::FieldVector& fields);
  JsonColumn& add_child(std::string_view name);
  JsonColumn& child(std::string_view name);
  JsonColumn& unset_child(JsonColumn& child, int64_t row);

  bool admit(Kind kind);
  void become(Kind kind);
  void turn_to_json();
  void pad_to(int64_t size);
  void end_value();
  void end_range(int64_t end);

  void add(json::value value);
  void add_number(json::value value, std::string_view token);
  void add_integer(uint64_t bits, bool is_negative);
  void turn_integers_to_floats();
  void add_string(json::value value, std::string_view token);
  void add_json(json::value value);
  void add_list(json::array array);
  bool add_fields(json::object object);

  std::pair<FieldPtr, std::shared_ptr<arrow::ArrayData>> finish(const std::string& path,
                                                                TypeNotes& notes);

  Shared& shared_;
  const std::string name_;
  const int depth_;
  const bool name_is_plain_;  // Short, and written in JSON as it is.

  Kind kind_ = Kind::kNull;
  bool is_given_ = false;  // The kind comes from a schema.
  bool has_object_ = false;
  bool has_negative_ = false;
  bool has_long_ = false;      // An integer that a float64 may not hold.
  bool has_unsigned_ = false;  // An integer that an int64 does not hold.

  int64_t size_ = 0;
  arrow::TypedBufferBuilder<bool> validity_;
  arrow::TypedBufferBuilder<bool> bits_;
  arrow::TypedBufferBuilder<int32_t> offsets_;
  arrow::BufferBuilder bytes_;  // Of texts, or of numbers with 64 bits.
  std::vector<std::unique_ptr<JsonColumn>> children_;
  std::unordered_map<std::string_view, JsonColumn*> children_by_name_;
};

}  // namespace feedmill
