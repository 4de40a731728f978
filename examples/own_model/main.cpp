// A project outside hopgrad: it defines and trains a custom model, and then loads a saved one.
// The optional argument is the directory of `hopgrad train sample --out run`.
#include <cstdio>

#include "datasets/sample.hpp"
#include "models/tasks/model_file.hpp"
#include "nn/layers.hpp"

using namespace hopgrad;

// SGC (Wu et al. 2019): logits = S S X W + b.
class Sgc final : public Classifier {
 public:
  Sgc(Size features, Size classes, Initialiser& init)
      : linear_(add_part("linear", Linear(features, classes, init))),
        bias_(add_part("linear", Bias(classes, init))) {}

  // Request the matrices from `field` in reverse order, starting with the last layer's.
  Forward bind(ReceptiveField field) const override {
    const SparseMatrix second = field.smoothing();
    const SparseMatrix first = field.smoothing();
    const SparseMatrix x = field.features();
    return [=, this](Noise& noise) {
      return bias_(matmul(second, matmul(first, linear_(dropout(x, 0.2, noise)))));
    };
  }

 private:
  Linear linear_;
  Bias bias_;
};

int main(int argc, char** argv) {
  const Dataset data = sample_dataset();
  Initialiser init(0);
  Sgc model(data.graph.features.columns, data.classes(), init);
  train(model, {model, data, data.split.train}, {model, data, data.split.validation},
        {.learning_rate = 0.05, .weight_decay = 1e-4, .epochs = 100}, 0);
  const LabelledNodes test(model, data, data.split.test);
  std::printf("SGC, test nodes: %.3f\n", test.scores_of(test.logits()).tally.accuracy());

  if (argc < 2) return 0;
  const Predictions predictions = predict(load_model(model_path(argv[1])), data);
  std::printf("The saved model, all nodes: %.3f\n",
              score_classes(predictions, data.labels).tally.accuracy());
}
