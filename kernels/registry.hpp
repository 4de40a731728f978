// Every kernel functor. A back end compiles this list into a table, so a new functor needs one line
// here and no change to any back end.
#pragma once

#include <array>
#include <cstddef>
#include <type_traits>

#include "kernels/functors/attention.hpp"
#include "kernels/functors/capsules.hpp"
#include "kernels/functors/dropout.hpp"
#include "kernels/functors/elementwise.hpp"
#include "kernels/functors/optimisers.hpp"
#include "kernels/functors/products.hpp"
#include "kernels/functors/rowwise.hpp"
#include "kernels/functors/softmax.hpp"
#include "kernels/functors/sums.hpp"

namespace hopgrad::kernels {

using Launcher = void (*)(const void* functor);

template <template <class> class... Functors>
struct FunctorList {
  template <class Functor, class T>
  static constexpr std::size_t get_kernel_index() {
    static_assert((std::is_same_v<Functor, Functors<T>> || ...),
                  "add this functor to kernels/registry.hpp");
    std::size_t index = 0;
    static_cast<void>(((std::is_same_v<Functor, Functors<T>> || (++index, false)) || ...));
    return index;
  }

  // One launcher for each functor, which calls the best matching overload of Runner::run.
  template <class Runner, class T>
  static const Launcher* get_launchers() {
    static constexpr std::array<Launcher, sizeof...(Functors)> kTable = {
        &launch_functor<Runner, Functors<T>>...};
    return kTable.data();
  }

 private:
  template <class Runner, class Functor>
  static void launch_functor(const void* functor) {
    Runner::run(*static_cast<const Functor*>(functor));
  }
};

// clang-format off
using KernelRegistry = FunctorList<
    Fill, Unary<Scale>::Forward, Unary<Shift>::Forward,
    Unary<Exp>::Forward, Unary<Exp>::Backward,
    Unary<Log>::Forward, Unary<Log>::Backward,
    Unary<Sqrt>::Forward, Unary<Sqrt>::Backward,
    Unary<Relu>::Forward, Unary<Relu>::Backward,
    Unary<LeakyRelu>::Forward, Unary<LeakyRelu>::Backward,
    Unary<Elu>::Forward, Unary<Elu>::Backward,
    Unary<Sigmoid>::Forward, Unary<Sigmoid>::Backward,
    Unary<Softplus>::Forward, Unary<Softplus>::Backward,
    Unary<Tanh>::Forward, Unary<Tanh>::Backward,
    Binary<Arithmetic::add>::Forward, Binary<Arithmetic::subtract>::Forward,
    Binary<Arithmetic::multiply>::Forward, Binary<Arithmetic::divide>::Forward,
    CopyBlock, Transpose, BroadcastRows, AddBias, ScaleRows, RowDots,
    UnitRows, UnitRowsBackward,
    RowSum, ColumnSum,
    Gemm, Spmm, Reorder, Sddmm,
    Softmax, SoftmaxBackward, CrossEntropy, CrossEntropyBackward, ArgmaxEquals,
    GenerateRandomKey, Dropout, PairDropout, Bernoulli,
    HeadScores, AttentionForward, AttentionGradient, HeadScoresBackward,
    Squash, SquashBackward, Gram, Agreement, RoutingSoftmax,
    SgdUpdate, AdamBiasCorrection, AdamUpdate>;
// clang-format on

}  // namespace hopgrad::kernels
