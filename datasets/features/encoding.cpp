#include "datasets/features/encoding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "datasets/features/type_inference.hpp"
#include "datasets/io/files.hpp"
#include "datasets/io/large_vector.hpp"
#include "datasets/text/numbers.hpp"
#include "datasets/text/text.hpp"
#include "kernels/threads.hpp"

namespace hopgrad {
namespace {

struct SparseEntry {
  Index node, feature;  // `feature` counts from the first of its column
  float value;
};

struct SparseColumn {
  std::vector<SparseEntry> entries;
  Size unseen_count = 0;  // rows of a category that the encoding lacks
};

void check_entry_count(Size count) {
  if (count > kMaxIndex) throw Error("the nodes have more feature values than the limit of 2^31");
}

// The features of each string of the column. "TRUE" matches "true", and "1.0" matches "1".
Csr match_categories(const StringIndex& strings, const FeatureColumn& feature,
                     bool matches_spellings) {
  const StringIndex categories(feature.categories);
  std::map<std::string, Index> by_spelling;
  for (Index i = 0; i < categories.size() && matches_spellings; ++i) {
    // A category that the file has in its own spelling leaves no other to match.
    if (!strings.find(categories[i])) by_spelling.emplace(canonicalise_value(categories[i]), i);
  }
  Csr matches;
  for (Index code = 0; code < strings.size(); ++code) {
    for (const std::string_view item : feature.kind == ColumnType::tags
                                           ? split_list(strings[code], {&feature.tag_separator, 1})
                                           : std::vector{strings[code]}) {
      if (const std::optional<Index> category = categories.find(item)) {
        matches.indices.push_back(*category);
      } else if (const auto similar =
                     by_spelling.find(by_spelling.empty() ? "" : canonicalise_value(item));
                 similar != by_spelling.end()) {
        matches.indices.push_back(similar->second);
      }
    }
    const auto first = matches.indices.begin() + matches.offsets.back();
    std::sort(first, matches.indices.end());
    matches.indices.erase(std::unique(first, matches.indices.end()), matches.indices.end());
    matches.end_row();
  }
  return matches;
}

SparseColumn encode_sparse_column(const FeatureSource& source, bool matches_spellings) {
  const Column& column = *source.column;
  const std::vector<Index>& nodes = source.file->nodes;
  const Csr matches = match_categories(column.dictionary, source.feature, matches_spellings);
  SparseColumn encoded;
  if (source.feature.is_categorical()) reserve_large_vector(encoded.entries, nodes.size());
  for (Size row = 0; row < std::ssize(nodes); ++row) {
    if (column.is_blank(row)) continue;
    if (source.feature.is_categorical()) {
      for (const Index feature : matches.row(column.codes[row])) {
        encoded.entries.push_back({nodes[row], feature, 1});
      }
      encoded.unseen_count +=
          Size(matches.row(column.codes[row]).empty() && column.get_string(row) != "[]");
    } else if (column.get_number(row) != 0) {
      encoded.entries.push_back({nodes[row], 0, source.feature.scale(column.get_number(row))});
    }
  }
  return encoded;
}

void fit_matrix(const ParsedFile& file, const Csr& matrix, FeatureEncoding& encoding) {
  if (file.matrix_kind != MatrixKind::any || is_bag_of_words(matrix)) {
    encoding.sparse_column_count = matrix.columns;
    return;
  }
  std::vector<std::vector<float>> columns(matrix.columns);
  for (std::vector<float>& column : columns) column.reserve(matrix.get_row_count());
  for (Size entry = 0; entry < matrix.get_nonzero_count(); ++entry) {
    columns[matrix.indices[entry]].push_back(matrix.value(entry));
  }
  encoding.matrix_numbers.resize(matrix.columns);
  parallel_for(matrix.columns, [&](Size column) {
    std::vector<double> values(matrix.get_row_count());
    std::ranges::copy(std::exchange(columns[column], {}), values.begin());
    encoding.matrix_numbers[column] = fit_robust_scaler(values);
  });
}

void check_matrix_width(JoinedFile* file, const Csr& matrix, Size width) {
  if (!file) {
    throw Error(
        fmt::format("the model needs a matrix of {} features; give it with `features`", width));
  }
  if (matrix.columns != width && file->contents.matrix_kind != MatrixKind::word_lists) {
    throw ReadError(file->contents.file.path,
                    fmt::format("it has {} features, but the model has {}", matrix.columns, width));
  }
  if (matrix.columns > width) {
    file->contents.diagnostics.add_warning(
        fmt::format("features from {} on are new to the model", width));
  }
}

class FeatureEncoder {
 public:
  FeatureEncoder(std::span<const FeatureSource> sources, const JoinedFile* matrix_file,
                 const Csr& matrix, const FeatureEncoding& encoding, Size node_count)
      : sources_(sources),
        matrix_file_(matrix_file),
        matrix_(matrix),
        encoding_(encoding),
        node_count_(node_count) {}

  FeatureMatrix encode(std::span<const SparseColumn> sparse_columns) const {
    FeatureMatrix features{.columns = encoding_.width()};
    encode_dense_block(features);
    features.sparse = collect_by_node([&](const auto& visit) {
      Size first = 0;
      for (const bool words : {false, true}) {
        for (std::size_t i = 0; i < sources_.size(); ++i) {
          if ((sources_[i].feature.kind == ColumnType::word) != words) continue;
          for (const auto [node, feature, value] : sparse_columns[i].entries) {
            visit(node, first + feature, value);
          }
          first += sources_[i].feature.width();
        }
        if (!words) first += std::ssize(encoding_.matrix_numbers);
      }
      for (Size row = 0; row < matrix_.get_row_count() && encoding_.sparse_column_count > 0;
           ++row) {
        for (Size entry = matrix_.offsets[row]; entry < matrix_.offsets[row + 1]; ++entry) {
          if (matrix_.indices[entry] >= encoding_.sparse_column_count) continue;
          visit(matrix_file_->nodes[row], first + matrix_.indices[entry],
                RobustScaler()(matrix_.value(entry)));
        }
      }
    });
    return features;
  }

 private:
  void encode_dense_block(FeatureMatrix& features) const {
    // The sources of each file, with their first index in a dense row.
    std::map<const JoinedFile*, std::vector<std::pair<const FeatureSource*, Size>>> by_file;
    Index feature = 0;
    for (const FeatureSource& source : sources_) {
      if (source.feature.kind == ColumnType::word) continue;
      if (source.feature.is_dense()) {
        by_file[source.file].emplace_back(&source, std::ssize(features.dense_columns));
      }
      for (Size i = 0; i < source.feature.width(); ++i, ++feature) {
        if (source.feature.is_dense()) features.dense_columns.push_back(feature);
      }
    }
    const Size matrix_start = std::ssize(features.dense_columns);
    for (std::size_t i = 0; i < encoding_.matrix_numbers.size(); ++i) {
      features.dense_columns.push_back(feature++);
    }
    const Size width = std::ssize(features.dense_columns);
    check_entry_count(node_count_ * width);
    resize_large_vector(features.dense, node_count_ * width);
    for (const auto& entry : by_file) {
      const std::vector<Index>& nodes = entry.first->nodes;
      parallel_ranges(std::ssize(nodes), 1 + (1 << 14) / width, [&](Size begin, Size end) {
        constexpr Size kBlockRowCount = 128;  // so that the block's rows stay in the cache
        std::array<double, kBlockRowCount> values{};
        std::array<float, kBlockRowCount> scaled{};
        for (Size first = begin; first < end; first += kBlockRowCount) {
          const Size count = std::min(kBlockRowCount, end - first);
          for (const auto& [source, index] : entry.second) {
            for (Size i = 0; i < count; ++i) values[i] = source->column->get_number(first + i);
            source->feature.scale.scale_all(std::span(values).first(count), scaled.data());
            for (Size i = 0; i < count; ++i) {
              float* out = &features.dense[nodes[first + i] * width + index];
              out[0] = scaled[i];
              if (source->feature.has_missing_indicator) out[1] = float(!std::isnan(values[i]));
            }
          }
        }
      });
    }
    if (matrix_start == width) return;
    parallel_ranges(matrix_.get_row_count(), 1 + (1 << 14) / width, [&](Size begin, Size end) {
      for (Size row = begin; row < end; ++row) {
        const std::span out =
            std::span(features.dense)
                .subspan(matrix_file_->nodes[row] * width + matrix_start, width - matrix_start);
        for (Size entry = matrix_.offsets[row]; entry < matrix_.offsets[row + 1]; ++entry) {
          if (matrix_.indices[entry] < std::ssize(out)) {
            out[matrix_.indices[entry]] += matrix_.value(entry);
          }
        }
        for (std::size_t i = 0; i < out.size(); ++i) out[i] = encoding_.matrix_numbers[i](out[i]);
      }
    });
  }

  // visit_all(visit) calls visit(node, feature, value) for every entry, by rising features.
  template <class VisitAll>
  Csr collect_by_node(const VisitAll& visit_all) const {
    Csr matrix{encoding_.width(), std::vector<Index>(node_count_ + 1)};
    Size entry_count = 0;
    visit_all([&](Index node, Size, float) { ++matrix.offsets[node + 1], ++entry_count; });
    check_entry_count(entry_count);
    std::partial_sum(matrix.offsets.begin(), matrix.offsets.end(), matrix.offsets.begin());
    resize_large_vector(matrix.indices, entry_count);
    resize_large_vector(matrix.values, entry_count);
    std::vector<Index> next = matrix.offsets;
    visit_all([&](Index node, Size feature, float value) {
      matrix.indices[next[node]] = Index(feature);
      matrix.values[next[node]++] = value;
    });
    return matrix;
  }

  std::span<const FeatureSource> sources_;
  const JoinedFile* matrix_file_;
  const Csr& matrix_;
  const FeatureEncoding& encoding_;
  Size node_count_;
};

void report_unseen_categories(const FeatureSource& source, const SparseColumn& encoded,
                              const GraphFiles& options) {
  if (encoded.unseen_count == 0) return;
  const bool is_recoded = encoded.entries.empty() && encoded.unseen_count > kFewCategories &&
                          std::ssize(source.feature.categories) <= kFewCategories;
  if (is_recoded && !options.uses_first_reader()) {
    throw ReadError(source.file->contents.file.path,
                    fmt::format("none of the values of {:?}, such as {:?}, is among the model's "
                                "categories, such as {:?}",
                                source.column->name, source.column->dictionary[0],
                                source.feature.categories.at(0)));
  }
  source.file->contents.diagnostics.add_warning(
      fmt::format("{} values of {:?} are not among the model's categories, and count as blank",
                  encoded.unseen_count, source.column->name));
}

}  // namespace

void add_features(Dataset& data, std::vector<JoinedFile>& files, const GraphFiles& options) {
  JoinedFile* matrix_file = nullptr;
  Csr matrix;
  for (JoinedFile& file : files) {
    if (!file.contents.matrix) continue;
    if (matrix_file) {
      matrix_file->contents.diagnostics.add_warning("a later matrix replaces its own");
    }
    matrix_file = &file;
    matrix = std::move(*file.contents.matrix);
  }
  const std::vector<FeatureSource> sources = select_feature_columns(data, files, options);
  FeatureEncoding& encoding = data.schema.features;
  if (options.like) {
    encoding = options.like->features;
  } else {
    for (const FeatureSource& source : sources) encoding.columns.push_back(source.feature);
    if (matrix_file) fit_matrix(matrix_file->contents, matrix, encoding);
  }
  if (encoding.width() > kMaxFeatures) {
    throw Error(
        fmt::format("the nodes have {} features; the limit is {}", encoding.width(), kMaxFeatures));
  }
  if (const Size width = encoding.sparse_column_count + std::ssize(encoding.matrix_numbers);
      width > 0) {
    check_matrix_width(matrix_file, matrix, width);
  }
  std::vector<SparseColumn> sparse_columns(sources.size());
  parallel_for(std::ssize(sources), [&](Size i) {
    if (!sources[i].feature.is_dense()) {
      sparse_columns[i] = encode_sparse_column(sources[i], options.like.has_value());
    }
  });
  for (std::size_t i = 0; i < sources.size() && options.like; ++i) {
    report_unseen_categories(sources[i], sparse_columns[i], options);
  }
  data.graph.features =
      FeatureEncoder(sources, matrix_file, matrix, encoding, data.graph.get_node_count())
          .encode(sparse_columns);
}

}  // namespace hopgrad
