// The real sources of the CUDA back end, on the emulator.
#include "kernels/cuda/cuda.hpp"

#include "datasets/sample.hpp"
#include "engine/captured_step.hpp"
#include "engine/gradcheck.hpp"
#include "models/make_classifier.hpp"
#include "models/tasks/classify.hpp"
#include "tests/emulator/emulator.hpp"
#include "tests/support/numbers.hpp"

namespace hopgrad::test {
namespace {

constexpr TensorType kOnGpu{.device = Device::cuda};

void check_against_cpu(CaseSizes sizes,
                       const std::function<bool(const std::string&)>& is_selected) {
  const std::vector<OpTestCase> on_gpu = op_cases(sizes, kOnGpu);
  const std::vector<OpTestCase> on_cpu = op_cases(sizes, kFloat32);
  for (std::size_t i = 0; i < on_gpu.size(); ++i) {
    if (!is_selected(on_gpu[i].name)) continue;
    INFO(on_gpu[i].name, ": ", sizes.rows, " rows, ", sizes.heads, " heads of ", sizes.width);
    emulator::get_settings().reversed = true;
    const OpResult reversed = evaluate(on_gpu[i]);
    emulator::get_settings().reversed = false;
    CHECK(evaluate(on_gpu[i]) == reversed);
    check_close(reversed, evaluate(on_cpu[i]), 2e-5);
  }
}

}  // namespace

TEST_CASE("cuda: every op matches the CPU and is bitwise identical in both lane orders") {
  for (const CaseSizes sizes : {CaseSizes{3, 1, 1}, CaseSizes{9, 7, 2}, CaseSizes{70, 33, 1}}) {
    check_against_cpu(sizes, [](const std::string& name) { return !name.starts_with("composed"); });
  }
}

TEST_CASE("cuda: attention and sparse products match the CPU on hubs and unaligned shapes") {
  cuda::set_sparse_kernels(cuda::SparseKernels::custom);
  // With 60 rows of 6 columns, short rows and hubs share a block.
  for (const CaseSizes sizes :
       {CaseSizes{60, 3, 2}, {60, 6, 1}, {40, 8, 8}, {20, 4, 5}, {20, 5, 9}, {17, 132, 1}}) {
    check_against_cpu(sizes, [](const std::string& name) {
      return name.starts_with("attention") || name == "sparse_matmul" || name == "sddmm";
    });
  }
  cuda::set_sparse_kernels(cuda::SparseKernels::cusparse);
  check_against_cpu({60, 3, 2}, [](const std::string& name) { return name == "sparse_matmul"; });
  cuda::set_sparse_kernels(cuda::SparseKernels::fastest);
}

TEST_CASE("cuda: gradcheck works on the device") {
  for (const OpTestCase& example : op_cases({}, {DType::float64, Device::cuda})) {
    if (example.name != "attention_with_dropout" && example.name != "sddmm") continue;
    CHECK(gradcheck(example.run, example.inputs).error <= GradientCheck::kTolerance);
  }
}

TEST_CASE("cuda: sparse matrices that cuSPARSE rejects are still multiplied") {
  const Tensor x = Tensor::from({3, 4}, {1, 2}, kOnGpu);
  CHECK(get_values(matmul(SparseMatrix::from({1, {0, 0}}, kOnGpu), x)) == Numbers{0, 0});
  CHECK(get_values(matmul(SparseMatrix::from({1, {0, 2}, {0, 0}}, kOnGpu), x)) == Numbers{6, 8});
}

TEST_CASE("cuda: an epoch after warm-up is one graph launch and two copies to the host") {
  const Dataset data = sample_dataset({.nodes = 40});
  for (const ModelType kind : {ModelType::magcn, ModelType::gat, ModelType::gcn, ModelType::mlp}) {
    const auto model = make_classifier(data.graph.features.columns, data.classes(),
                                       {.model = kind, .heads = 2}, Initialiser(0, kOnGpu));
    train(*model, {*model, data, data.split.train}, {*model, data, data.split.validation},
          {.epochs = 5}, 0, {[](const EpochMetrics& epoch) {
            const emulator::Counts counts = std::exchange(emulator::get_counts(), {});
            if (epoch.index == 3) CHECK(counts.allocations == 0);
            if (epoch.index > 3) CHECK(counts == emulator::Counts{0, 2, 2, 0, 1});
          }});
  }
}

TEST_CASE("cuda: replayed epochs with a consistency loss match the CPU") {
  const Dataset data = sample_dataset({.nodes = 40});
  const auto compute_losses = [&](Device device) {
    ClassifyJob job{.hyperparameters = get_default_candidates(ModelType::magcn, data).front(),
                    .device = device};
    job.hyperparameters.training.epochs = 6;
    Numbers losses;
    classify_nodes(data, job, {[&](int /*run*/, const EpochMetrics& epoch) {
                     losses.push_back(epoch.validation_loss);
                   }});
    return losses;
  };
  CHECK(distance(compute_losses(Device::cuda), compute_losses(Device::cpu)) < 1e-4);
}

TEST_CASE("cuda: a replay does not overwrite a tensor allocated after the capture") {
  const Tensor x = Tensor::full({100}, 1, kOnGpu);
  Tensor result;
  CapturedStep step(Device::cuda, [&] { result = sum(scale(add_scalar(x, 1), 3)).value(); });
  for (int i = 0; i < 3; ++i) step();
  std::vector<Tensor> later(5);
  for (Tensor& tensor : later) tensor = Tensor::full({100}, 7, kOnGpu);
  x.copy_from(later[0]);
  step();
  CHECK(result.item() == 2400);
  for (const Tensor& tensor : later) CHECK(tensor.to_vector() == Numbers(100, 7));
}

TEST_CASE("cuda: a failed capture reports its cause and leaves the device usable") {
  const Tensor x = Tensor::full({}, 1, kOnGpu);
  Size size = 1;
  CapturedStep reads(Device::cuda, [&] { x.item(); });
  CapturedStep grows(Device::cuda, [&] { Tensor::zeros({size *= 30}, kOnGpu); });
  const auto run_three_times = [](CapturedStep& step) {
    for (int i = 0; i < 3; ++i) step();
  };
  CHECK_ERROR(run_three_times(reads), "a captured step cannot copy to or from the host");
  CHECK_ERROR(run_three_times(grows), "a captured step cannot allocate");
  CHECK(add_scalar(x, 1).value().item() == 2);
}

TEST_CASE("cuda: ops reject inputs on different devices") {
  const Tensor x = Tensor::zeros({1, 2}, kOnGpu);
  Noise on_cpu(0);
  CHECK_ERROR(add(x, Tensor::zeros({1, 2})), "got float32 [1, 2] on cuda");
  CHECK_ERROR(dropout(x, 0.5, on_cpu), "noise must be on cuda");
  CHECK_ERROR(cross_entropy(x, Labels({0}, 2)), "labels must be on cuda");
  CHECK_ERROR(sddmm(SparsePattern({1, {0, 1}, {0}}), x, x), "pattern must be on cuda");
}

}  // namespace hopgrad::test
