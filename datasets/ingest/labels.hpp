// From the text of labels to classes.
#pragma once

#include <string>
#include <vector>

#include "datasets/formats/parsed_file.hpp"

namespace hopgrad {

struct Classes {
  std::vector<std::string> names;  // in rising order if all are numbers, else by their bytes
  std::vector<NodeLabel> members;
  std::vector<Index> empty_label_sets = {};
  std::vector<std::string> unknown_labels = {};  // those that stand for an unknown one
};

// Splits fields that hold several labels, and leaves out those that stand for an unknown one.
Classes build_classes(const LabelList& labels, const GraphFiles& options, Diagnostics& diagnostics);

}  // namespace hopgrad
