#pragma once

#include "exec/step.h"
#include "ops/labels.h"

// Each of these replaces the column that `field` names with one of that field, and shares the rest.

namespace feedmill {

/// Turns each value into a class label. `values` holds each of them once, beside its label.
Table encode_labels(const Table& table, const FieldPtr& field, const Table& values,
                    const std::vector<Label>& labels, const Destination& destination);

/// Gives each class another label; see relabel().
Table change_labels(const Table& table, const FieldPtr& field,
                    const std::vector<Relabeling>& classes, const Destination& destination);

}  // namespace feedmill
