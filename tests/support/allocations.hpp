#pragma once

#include <cstddef>

namespace hopgrad::test {

// How often this program has called operator new.
std::size_t get_allocation_count();
std::size_t get_allocated_bytes();  // by those calls

}  // namespace hopgrad::test
