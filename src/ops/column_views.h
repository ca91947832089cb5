#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "table/features.h"
#include "table/table.h"

// Choosing, naming and joining columns. None of these copies values.

namespace feedmill {

Table select_columns(const Table& table, const std::vector<std::string>& names);
Table remove_columns(const Table& table, const std::vector<std::string>& names);
/// All at once, so two columns may swap names.
Table rename_columns(const Table& table, const std::map<std::string, std::string>& new_names);
/// The table with the column at `position` replaced by the only column of `replacement`.
Table replace_column(const Table& table, int position, const Table& replacement);

/// Each struct column as a column for each of its fields, named "column.field", to `levels` deep.
Table flatten_structs(const Table& table, int levels);

/// The columns of all tables, which have one length, side by side.
Table join_columns(const std::vector<Table>& tables);
/// The origin of what is made from several tables. Its cache is the first that any of them has.
Origin joint_origin(Key operation, const std::vector<Table>& tables);

using ArrayFunction = std::function<std::shared_ptr<arrow::Array>(const arrow::Array&)>;

/// The column whose stored arrays are what `function` makes of this one's, row for row.
ColumnPtr map_arrays(const ColumnPtr& column, const std::shared_ptr<arrow::DataType>& type,
                     const ArrayFunction& function);
/// One field of a column of structs. It is null where the struct is.
ColumnPtr struct_field(const ColumnPtr& column, int field);
ColumnPtr null_column(const std::shared_ptr<arrow::DataType>& type, int64_t size);

}  // namespace feedmill
