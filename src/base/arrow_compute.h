#pragma once

#include <arrow/compute/exec.h>
#include <arrow/compute/initialize.h>

#include "base/arrow_status.h"

namespace feedmill {

/// The context for Arrow's compute functions, which it registers on first use. They run on the
/// calling thread: work is shared out by a Job, never by Arrow's pool.
inline arrow::compute::ExecContext* compute_context() {
  static arrow::compute::ExecContext context = [] {
    check(arrow::compute::Initialize());
    arrow::compute::ExecContext serial;
    serial.set_use_threads(false);
    return serial;
  }();
  return &context;
}

}  // namespace feedmill
