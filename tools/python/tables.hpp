// Typed tables and read options from Python.
#pragma once

#include <string>

#include "datasets/formats/read_options.hpp"
#include "tools/python/core.hpp"

namespace hopgrad::python {

// `text` is a JSON object with the keyword arguments of hopgrad.load() that are set, and
// "directed".
GraphFiles parse_read_options(const std::string& text);

void bind_tables(nb::module_& module);

}  // namespace hopgrad::python
