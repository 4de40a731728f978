// Which labelled nodes train, validate and test.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "datasets/dataset.hpp"

namespace hopgrad {

inline constexpr std::array kSplitSubsets = {&Split::train, &Split::validation, &Split::test};
inline constexpr std::array<std::string_view, 3> kSplitNames = {"train", "validation", "test"};

// Of the labelled nodes. What they leave over is only predicted.
struct SplitFractions {
  double train = 0.7, validation = 0.15, test = 0.15;
};

// Every class is divided in those shares, and one of fewer than three nodes goes to training. A
// node with several labels goes with its rarest, and `empty_label_sets` count as one more class.
Split make_stratified_split(const Csr& labels, SplitFractions fractions, std::uint64_t seed,
                            std::span<const Index> empty_label_sets = {});

// Makes a split if shares are given or the data has none, and takes validation nodes from training
// if it has none of those. Adds a note on what it did.
void ensure_split(Dataset& data, std::optional<SplitFractions> fractions, std::uint64_t seed);

// Adds the node to the part of that name, or to none if it is blank. False for any other word.
bool add_to_split(Split& split, Index node, std::string_view part);

// The name of each node's part, or "".
std::vector<std::string_view> get_subset_names(const Split& split, Size nodes);

}  // namespace hopgrad
