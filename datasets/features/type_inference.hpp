// Infers what a column holds, and which features it gives.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "datasets/schema.hpp"
#include "datasets/table.hpp"

namespace hopgrad {

// With fewer columns than this, it costs little to scale each one.
constexpr Size kMinSparseColumnCount = 64;

constexpr Size kFewCategories = 20;

// Converts the column to the value type of `requested`, or else to the one that its values and name
// show. Throws at a stray word among numbers or times. Returns what convert_to_times() does.
std::optional<bool> infer_value_type(Column& column, std::optional<ColumnType> requested,
                                     std::optional<bool> is_day_first);

// For a column of equally long lists of numbers, the columns "name[0]", "name[1]", ...; else none.
std::vector<Column> expand_vector_column(const Column& column);

// Whether most rows differ from every other.
bool is_free_text(const Column& column);

// For a column that has its value type. Returns nothing for ids, free text or blanks alone. Numbers
// that are mostly zeros, or only zeros and ones, are a word. The scale is not set.
std::optional<FeatureColumn> infer_feature(Column& column, std::optional<ColumnType> requested,
                                           const std::function<bool(std::string_view)>& is_node_id);

// From the median and the quartiles. NaN is left out, and zeros and ones stay as they are.
RobustScaler fit_robust_scaler(std::span<const double> values);

// Whether a bare matrix is a bag of words.
bool is_bag_of_words(const Csr& matrix);

}  // namespace hopgrad
