#include "datasets/features/column_checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "datasets/features/type_inference.hpp"
#include "kernels/error.hpp"

namespace hopgrad {
namespace {

constexpr Size kMinRowCount = 20;

// Every `stride`-th row: each string has one class, or the classes' ranges do not overlap.
bool separates_classes(const Column& column, std::span<const Index> classes, Size class_count,
                       Size stride) {
  std::vector<std::pair<double, double>> ranges(class_count, {INFINITY, -INFINITY});
  std::vector<Index> string_classes(column.dictionary.size() + 1, -1);
  for (Size row = 0; row < std::ssize(classes); row += stride) {
    if (classes[row] < 0) continue;
    if (column.type == ValueType::string) {
      Index& known_class = string_classes[column.codes[row] + 1];
      if (known_class >= 0 && known_class != classes[row]) return false;
      known_class = classes[row];
    } else {
      const double value = column.is_blank(row) ? -1e308 : column.get_number(row);
      auto& [min, max] = ranges[classes[row]];
      min = std::min(min, value);
      max = std::max(max, value);
    }
  }
  std::erase_if(ranges, [](const auto& range) { return range.first > range.second; });
  std::ranges::sort(ranges);
  return std::ranges::adjacent_find(ranges, [](const auto& a, const auto& b) {
           return a.second >= b.first;
         }) == ranges.end();
}

}  // namespace

bool copies_label(const Column& column, std::span<const Index> classes, Size class_count) {
  constexpr Size kMinMinorityCount = 5;
  constexpr Size kSampleSize = 500;
  // Nearly every column fails on a sample.
  if (!separates_classes(column, classes, class_count, 1 + std::ssize(classes) / kSampleSize) ||
      !separates_classes(column, classes, class_count, 1)) {
    return false;
  }
  std::vector<Size> counts(class_count);
  for (const Index label : classes) {
    if (label >= 0) ++counts[label];
  }
  const Size labelled_count = std::reduce(counts.begin(), counts.end());
  return labelled_count >= std::max(kMinRowCount, 4 * column.dictionary.size()) &&
         labelled_count - std::ranges::max(counts) >= kMinMinorityCount;
}

void check_against_training(const Column& column, const FeatureColumn& feature,
                            Diagnostics& diagnostics) {
  const Size row_count = column.get_row_count();
  const bool has_value =
      !column.digits.empty() || column.dictionary.size() > 0 ||
      std::ranges::any_of(column.numbers, [](double x) { return std::isfinite(x); });
  // A few rows of a mostly blank column may all be blank by chance.
  if (!has_value && std::pow(1 - feature.known_fraction, row_count) < 0.01) {
    throw Error(fmt::format("the model needs {:?}, but all its {} values are blank or not finite",
                            column.name, row_count));
  }
  if (!has_value || !feature.is_dense() || row_count < kMinRowCount) return;
  const RobustScaler actual = fit_robust_scaler(column.copy_numbers());
  const RobustScaler expected = feature.scale;
  if (expected.spread == 0) {
    if (actual.spread == 0) return;
    return diagnostics.add_warning(fmt::format(
        "{:?} had only zeros and ones in training, but now has other values", column.name));
  }
  // Only zeros and ones have a spread of 0 here.
  const double ratio = actual.spread > 0 ? actual.spread / expected.spread : 1;
  const double shift = std::abs(actual.centre - expected.centre) / expected.spread;
  const bool is_shrunk = ratio < 0.125 && feature.kind == ColumnType::number;
  if (shift < 4 && ratio < 8 && !is_shrunk) return;
  diagnostics.add_warning(
      fmt::format("{:?} is far outside its training distribution: its median{} is {:.4g} and its "
                  "spread {:.4g}, against {:.4g} and {:.4g}; check its unit",
                  column.name, feature.kind == ColumnType::time ? " age in days" : "",
                  actual.centre, actual.spread, expected.centre, expected.spread));
}

}  // namespace hopgrad
