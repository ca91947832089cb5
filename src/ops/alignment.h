#pragma once

#include "table/features.h"

namespace feedmill {

/// The field for the rows of both, or null if their features disagree. Unlike unify_fields(), it
/// changes the type of no value: only the null type gives way, and structs gain each other's
/// fields.
FieldPtr align_fields(const FieldPtr& first, const FieldPtr& second);

/// The columns of both, in order of first appearance, each aligned. Fails if one cannot be.
SchemaPtr align_schemas(const SchemaPtr& first, const SchemaPtr& second);

}  // namespace feedmill
