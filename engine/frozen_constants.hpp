// Dropout masks, routing coefficients and detached values are recomputed on every call, but the
// gradient treats them as constants. A finite difference must hold them constant too.
#pragma once

#include <cstddef>
#include <vector>

#include "engine/tensor.hpp"

namespace hopgrad {

// Ops call this on each such constant. Returns `value` outside a FrozenConstants scope.
Tensor freeze_constant(Tensor value);

// Records this thread's calls of freeze_constant(). After each start_replay(), freeze_constant()
// returns the recorded values in order, instead of its argument.
class FrozenConstants {
 public:
  FrozenConstants();
  ~FrozenConstants();
  FrozenConstants(const FrozenConstants&) = delete;
  FrozenConstants& operator=(const FrozenConstants&) = delete;

  void start_replay();

 private:
  friend Tensor freeze_constant(Tensor value);

  std::vector<Tensor> values_;
  std::size_t next_ = 0;
  bool is_replaying_ = false;
  FrozenConstants* outer_;
};

}  // namespace hopgrad
