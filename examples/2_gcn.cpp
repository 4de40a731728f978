// Lesson 2: a graph convolutional network, logits = S ReLU(S X W1) W2, built directly from ops.
#include <cstdio>

#include "datasets/receptive_field.hpp"
#include "datasets/sample.hpp"
#include "nn/layers.hpp"
#include "nn/metrics.hpp"
#include "nn/optimisers.hpp"

int main() {
  using namespace hopgrad;
  const Dataset data = sample_dataset();
  ReceptiveField everyone(data.graph, all_nodes(data.graph));
  const SparseMatrix s = everyone.smoothing(), x = everyone.features();
  const Labels known(select_rows(data.labels, data.split.train).indices, data.classes());
  const Labels unseen(select_rows(data.labels, data.split.test).indices, data.classes());

  Initialiser init(0);
  const Variable w1 = Variable::parameter(init.glorot({x.pattern.columns(), 16}));
  const Variable w2 = Variable::parameter(init.glorot({16, data.classes()}));
  const auto logits = [&] { return matmul(s, matmul(relu(matmul(s, matmul(x, w1))), w2)); };

  Adam optimiser({{{w1, w2}, 0.01}});
  for (int epoch = 0; epoch < 60; ++epoch) {
    Tape tape;
    tape.backward(cross_entropy(gather_rows(logits(), data.split.train), known));
    optimiser.step();
  }
  std::printf("Test accuracy %.3f\n", accuracy(gather_rows(logits(), data.split.test), unseen));
}
