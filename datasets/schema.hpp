// How a data set's files became its numbers. A model keeps this, to read other files the same way.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "datasets/graph/edges.hpp"

namespace hopgrad {

constexpr Size kMaxFeatures = 1 << 21;

// x becomes asinh((x - centre) / spread): a straight line near the centre, and a logarithm far from
// it, so that an outlier neither swamps a model nor flattens the other values.
struct RobustScaler {
  double centre = 0;
  double spread = 0;  // 0 leaves x as it is

  float operator()(double x) const;
  void scale_all(std::span<const double> values, float* out) const;  // the same, vectorised
  bool operator==(const RobustScaler&) const = default;
};

// A word is a sparse column; tags are a list of categories in one field.
enum class ColumnType { number, category, word, time, tags };
inline constexpr std::array<std::string_view, 5> kColumnTypeNames = {"number", "category", "word",
                                                                     "time", "tags"};

enum class Task { classification, regression };

struct FeatureColumn {
  std::string name;
  ColumnType kind;
  RobustScaler scale = {};             // of a number, or of a time's age in days
  bool has_missing_indicator = false;  // a second feature, which is 1 where the value is known
  std::vector<std::string> categories = {};
  char tag_separator = ',';
  double known_fraction = 0;  // of the training rows

  bool is_dense() const { return kind == ColumnType::number || kind == ColumnType::time; }
  bool is_categorical() const { return kind == ColumnType::category || kind == ColumnType::tags; }
  Size width() const {
    return is_categorical() ? std::ssize(categories) : 1 + Size(has_missing_indicator);
  }
  bool operator==(const FeatureColumn&) const = default;
};

// The features are the tables' numbers and categories, a matrix's numbers, the tables' words, and a
// matrix's words. A matrix has numbers or words, not both.
struct FeatureEncoding {
  std::vector<FeatureColumn> columns;
  std::vector<RobustScaler> matrix_numbers;
  Size sparse_column_count = 0;

  Size get_sparse_offset() const;
  Size width() const;
  std::string get_name(Size feature) const;  // "age", "city=Oslo" or, in a matrix, "word 7"
  bool operator==(const FeatureEncoding&) const = default;
};

struct Schema {
  std::string source, target, weight, id;  // column names
  Direction direction = Direction::undirected;
  bool weighted = false;
  FeatureEncoding features;
  std::vector<std::string> unknown_labels = {};  // the labels that stood for an unknown one
  std::vector<std::string> classes = {};         // a model's, which are never unknown
  bool multi_label = false;                      // likewise a model's

  // 1 for a model of format 1, whose files are read by that version's rules.
  int reader_version = 2;
  std::string edge_type = {}, time = {};
  std::vector<std::string> namespaces = {};  // none if all ids share one
  bool gathers_both_ways = false;            // although the edges are directed
  std::optional<char> decimal_separator = {};
  std::optional<bool> is_day_first = {};
};

}  // namespace hopgrad
