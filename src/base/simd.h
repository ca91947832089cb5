#pragma once

#include <string>
#include <vector>

// Lets tests and benchmarks run the vector kernels on other than the best instruction set.

namespace feedmill {

/// The instruction sets that were compiled in and that this CPU has, best first.
std::vector<std::string> simd_targets();

/// `name` is one of simd_targets(). Not while any work runs.
void use_simd_target(const std::string& name);

}  // namespace feedmill
