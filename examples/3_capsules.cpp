// Lesson 3: MAGCN's attention, squash and routing on five nodes, with every intermediate value.
//
//   0 - 1 - 2 - 3      Each node has two features, and attends over one hop and over two.
//       |   |
//       + 4 +
#include <iostream>

#include "datasets/receptive_field.hpp"
#include "engine/ops.hpp"
#include "engine/print.hpp"
#include "engine/trace.hpp"
#include "nn/initialiser.hpp"

int main() {
  using namespace hopgrad;
  const auto show = [](std::string_view title, const Tensor& tensor) {
    std::cout << title << '\n' << to_string(tensor, 3) << "\n\n";
  };
  Dataset data;
  data.set_edges(5, std::vector<Edge>{{0, 1}, {1, 2}, {2, 3}, {1, 4}, {2, 4}});
  const HopPattern hops = ReceptiveField(data.graph, all_nodes(data.graph)).neighbourhoods(2);
  const Variable z = Variable::parameter(Tensor::from({2, 0, 1, 0, 0, 1, 0, 2, 1, 1}, {5, 2}));
  const Tensor own = Tensor::from({0.5, 0}, {1, 2});
  const Tensor other = Tensor::from({1, -1}, {1, 2});
  show("Features Z", z.value());

  Trace trace;
  trace.unfuse();  // run attention and routing as their unfused reference implementations
  const Variable h = attention(z, own, other, hops).named("H");
  const Variable v = route(h, 3);
  trace.backward(sum(slice_rows(v, 0, 1)));

  const Tensor identity = Initialiser(0).identities({5, 5});
  Size hop = 0;
  for (const TraceNode& node : trace.nodes()) {
    if (node.name == "scores" || node.name == "weights") {
      // node.value has one element per pair. Multiplying by the identity gives a dense matrix.
      const SparseMatrix pairs{hops.mask(hop), node.value};
      show(node.scope + ": " + node.name, matmul(pairs, identity).value());
      hop += Size(node.name == "weights");
    } else if (node.name == "H") {
      show("H: the weighted features, for each hop", node.value);
    } else if (node.name == "c" || node.name == "agreement" || node.op == "squash") {
      show(node.scope + ": " + (node.name.empty() ? "V, the squashed sum" : node.name), node.value);
    }
  }
  show("The gradient of the sum of node 0's V, for Z", z.gradient());
}
