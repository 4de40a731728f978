// Whole training runs on the GPU, against the CPU and against each other.
#include <set>

#include "datasets/load.hpp"
#include "engine/captured_step.hpp"
#include "engine/op_cases.hpp"
#include "engine/ops.hpp"
#include "models/embedding/embed.hpp"
#include "models/tasks/classify.hpp"
#include "tools/gpu_check/parts.hpp"

namespace hopgrad::gpu_check {
namespace {

struct Curve {
  std::vector<double> losses;  // training and validation in turn
  double epoch_ms;
};

Curve train_on_device(Device device, const Dataset& data, ModelType model, int epochs) {
  ClassifyJob job{.hyperparameters = get_paper_preset(model, data.name), .device = device};
  job.hyperparameters.training.epochs = epochs;
  Curve curve{};
  const auto record_losses = [&](int /*run*/, const EpochMetrics& epoch) {
    curve.losses.insert(curve.losses.end(), {epoch.training_loss, epoch.validation_loss});
  };
  curve.epoch_ms = classify_nodes(data, job, {record_losses, {}}).epoch_ms;
  return curve;
}

std::vector<std::vector<double>> draw_replayed_masks(Device device) {
  Noise noise(0, device);
  const Tensor ones = Tensor::full({500}, 1, {.device = device});
  Tensor mask;
  CapturedStep draw(device, [&] { mask = dropout(ones, 0.5, noise).value(); });
  std::vector<std::vector<double>> masks(8);
  for (auto& values : masks) {
    draw();
    values = mask.to_vector();
  }
  return masks;
}

// Eigenvectors may differ in sign between devices, so the cosines of the first nodes are compared.
std::vector<double> compute_embedding_cosines(Device device, const Dataset& data, bool small) {
  const EmbedSettings reduced{.dimension = 8,
                              .orders = 2,
                              .steps = {1},
                              .hidden = 4,
                              .pretrain_steps = 1,
                              .spectral_steps = 1};
  const Tensor vectors =
      embed_nodes(data.graph.adjacency, {small ? reduced : EmbedSettings{}, 0, device});
  return gram(transpose(slice_rows(vectors, 0, std::min<Size>(vectors.get_row_count(), 50))))
      .value()
      .to_vector();
}

}  // namespace

Json check_training(const Options& options) {
  // Rounding differences grow as training goes on. A repeated mask moves the loss far more.
  constexpr double kTolerance = 2e-3;
  const int epochs = options.small ? 5 : 30;
  const Dataset data = load_dataset(options.data);

  const auto masks = draw_replayed_masks(Device::cuda);
  const bool are_distinct = std::set(masks.begin(), masks.end()).size() == masks.size();
  Json rows =
      Json::array({{{"name", "graph replays draw new dropout masks that match the CPU's"},
                    {"passed", are_distinct && masks == draw_replayed_masks(Device::cpu)}}});
  for (std::size_t model = 0; model < kModelNames.size(); ++model) {
    const Curve expected = train_on_device(Device::cpu, data, ModelType(model), epochs);
    with_each_sparse_kernel([&](const char* sparse_kernels) {
      const Curve actual = train_on_device(Device::cuda, data, ModelType(model), epochs);
      const bool is_repeatable =
          train_on_device(Device::cuda, data, ModelType(model), epochs).losses == actual.losses;
      const double max_error = distance(actual.losses, expected.losses);
      rows.push_back({{"name", kModelNames[model]},
                      {"sparse_kernels", sparse_kernels},
                      {"epoch_ms", actual.epoch_ms},
                      {"distance", max_error},
                      {"repeatable", is_repeatable},
                      {"passed", max_error <= kTolerance && is_repeatable}});
    });
  }
  const auto cosines = compute_embedding_cosines(Device::cuda, data, options.small);
  const double max_error =
      distance(cosines, compute_embedding_cosines(Device::cpu, data, options.small));
  const bool is_repeatable =
      cosines == compute_embedding_cosines(Device::cuda, data, options.small);
  rows.push_back({{"name", "dlegr"},
                  {"distance", max_error},
                  {"repeatable", is_repeatable},
                  {"passed", max_error <= 0.1 && is_repeatable}});
  return rows;
}

}  // namespace hopgrad::gpu_check
