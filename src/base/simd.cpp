#include "base/simd.h"

#include <hwy/targets.h>

#include "base/fail.h"

namespace feedmill {
namespace {

const std::vector<int64_t>& usable_targets() {
  static const std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
  return targets;
}

}  // namespace

std::vector<std::string> simd_targets() {
  std::vector<std::string> names;
  for (const int64_t target : usable_targets()) names.emplace_back(hwy::TargetName(target));
  return names;
}

void use_simd_target(const std::string& name) {
  for (const int64_t target : usable_targets()) {
    if (name == hwy::TargetName(target)) {
      hwy::SetSupportedTargetsForTest(target);
      return;
    }
  }
  fail(ErrorKind::kInvalidArgument, "this CPU has no SIMD target '{}'", name);
}

}  // namespace feedmill
