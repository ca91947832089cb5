#include "exec/function_step.h"

#include <arrow/array/array_primitive.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>
#include <fmt/format.h>

#include "base/arrow_status.h"
#include "base/fail.h"
#include "base/job.h"
#include "table/columns.h"
#include "table/conversion.h"

namespace feedmill {
namespace {

// The positions of the entries in a stored batch's metadata. The column names come last.
enum Entry : uint8_t { kFirstRow, kEndRow, kFiles, kNames };

bool same_feature(const FieldPtr& first, const FieldPtr& second) {
  return first->Equals(second, /*check_metadata=*/true);
}

bool is_shared(const FunctionOutput& output, const std::string& name) {
  return output.values->schema()->GetFieldIndex(name) < 0 &&
         std::ranges::find(output.names, name) != output.names.end();
}

// `unified` with Json in place of each struct that has more members than its match in `part`.
FieldPtr json_where_keys_differ(const FieldPtr& unified, const arrow::Field& part) {
  const arrow::DataType& type = *unified->type();
  if (type.id() != part.type()->id()) return unified;
  if (type.id() == arrow::Type::LIST) {
    return unified->WithType(
        arrow::list(json_where_keys_differ(type.field(0), *part.type()->field(0))));
  }
  if (type.id() != arrow::Type::STRUCT) return unified;
  arrow::FieldVector members;
  for (const FieldPtr& member : type.fields()) {
    const FieldPtr match =
        static_cast<const arrow::StructType&>(*part.type()).GetFieldByName(member->name());
    if (!match) return json_field(unified->name());
    members.push_back(json_where_keys_differ(member, *match));
  }
  return unified->WithType(arrow::struct_(members));
}

}  // namespace

std::shared_ptr<arrow::RecordBatch> FunctionOutput::to_batch() const {
  std::vector<std::string> entries = {std::to_string(first_row), std::to_string(end_row), files};
  entries.insert(entries.end(), names.begin(), names.end());
  std::vector<std::string> keys(entries.size());
  for (size_t index = 0; std::string& key : keys) key = std::to_string(index++);
  return values->ReplaceSchemaMetadata(
      arrow::key_value_metadata(std::move(keys), std::move(entries)));
}

FunctionOutput FunctionOutput::from_batch(const std::shared_ptr<arrow::RecordBatch>& batch) {
  const std::vector<std::string>& entries = batch->schema()->metadata()->values();
  return {std::stoll(entries.at(kFirstRow)),
          std::stoll(entries.at(kEndRow)),
          {entries.begin() + kNames, entries.end()},
          entries.at(kFiles),
          batch};
}

FunctionStep::FunctionStep(Table input, Recipe recipe, const Destination& destination)
    : input_(std::move(input)),
      recipe_(std::move(recipe.add("input", input_.origin().fingerprint))),
      key_(recipe_.key()),
      step_(destination, key_) {}

Digest FunctionStep::unit_key(int64_t first_row, Digest before) const {
  return Key("unit").digest(key_).number(first_row).digest(before).finish();
}

std::vector<FunctionOutput> FunctionStep::read(std::span<const Unit> units) const {
  std::vector<FunctionOutput> outputs;
  for (const Unit& unit : units) outputs.push_back(FunctionOutput::from_batch(step_.read(unit)));
  return outputs;
}

FieldPtr FunctionStep::field_in(const FunctionOutput& output, const std::string& name) const {
  return (is_shared(output, name) ? input_.schema() : output.values->schema())
      ->GetFieldByName(name);
}

SchemaPtr FunctionStep::schema_of(std::span<const FunctionOutput> outputs,
                                  const SchemaPtr& declared) const {
  SchemaPtr schema = arrow::schema(arrow::FieldVector());
  for (const FunctionOutput& output : outputs) {
    arrow::FieldVector fields;
    for (const std::string& name : output.names) {
      fields.push_back(declared ? declared->GetFieldByName(name) : field_in(output, name));
      if (!fields.back()) {
        fail(ErrorKind::kKey, "the column '{}' is not among the features ['{}']", name,
             fmt::join(declared->field_names(), "', '"));
      }
    }
    const SchemaPtr own = arrow::schema(std::move(fields));
    if (!own->Equals(*schema, /*check_metadata=*/true)) schema = unify_schemas(schema, own);
  }
  return declared ? declared : schema;
}

// An integer that the unified type of numbers cannot hold makes its column Json.
SchemaPtr FunctionStep::with_room_for(std::span<const FunctionOutput> outputs,
                                      const arrow::Schema& schema,
                                      bool uneven_dicts_as_json) const {
  arrow::FieldVector fields = schema.fields();
  for (FieldPtr& field : fields) {
    for (const FunctionOutput& output : outputs) {
      const FieldPtr own = field_in(output, field->name());
      if (!own || same_feature(own, field)) continue;
      field = make_room(field, values_in(output, field->name()));
      if (uneven_dicts_as_json && input_.schema()->GetFieldIndex(field->name()) < 0)
        field = json_where_keys_differ(field, *own);
    }
  }
  return arrow::schema(std::move(fields));
}

std::shared_ptr<arrow::Array> FunctionStep::values_in(const FunctionOutput& output,
                                                      const std::string& name) const {
  if (!is_shared(output, name)) return output.values->GetColumnByName(name);
  return input_.columns()[input_.column_index(name)]->slice(output.first_row,
                                                            output.values->num_rows());
}

// Empty if the output has all columns of the schema already.
std::optional<FunctionOutput> FunctionStep::conform_output(const FunctionOutput& output,
                                                           const arrow::Schema& schema) const {
  const int64_t rows = output.values->num_rows();
  arrow::FieldVector fields;
  arrow::ArrayVector columns;
  bool changed = false;
  for (const FieldPtr& field : schema.fields()) {
    const FieldPtr own = field_in(output, field->name());
    const bool fits = own && same_feature(own, field);
    changed |= !fits;
    if (fits && is_shared(output, field->name())) continue;
    const auto values =
        own ? values_in(output, field->name()) : check(arrow::MakeArrayOfNull(field->type(), rows));
    fields.push_back(field);
    columns.push_back(own && !fits ? convert(values, own, field) : values);
  }
  if (!changed) return std::nullopt;
  return FunctionOutput{
      output.first_row, output.end_row, schema.field_names(), output.files,
      arrow::RecordBatch::Make(arrow::schema(std::move(fields)), rows, std::move(columns))};
}

std::vector<Unit> FunctionStep::publish_columns(std::vector<Unit> units, const SchemaPtr& declared,
                                                bool uneven_dicts_as_json) const {
  const std::vector<FunctionOutput> outputs = read(units);
  const SchemaPtr schema =
      declared ? schema_of(outputs, declared)
               : with_room_for(outputs, *schema_of(outputs, nullptr), uneven_dicts_as_json);
  std::atomic<size_t> next = 0;
  Job job("Unifying types", "batches", units.size());
  job.run(std::min(units.size(), thread_count()), [&](size_t) {
    Step::Writer writer(step_);
    for (size_t index = next++; index < units.size(); index = next++) {
      check_cancelled();
      if (const auto conformed = conform_output(outputs[index], *schema)) {
        units[index] = writer.put(Digest::random(), conformed->to_batch());
      }
      job.advance(1);
    }
    writer.seal();
  });
  return step_.publish(recipe_, std::move(units));
}

ColumnPtr FunctionStep::column_of(std::span<const FunctionOutput> outputs,
                                  const arrow::Field& field) const {
  std::vector<ColumnPtr> parts;
  for (auto output = outputs.begin(); output != outputs.end();) {
    if (is_shared(*output, field.name())) {
      const int64_t first = output->first_row;
      int64_t end = first;
      while (output != outputs.end() && output->first_row == end &&
             is_shared(*output, field.name())) {
        end = output++->end_row;
      }
      const Table column = input_.select_columns({input_.column_index(field.name())});
      parts.push_back(column.select_rows(RowIndex::range(first, end - first)).columns().front());
    } else {
      arrow::ArrayVector chunks;
      while (output != outputs.end() && !is_shared(*output, field.name())) {
        chunks.push_back(output++->values->GetColumnByName(field.name()));
      }
      parts.push_back(std::make_shared<ArrayColumn>(field.type(), chunks));
    }
  }
  return parts.size() == 1 ? parts.front() : std::make_shared<JoinedColumn>(field.type(), parts);
}

Table FunctionStep::to_columns(std::span<const Unit> units, const SchemaPtr& declared) const {
  const std::vector<FunctionOutput> outputs = read(units);
  const SchemaPtr schema = schema_of(outputs, declared);
  std::vector<ColumnPtr> columns;
  for (const FieldPtr& field : schema->fields()) columns.push_back(column_of(outputs, *field));
  // A function need not give the same twice, so the fingerprint comes from what it gave.
  Key content("function output");
  content.digest(hash_schema(*schema));
  for (const Unit& unit : units) content.digest(unit.extent.checksum);
  return {schema, std::move(columns), step_.origin(input_.origin().then(content).fingerprint)};
}

std::vector<Unit> FunctionStep::publish_rows(std::vector<Unit> units) const {
  return step_.publish(recipe_, std::move(units));
}

Table FunctionStep::to_rows(std::span<const Unit> units) const {
  std::vector<int64_t> rows;
  for (const FunctionOutput& output : read(units)) {
    const auto& kept = dynamic_cast<const arrow::Int64Array&>(*output.values->column(0));
    rows.insert(rows.end(), kept.raw_values(), kept.raw_values() + kept.length());
  }
  if (std::ssize(rows) == input_.num_rows()) return input_;
  return input_.select_rows(RowIndex::list(std::move(rows)));
}

}  // namespace feedmill
