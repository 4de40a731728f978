#include "datasets/split.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "datasets/text/names.hpp"
#include "datasets/text/numbers.hpp"
#include "datasets/text/text.hpp"
#include "engine/random.hpp"

namespace hopgrad {
namespace {

// Validation nodes that lack a class would select a model that ignores the class.
void borrow_missing_classes(Dataset& data, std::uint64_t seed) {
  constexpr double kBorrowedFraction = 0.15;
  constexpr Size kMinClassSize = 4;
  Split& split = data.split;
  std::vector<std::vector<Index>> training_nodes(data.classes());
  for (const Index node : split.train) {
    for (const Index label : data.labels.row(node)) training_nodes[label].push_back(node);
  }
  for (const Index node : split.validation) {
    for (const Index label : data.labels.row(node)) training_nodes[label].clear();
  }
  Random random(seed, Stream::splits);
  std::vector<std::string> names;
  std::vector<Index> borrowed;
  for (Index label = 0; label < data.classes(); ++label) {
    std::vector<Index>& nodes = training_nodes[label];
    if (std::ssize(nodes) < kMinClassSize) continue;
    random.shuffle(nodes);
    borrowed.append_range(
        std::span(nodes).first(std::lround(kBorrowedFraction * double(nodes.size()))));
    names.push_back(data.class_names[label]);
  }
  if (borrowed.empty()) return;
  std::ranges::sort(borrowed);
  std::erase_if(split.train,
                [&](Index node) { return std::ranges::binary_search(borrowed, node); });
  split.validation.append_range(borrowed);
  std::ranges::sort(split.validation);
  data.diagnostics.add_warning(
      fmt::format("The split has no validation node of the classes {}, so {} of their training "
                  "nodes validate instead",
                  format_name_list(names), borrowed.size()));
}

}  // namespace

Split make_stratified_split(const Csr& labels, SplitFractions fractions, std::uint64_t seed,
                            std::span<const Index> empty_label_sets) {
  constexpr Size kSmallestToSplit = 3;
  const std::array fraction_of = {fractions.train, fractions.validation, fractions.test};
  if (!(fractions.train > 0 && std::min(fractions.validation, fractions.test) >= 0 &&
        fractions.train + fractions.validation + fractions.test < 1 + 1e-9)) {
    throw Error("split: the shares must add up to at most 1, with some for training");
  }
  std::vector<Size> sizes(labels.columns);
  for (const Index label : labels.indices) ++sizes[label];
  std::vector<std::vector<Index>> strata(labels.columns);
  for (Index node = 0; node < labels.get_row_count(); ++node) {
    if (labels.row(node).empty()) continue;
    strata[std::ranges::min(labels.row(node), {}, [&](Index label) { return sizes[label]; })]
        .push_back(node);
  }
  strata.emplace_back(std::from_range, empty_label_sets);

  Random random(seed, Stream::splits);
  Split split;
  std::array<double, 3> owed{};  // rounding carries over, so that small classes are tested too
  for (std::vector<Index>& nodes : strata) {
    if (std::ssize(nodes) < kSmallestToSplit) {
      split.train.insert(split.train.end(), nodes.begin(), nodes.end());
      continue;
    }
    random.shuffle(nodes);
    const auto size = double(nodes.size());
    const auto take = [&](std::size_t part, Size min_count, Size max_count) {
      owed[part] += fraction_of[part] * size;
      const Size count = std::clamp<Size>(std::llround(owed[part]), min_count, max_count);
      owed[part] = std::max(owed[part] - double(count), -0.5);
      std::vector<Index>& taken = split.*kSplitSubsets[part];
      taken.insert(taken.end(), nodes.end() - count, nodes.end());
      nodes.resize(nodes.size() - count);
    };
    take(1, 0, std::ssize(nodes) - 1);
    take(2, 0, std::ssize(nodes) - 1);
    const bool takes_rest = fractions.train + fractions.validation + fractions.test > 1 - 1e-9;
    take(0, takes_rest ? std::ssize(nodes) : 1, std::ssize(nodes));
  }
  // A linear-time sort.
  std::vector<std::vector<Index>*> subsets(labels.get_row_count());
  for (const auto part : kSplitSubsets) {
    for (const Index node : std::exchange(split.*part, {})) subsets[node] = &(split.*part);
  }
  for (Index node = 0; node < std::ssize(subsets); ++node) {
    if (subsets[node]) subsets[node]->push_back(node);
  }
  return split;
}

void ensure_split(Dataset& data, std::optional<SplitFractions> fractions, std::uint64_t seed) {
  Split& split = data.split;
  if (data.labels.get_nonzero_count() == 0) return;
  if (fractions || split.empty()) {
    split = make_stratified_split(data.labels, fractions.value_or(SplitFractions()), seed,
                                  data.empty_label_sets);
    data.diagnostics.add_information(
        fmt::format("Split by class, with seed {}: {} nodes train, {} validate and {} test", seed,
                    split.train.size(), split.validation.size(), split.test.size()));
  } else if (split.validation.empty()) {
    const Csr labels = select_rows(data.labels, split.train);
    std::vector<Index> empty_rows;
    for (Index row = 0; row < labels.get_row_count(); ++row) {
      if (labels.row(row).empty()) empty_rows.push_back(row);
    }
    const Split rows = make_stratified_split(labels, {0.85, 0.15, 0}, seed, empty_rows);
    const std::vector<Index> listed = std::exchange(split.train, {});
    for (const auto part : kSplitSubsets) {
      for (const Index row : rows.*part) (split.*part).push_back(listed[row]);
    }
    if (split.validation.empty()) return;
    data.diagnostics.add_information(
        fmt::format("The split has no validation nodes, so {} of its {} training "
                    "nodes validate instead",
                    split.validation.size(), listed.size()));
  } else if (!is_multi_label(data.labels)) {
    borrow_missing_classes(data, seed);
  }
}

bool add_to_split(Split& split, Index node, std::string_view part) {
  const std::string word = to_lower_case(part);
  if (word == "train" || word == "training") {
    split.train.push_back(node);
  } else if (word == "validation" || word == "val" || word == "valid" || word == "dev") {
    split.validation.push_back(node);
  } else if (word == "test" || word == "testing") {
    split.test.push_back(node);
  } else {
    return is_missing_value(word);
  }
  return true;
}

std::vector<std::string_view> get_subset_names(const Split& split, Size nodes) {
  std::vector<std::string_view> names(nodes);
  for (std::size_t part = 0; part < kSplitSubsets.size(); ++part) {
    for (const Index node : split.*kSplitSubsets[part]) names[node] = kSplitNames[part];
  }
  return names;
}

}  // namespace hopgrad
