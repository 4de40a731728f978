#pragma once

#include "kernels/backend.hpp"
#include "kernels/registry.hpp"

namespace hopgrad::cuda {

// The registry, compiled for the GPU.
const kernels::Launcher* get_launchers(DType scalar);

}  // namespace hopgrad::cuda
