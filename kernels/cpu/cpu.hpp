// The CPU back end and its two settings, which apply to the whole process.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernels/backend.hpp"

namespace hopgrad::cpu {

kernels::Backend& get_backend();

// The default is OMP_NUM_THREADS or, without it, the core count within the container's CPU quota.
// Results are independent of the thread count.
int get_thread_count();
void set_threads(int count);

// The instruction sets that this CPU and this build support, fastest first, ending in "scalar".
std::vector<std::string> list_instruction_sets();
std::string get_instruction_set();
void set_instruction_set(std::string_view name);

// The kernel that OpenBLAS chose for this machine, such as "Haswell".
std::string get_blas_kernel_name();

}  // namespace hopgrad::cpu
