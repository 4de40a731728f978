#pragma once

#include <string>

#include "engine/trace.hpp"

namespace hopgrad {

// Graphviz source, with a box for each node and a frame for each scope. A box shows a small
// tensor's elements, and a large one's norm.
std::string to_dot(const Trace& trace);

}  // namespace hopgrad
