// Gives the ids of all files their node indices.
#pragma once

#include <vector>

#include "datasets/features/columns.hpp"

namespace hopgrad {

// Sets the data's ids and namespaces, and each file's nodes. The first file has the edges. Ids that
// the files do not share are counted in their diagnostics; sharing none is an error.
void index_nodes(Dataset& data, std::vector<JoinedFile>& files);

}  // namespace hopgrad
