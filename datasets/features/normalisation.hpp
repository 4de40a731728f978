#pragma once

#include <array>
#include <string_view>

#include "engine/csr.hpp"

namespace hopgrad {

enum class RowNormalisation {
  none,
  unit_length,  // each row's squares sum to 1
  unit_sum,     // each row's absolute values sum to 1
};
inline constexpr std::array<std::string_view, 3> kNormalisationNames = {"none", "unit-length",
                                                                        "unit-sum"};

// Scales the bag of words, which is the columns from `sparse_offset` on. A row of zeros stays
// as it is.
Csr normalise_features(Csr features, RowNormalisation scaling, Size sparse_offset = 0);

}  // namespace hopgrad
