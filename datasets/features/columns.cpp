#include "datasets/features/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "datasets/features/column_checks.hpp"
#include "datasets/features/type_inference.hpp"
#include "datasets/io/files.hpp"
#include "datasets/text/names.hpp"
#include "datasets/text/text.hpp"
#include "datasets/text/times.hpp"
#include "kernels/threads.hpp"

namespace hopgrad {
namespace {

struct Candidate {
  JoinedFile* file;
  Column* column;
  std::string name;  // unlike that of any other candidate
  std::optional<FeatureColumn> feature = {};
  std::optional<bool> is_day_first = {};
  Diagnostics diagnostics = {};
};

template <class Visit>
void for_each_candidate(std::vector<Candidate>& candidates, const Visit& visit) {
  parallel_for(std::ssize(candidates), [&](Size i) {
    wrap_errors_with_path(candidates[i].file->contents.file.path, [&] { visit(candidates[i]); });
  });
}

void expand_vector_columns(std::vector<Column>& columns, const GraphFiles& options) {
  std::vector<Column> expanded;
  for (Column& column : columns) {
    const bool is_kept =
        column.type != ValueType::string || options.find_column_type(column.name) ||
        (options.like &&
         std::ranges::contains(options.like->features.columns, column.name, &FeatureColumn::name));
    std::vector<Column> elements = is_kept ? std::vector<Column>() : expand_vector_column(column);
    if (elements.empty()) expanded.push_back(std::move(column));
    expanded.append_range(std::views::as_rvalue(elements));
  }
  columns = std::move(expanded);
}

// A name that is taken gets a number, as it does in pandas.
std::vector<Candidate> list_candidates(std::vector<JoinedFile>& files, const GraphFiles& options) {
  std::vector<Candidate> candidates;
  StringIndex names;
  for (JoinedFile& file : files) {
    expand_vector_columns(file.contents.columns, options);
    for (Column& column : file.contents.columns) {
      std::string name = column.name;
      while (names.add(name) != std::ssize(candidates)) {
        name += fmt::format(".{}", candidates.size());
      }
      candidates.push_back({&file, &column, name});
    }
  }
  return candidates;
}

bool contains_node_id(const Dataset& data, std::string_view id) {
  // Each namespace is sorted by length, and then by bytes.
  const auto get_key = [](std::string_view text) { return std::pair(text.size(), text); };
  auto first = data.ids.begin();
  for (const Index end : data.namespace_ends) {
    if (std::ranges::binary_search(std::exchange(first, data.ids.begin() + end),
                                   data.ids.begin() + end, get_key(id), {}, get_key)) {
      return true;
    }
  }
  return std::ranges::binary_search(first, data.ids.end(), get_key(id), {}, get_key);
}

void infer_features(std::vector<Candidate>& candidates, const Dataset& data,
                    const GraphFiles& options) {
  for_each_candidate(candidates, [&](Candidate& candidate) {
    const std::optional<ColumnType> requested = options.find_column_type(candidate.column->name);
    candidate.is_day_first =
        infer_value_type(*candidate.column, requested, options.get_date_order());
    candidate.feature = infer_feature(*candidate.column, requested,
                                      std::bind_front(contains_node_id, std::cref(data)));
    if (candidate.feature) candidate.feature->name = candidate.name;
  });
  // Words stay sparse only if there is a bag of them.
  const auto is_word = [](const Candidate& candidate) {
    return candidate.feature && candidate.feature->kind == ColumnType::word;
  };
  const bool has_bag = std::ranges::count_if(candidates, is_word) >= kMinSparseColumnCount;
  for (Candidate& candidate : candidates) {
    if (!candidate.feature || !is_word(candidate)) continue;
    has_bag ? void(candidate.feature->has_missing_indicator = false)
            : void(candidate.feature->kind = ColumnType::number);
  }
  // The order of a file's columns then changes nothing.
  std::ranges::sort(candidates, {}, [](const Candidate& candidate) {
    return std::pair(to_lower_case(candidate.name), candidate.name);
  });
}

// Puts the candidates in the model's order, with any that it does not name after them.
void match_features(std::vector<Candidate>& candidates, const FeatureEncoding& encoding,
                    const GraphFiles& options) {
  // Case, spacing and a type suffix depend on the program that saved the file. "%" and "$" do not.
  const auto get_loose_name = [&](const std::string& name) {
    if (options.uses_first_reader()) return ColumnName(name).plain;
    std::string loose = to_lower_case(ColumnName(name).untyped);
    std::erase_if(loose, [](char c) { return c == ' ' || c == '_' || c == '.' || c == '~'; });
    return loose;
  };
  StringIndex model_names;
  for (const FeatureColumn& column : encoding.columns) model_names.add(column.name);
  StringIndex keys;  // the exact name if the model has it, and else the loose one
  std::vector<Candidate*> owners;
  for (Candidate& candidate : candidates) {
    const std::string key = model_names.find(candidate.name)
                                ? candidate.name
                                : qualify_id("loose", get_loose_name(candidate.name));
    if (keys.add(key) == std::ssize(owners)) owners.push_back(&candidate);
  }
  std::vector<Candidate> matched;
  std::vector<std::string> missing;
  for (const FeatureColumn& column : encoding.columns) {
    std::optional<Index> key = keys.find(column.name);
    if (!key) key = keys.find(qualify_id("loose", get_loose_name(column.name)));
    if (!key || !owners[*key]->file) {
      missing.push_back(column.name);
    } else {
      matched.emplace_back(std::exchange(*owners[*key], {})).feature = column;
    }
  }
  if (!missing.empty()) {
    throw Error(
        fmt::format("the model needs columns that these nodes lack: {}; give them in `nodes`",
                    format_name_list(missing)));
  }
  std::ranges::copy_if(candidates, std::back_inserter(matched), &Candidate::file);
  candidates = std::move(matched);
  for_each_candidate(candidates, [&](Candidate& candidate) {
    if (!candidate.feature) return;
    Column& column = *candidate.column;
    infer_value_type(column, candidate.feature->kind, options.get_date_order());
    if (candidate.feature->kind != ColumnType::time || column.type == ValueType::time) return;
    if (std::ranges::any_of(column.copy_numbers(), [](double x) { return !std::isnan(x); })) {
      throw Error(fmt::format("the model needs dates or Unix times in {:?}", column.name));
    }
  });
}

// Relative to the data's latest time, so that next month's file means the same.
void convert_times_to_ages(std::vector<Candidate>& candidates, const EdgeTable& edges) {
  std::vector<Column*> columns;
  for (const Candidate& candidate : candidates) {
    if (candidate.feature && candidate.feature->kind == ColumnType::time) {
      columns.push_back(candidate.column);
    }
  }
  if (columns.empty()) return;
  double latest = -INFINITY;
  const auto include = [&](const Column& column) {
    for (const double time : column.numbers) latest = std::max(latest, time);
  };
  for (const Column* column : columns) include(*column);
  if (edges.time_column && edges.columns[*edges.time_column].type == ValueType::time) {
    include(edges.columns[*edges.time_column]);
  }
  for (Column* column : columns) {
    for (double& time : column->numbers) time = (latest - time) / kSecondsPerDay;
  }
}

void warn_about_label_copies(std::vector<Candidate>& candidates, const Dataset& data,
                             std::vector<JoinedFile>& files) {
  if (data.classes() < 2 || candidates.empty() || is_multi_label(data.labels)) return;
  std::vector<std::vector<Index>> classes(files.size());
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (files[i].contents.columns.empty()) continue;
    for (const Index node : files[i].nodes) {
      classes[i].push_back(data.labels.row(node).empty() ? -1 : data.labels.row(node)[0]);
    }
  }
  for_each_candidate(candidates, [&](Candidate& candidate) {
    if (!candidate.feature ||
        !copies_label(*candidate.column, classes[candidate.file - files.data()], data.classes())) {
      return;
    }
    candidate.diagnostics.add_warning(
        fmt::format("{:?} alone determines the label; if it is not known before the label is, "
                    "leave it out with `ignore`",
                    candidate.name));
  });
}

}  // namespace

std::vector<FeatureSource> select_feature_columns(Dataset& data, std::vector<JoinedFile>& files,
                                                  const GraphFiles& options) {
  std::vector<Candidate> candidates = list_candidates(files, options);
  options.like ? match_features(candidates, options.like->features, options)
               : infer_features(candidates, data, options);
  for (const Candidate& candidate : candidates) {
    const std::string_view unused =
        options.like ? "not used" : "left out as id, free text or blank";
    candidate.file->contents.record_role(
        *candidate.column,
        candidate.feature ? kColumnTypeNames[std::size_t(candidate.feature->kind)] : unused);
    if (candidate.is_day_first) data.schema.is_day_first = candidate.is_day_first;
  }
  convert_times_to_ages(candidates, data.edge_table);
  if (!options.like) warn_about_label_copies(candidates, data, files);
  for_each_candidate(candidates, [&](Candidate& candidate) {
    const Column& column = *candidate.column;
    if (!candidate.feature) return;
    if (options.like) {
      return check_against_training(column, *candidate.feature, candidate.diagnostics);
    }
    if (!candidate.feature->is_dense()) return;
    candidate.feature->scale = column.digits.empty() ? fit_robust_scaler(column.numbers)
                                                     : fit_robust_scaler(column.copy_numbers());
  });
  std::vector<FeatureSource> sources;
  for (Candidate& candidate : candidates) {
    candidate.file->contents.diagnostics.entries.append_range(candidate.diagnostics.entries);
    if (candidate.feature) {
      sources.push_back({candidate.file, candidate.column, std::move(*candidate.feature)});
    }
  }
  return sources;
}

}  // namespace hopgrad
