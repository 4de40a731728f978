// Labels, from a file's arrays.
#pragma once

#include "datasets/formats/array_reader.hpp"

namespace hopgrad {

// `matrix` is a vector with a label for each node, or has a column of 0 and 1 for each class.
void add_array_labels(ArrayReader& reader, NamedMatrix matrix);

// Removes the labels of classes that have no node in `contents.split`, with a diagnostic. Data sets
// such as DGraph-Fin mark their background nodes with such classes.
void remove_classes_outside_split(ParsedFile& contents, const GraphFiles& options);

}  // namespace hopgrad
