#include "datasets/features/normalisation.hpp"

#include <cmath>

namespace hopgrad {

Csr normalise_features(Csr features, RowNormalisation scaling, Size sparse_offset) {
  if (scaling == RowNormalisation::none) return features;
  features.values.resize(features.get_nonzero_count(), 1);  // a bare pattern stands for ones
  for (Size row = 0; row < features.get_row_count(); ++row) {
    const auto for_each_word = [&](const auto& visit) {
      for (Index entry = features.offsets[row]; entry < features.offsets[row + 1]; ++entry) {
        if (features.indices[entry] >= sparse_offset) visit(features.values[entry]);
      }
    };
    double norm = 0;
    for_each_word(
        [&](double x) { norm += scaling == RowNormalisation::unit_length ? x * x : std::abs(x); });
    if (scaling == RowNormalisation::unit_length) norm = std::sqrt(norm);
    if (norm > 0) for_each_word([&](float& x) { x = float(x / norm); });
  }
  return features;
}

}  // namespace hopgrad
