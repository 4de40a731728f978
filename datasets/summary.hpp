#pragma once

#include <vector>

#include "datasets/dataset.hpp"

namespace hopgrad {

// What a look at a data set shows, beyond its sizes. Direction is left aside.
struct Summary {
  Size isolated_nodes = 0;
  Size components = 0;
  Size largest_component = 0;
  Size largest_degree = 0;
  Size nodes_without_features = 0;
  Size unlabelled_nodes = 0;
  std::vector<Size> class_sizes;
};

Summary summarise_dataset(const Dataset& data);

// The largest first.
std::vector<Index> sort_classes_by_size(const Dataset& data);

}  // namespace hopgrad
