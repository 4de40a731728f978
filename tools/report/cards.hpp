// The cards that several reports have.
#pragma once

#include <functional>

#include "datasets/dataset.hpp"
#include "engine/tensor.hpp"
#include "tools/report/page.hpp"

namespace hopgrad::report {

std::string format_percent(double fraction);

// The largest classes in their own order, so that a chart stays legible.
std::vector<Index> select_largest_classes(const Dataset& data, std::size_t max_count);

// All nodes, or of a large graph a random sample, in order.
std::vector<Index> sample_plotted_nodes(const Graph& graph);

// A t-SNE of `vectors`, which has a row for each of the nodes. `detail` adds to a node's tip.
void add_embedding_map(Page& page, const Dataset& data, const std::vector<Index>& nodes,
                       const Tensor& vectors, const std::function<std::string(Index)>& detail = {});

void add_dataset_table(Page& page, const Dataset& data);

// At most a thousand of its points, evenly spread.
Series downsample_series(Series series);

}  // namespace hopgrad::report
