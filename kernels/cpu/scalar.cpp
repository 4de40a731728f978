// The scalar runner: float64 for gradient checks, and the reference for every tuned kernel.
#include <limits>

#include "kernels/cpu/parallel.hpp"
#include "kernels/cpu/tables.hpp"

namespace hopgrad::cpu {
namespace {

struct ScalarTeam {
  static bool is_leader() { return true; }

  static void for_each(Size count, auto f) {
    for (Size i = 0; i < count; ++i) f(i);
  }

  static auto sum(Size count, auto f) {
    decltype(f(0)) total = 0;
    for (Size i = 0; i < count; ++i) total += f(i);
    return total;
  }

  static auto max(Size count, auto f) {
    auto maximum = -std::numeric_limits<decltype(f(0))>::infinity();
    for (Size i = 0; i < count; ++i) maximum = kernels::clamp_min(maximum, f(i));
    return maximum;
  }
};

struct ScalarRunner {
  template <class Functor>
  static void run(const Functor& functor) {
    if constexpr (kernels::RowKernel<Functor>) {
      parallel_rows(functor.get_extent(), [&](Size begin, Size end) {
        for (Size row = begin; row < end; ++row) functor(ScalarTeam{}, row);
      });
    } else {
      parallel_elements(functor.count, [&](Size begin, Size end) {
        for (Size i = begin; i < end; ++i) kernels::run_element(functor, i);
      });
    }
  }
};

}  // namespace

const kernels::Launcher* get_scalar_launchers(DType scalar) {
  return scalar == DType::float64 ? kernels::KernelRegistry::get_launchers<ScalarRunner, double>()
                                  : kernels::KernelRegistry::get_launchers<ScalarRunner, float>();
}

}  // namespace hopgrad::cpu
