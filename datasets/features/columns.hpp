// Chooses the feature that each column of the node files gives: inferred, or as a model has it.
#pragma once

#include <optional>
#include <vector>

#include "datasets/formats/parsed_file.hpp"

namespace hopgrad {

struct JoinedFile {
  ParsedFile contents;
  std::vector<Index> nodes;  // the data set's node for each of the file's
};

struct FeatureSource {
  JoinedFile* file;
  Column* column;  // with the feature's value type; times have become ages in days
  FeatureColumn feature;
};

// In the order of the features. Records the columns' roles and any warnings in their files.
std::vector<FeatureSource> select_feature_columns(Dataset& data, std::vector<JoinedFile>& files,
                                                  const GraphFiles& options);

}  // namespace hopgrad
