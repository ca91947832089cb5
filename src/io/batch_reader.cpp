#include "io/batch_reader.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "feedmill/error.h"
#include "table/conversion.h"

namespace feedmill {

BatchPtr conform_rows(const BatchPtr& batch, const SchemaPtr& schema,
                      const std::function<void(int64_t, std::string_view)>& fail_in_row) {
  if (!schema || schema->Equals(*batch->schema(), true)) return batch;
  try {
    return conform(*batch, schema);
  } catch (const Error& error) {
    std::string problem = error.what();
    int64_t first = 0;
    for (int64_t end = batch->num_rows(); end - first > 1;) {
      const int64_t middle = (first + end) / 2;
      try {
        conform(*batch->Slice(first, middle - first), schema);
        first = middle;
      } catch (const Error& earlier) {
        problem = earlier.what();
        end = middle;
      }
    }
    if (batch->num_rows() > 0) fail_in_row(first, problem);
    throw;
  }
}

}  // namespace feedmill
