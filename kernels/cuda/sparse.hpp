// Sparse products by cuSPARSE. Descriptors and workspaces are made on first use, and stay in the
// pattern's cache.
#pragma once

#include "kernels/functors/products.hpp"

namespace hopgrad::cuda {

// If false, the custom kernel computes the product.
bool is_supported_by_cusparse(const kernels::Pattern& pattern, Size width, bool is_faster);

// A buffer of one value per entry. cuSPARSE has no `order`, so values are gathered here first.
template <class T>
T* get_value_buffer(const kernels::Pattern& pattern);

template <class T>
void run_cusparse_spmm(const kernels::Spmm<T>& product);  // without `order`

template <class T>
void run_cusparse_sddmm(const kernels::Sddmm<T>& product);

}  // namespace hopgrad::cuda
