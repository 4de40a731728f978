// Every differentiable op. Each takes float32 or float64 variables of one type, and throws an Error
// with the op's name if types or shapes do not match. There is no implicit broadcasting.
#pragma once

#include "engine/ops/attention.hpp"
#include "engine/ops/capsules.hpp"
#include "engine/ops/dropout.hpp"
#include "engine/ops/elementwise.hpp"
#include "engine/ops/layout.hpp"
#include "engine/ops/products.hpp"
#include "engine/ops/rowwise.hpp"
#include "engine/ops/softmax.hpp"
