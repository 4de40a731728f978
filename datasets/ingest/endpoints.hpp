// Infers which two columns of a table hold the endpoints of its edges.
#pragma once

#include <array>
#include <functional>

#include "datasets/formats/read_options.hpp"
#include "datasets/table.hpp"

namespace hopgrad {

// Returns the ids of the node table, if there is one. It is called only if nothing else decides.
using NodeIdLoader = std::function<StringIndex()>;

// The indices of the source and the target. Evidence is, in this order: the options, the columns'
// names, and ids that two columns share with each other or with the node table.
std::array<Size, 2> find_endpoint_columns(const Table& table, const GraphFiles& options,
                                          const NodeIdLoader& load_node_ids = {});

}  // namespace hopgrad
