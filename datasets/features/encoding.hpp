// From the columns and matrices of joined files to one row of features for each node.
#pragma once

#include <vector>

#include "datasets/features/columns.hpp"

namespace hopgrad {

// Sets the data's features and their encoding: that of `options.like`, or else one that suits the
// files. A node that a file leaves out has blanks there.
void add_features(Dataset& data, std::vector<JoinedFile>& files, const GraphFiles& options);

}  // namespace hopgrad
