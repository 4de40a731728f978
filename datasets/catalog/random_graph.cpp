#include "datasets/catalog/random_graph.hpp"

#include <numeric>

#include "datasets/graph/edges.hpp"
#include "engine/random.hpp"

namespace hopgrad {

Csr generate_random_graph(Size nodes, Size edges, Degrees degrees, std::uint64_t seed) {
  Random random(seed, Stream::data);
  std::vector<Index> by_rank(nodes);
  std::iota(by_rank.begin(), by_rank.end(), 0);
  random.shuffle(by_rank);
  const auto pick = [&] {
    const double u = random.uniform();
    return by_rank[Size((degrees == Degrees::uniform ? u : u * u * u) * double(nodes))];
  };
  std::vector<Edge> list(edges);
  for (Edge& edge : list) edge = {pick(), pick()};
  return merge_edges(nodes, list, Direction::undirected).adjacency;
}

}  // namespace hopgrad
