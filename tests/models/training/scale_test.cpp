#include <fstream>

#include "datasets/catalog/random_graph.hpp"
#include "datasets/graph/structural_equivalence.hpp"
#include "datasets/io/files.hpp"
#include "datasets/io/memory.hpp"
#include "datasets/sample.hpp"
#include "models/links/link.hpp"
#include "models/links/link_search.hpp"
#include "models/make_classifier.hpp"
#include "models/tasks/classify.hpp"
#include "models/tasks/model_file.hpp"
#include "models/training/batch_plan.hpp"
#include "nn/safetensors.hpp"
#include "tests/support/allocations.hpp"
#include "tests/support/back_ends.hpp"
#include "tests/support/files.hpp"

namespace hopgrad::test {
namespace {

Graph make_star_graph(Index leaves) {
  std::vector<Edge> edges;
  for (Index leaf = 1; leaf <= leaves; ++leaf) edges.push_back({0, leaf});
  Dataset data;
  data.set_edges(leaves + 1, edges);
  return data.graph;
}

struct Killed {};

// Runs the job again and again from its checkpoint, and kills it after `period` units of work each
// time. A job that does not resume therefore never finishes.
template <class Job>
auto run_with_restarts(int period, const Job& job) {
  const TemporaryDirectory directory;
  for (int kill_count = 0;; ++kill_count) {
    int work_count = 0;
    try {
      auto result = job(Checkpoint(directory / "checkpoint", "job", true, 0), [&] {
        if (++work_count == period) throw Killed();
      });
      CHECK(kill_count > 0);
      return result;
    } catch (const Killed&) {
      REQUIRE(kill_count < 30);
    }
  }
}

}  // namespace

TEST_CASE("a sample contains each neighbour equally often, and none twice") {
  const Graph graph = make_star_graph(10);
  Numbers counts(10);
  for (kernels::Word key = 0; key < 2000; ++key) {
    const NeighbourSample sample(graph.adjacency, 0, {4, key});
    for (Size i = 0; i < sample.size(); ++i) {
      counts.at(sample.get_entry(i)) += sample.get_stride() / 2000;
      if (i > 0) REQUIRE(sample.get_entry(i) > sample.get_entry(i - 1));
    }
  }
  CHECK(distance(counts, Numbers(10, 1)) < 0.08);
}

TEST_CASE("a sampled field is bounded, and keeps a row's total weight") {
  const Graph graph = make_star_graph(5000);
  const std::vector<Index> hub = {0};
  ReceptiveField field(std::make_shared<IndexedGraph>(graph), hub, {}, {16});
  CHECK(sum(field.smoothing().values).value().item() ==
        doctest::Approx(sum(ReceptiveField(graph, hub).smoothing().values).value().item()));
  CHECK(field.nodes().size() == 17);
  field.neighbourhoods(3);
  CHECK(field.nodes().size() < 17 * 50);
}

TEST_CASE("a batch of a large graph allocates less than one byte for each of the graph's nodes") {
  constexpr Index kNodeCount = 400'000;
  Graph cycle{{.columns = kNodeCount},
              FeatureMatrix::make_dense(std::vector<float>(kNodeCount, 1), kNodeCount, 1)};
  for (Index node = 0; node < kNodeCount; ++node) {
    cycle.adjacency.indices.push_back((node + 1) % kNodeCount);
    cycle.adjacency.end_row();
  }
  const Csr labels{2, cycle.adjacency.offsets, std::vector<Index>(kNodeCount)};
  const auto graph = std::make_shared<IndexedGraph>(cycle);
  for (const ModelType type : {ModelType::magcn, ModelType::gat, ModelType::gcn, ModelType::mlp}) {
    CAPTURE(type);
    const auto model =
        make_classifier(1, 2, get_default_hyperparameters(type).model, Initialiser(0));
    NeighbourLoader loader(*model, graph, {labels, get_single_label_objective()}, all_nodes(cycle),
                           8, true, 0);
    loader.get_batch(0);  // shuffles the nodes, once for each pass over them
    const std::size_t bytes_before = get_allocated_bytes();
    loader.get_batch(1).logits();
    CHECK(get_allocated_bytes() - bytes_before < kNodeCount);
  }
}

TEST_CASE("where no node has more neighbours than the fanout, batches give the exact logits") {
  const Dataset data = sample_dataset({.nodes = 80, .edges_per_node = 1});
  for (const ModelType type : {ModelType::magcn, ModelType::gat, ModelType::gcn, ModelType::mlp}) {
    ModelSettings settings = get_default_hyperparameters(type).model;
    settings.max_nodes_per_hop = 64;
    const auto model = make_classifier(24, 3, settings, Initialiser(0));
    const std::vector<Index> nodes = all_nodes(data.graph);
    CHECK(distance(get_values(compute_logits(*model, std::make_shared<IndexedGraph>(data.graph),
                                             nodes, 7)),
                   get_values(compute_logits(*model, std::make_shared<IndexedGraph>(data.graph),
                                             nodes, 0))) < 1e-5);
  }
}

TEST_CASE("a dense pattern multiplies like the equivalent sparse pattern") {
  on_every_back_end([](TensorType type) {
    const SparsePattern full = SparsePattern::make_dense(2, 3, type.device);
    const Variable values = parameter({1, 2, 3, 4, 5, 6}, {6}, type);
    const Variable x = parameter({1, 0, -1}, {3, 1}, type);
    const auto product = [&](const SparsePattern& pattern) {
      return evaluate(
          {"", {values, x}, [&] { return matmul(SparseVariable(pattern, values), x); }});
    };
    CHECK(product(full)[0] == Numbers{-2, -2});
    check_close(product(full), product(SparsePattern(full.to_host(), type.device)), 1e-6);
  });
}

TEST_CASE("wide products are correct across tile boundaries") {
  const Tensor a = Random(0, Stream::data).uniform({130, 3}, -1, 1);
  const Tensor b = Random(1, Stream::data).uniform({2100, 3}, -1, 1);
  const Numbers expected =
      get_values(matmul(a.convert_to(kFloat64), transpose(b.convert_to(kFloat64))));
  CHECK(distance(matmul_transposed(a, b).to_vector(), expected) < 1e-5);
  CHECK(distance(get_values(matmul(a, transpose(b))), expected) < 1e-5);
}

TEST_CASE(
    "batches learn about as well as the whole graph, bitwise identically at any thread count") {
  const CpuSettings restore;
  const Dataset data = sample_dataset();
  ClassifyJob job{get_default_candidates(ModelType::magcn, data)[0]};
  job.hyperparameters.training.epochs = 25;
  const double whole = classify_nodes(data, job).test_accuracy->mean;
  job.hyperparameters.training.batch_size = 64;
  const ClassifyResult batched = classify_nodes(data, job);
  CHECK(batched.test_accuracy->mean > whole - 0.03);
  cpu::set_threads(1);
  CHECK(serialise_model(classify_nodes(data, job).model) == serialise_model(batched.model));
}

TEST_CASE("training that is killed and resumed repeatedly gives a bitwise identical result") {
  const Dataset data = sample_dataset({.nodes = 60});
  for (const auto& [batch_size, device] :
       {std::pair(0, Device::cpu), {5, Device::cpu}, {0, Device::cuda}}) {
    const std::vector<Hyperparameters> candidates = get_default_candidates(ModelType::magcn, data);
    const auto trial = [&, size = batch_size](int number) {
      Hyperparameters hyperparameters = candidates.at(number);
      hyperparameters.model.heads = 1;
      hyperparameters.training.epochs = 5;
      hyperparameters.training.batch_size = size;
      return hyperparameters;
    };
    ClassifyJob job{.hyperparameters = trial(0),
                    .run_count = 2,
                    .device = device,
                    .history_level = HistoryLevel::curves};
    job.trial_count = 2;
    job.next_trial = [&](int /*trial*/, const Hyperparameters& /*best*/) { return trial(2); };
    const ClassifyResult uninterrupted = classify_nodes(data, job);
    const ClassifyResult resumed =
        run_with_restarts(3, [&](const Checkpoint& checkpoint, const auto& count_work) {
          job.checkpoint = checkpoint;
          return classify_nodes(
              data, job, {[&](int /*run*/, const EpochMetrics& /*epoch*/) { count_work(); }});
        });
    CHECK(serialise_model(resumed.model) == serialise_model(uninterrupted.model));
    CHECK(resumed.history[0].gradient_norms == uninterrupted.history[0].gradient_norms);
    CHECK(resumed.runs[1].validation_loss == uninterrupted.runs[1].validation_loss);
  }
}

TEST_CASE("an embedding that is killed and resumed repeatedly gives a bitwise identical result") {
  const Csr adjacency = sample_dataset({.nodes = 60}).graph.adjacency;
  for (const bool warm : {true, false}) {
    EmbedJob job{
        {.dimension = 16, .orders = 3, .steps = {2, 0, 3}, .hidden = 8, .warm_start = warm}};
    Numbers losses;
    job.on_step = [&](const EmbedStep& step) {
      if (step.is_first) losses.clear();
      losses.push_back(step.loss);
    };
    const Numbers uninterrupted = embed_nodes(adjacency, job).to_vector();
    const Numbers all_losses = losses;
    // A resumed job reports the steps of its checkpoint again, but all within one stage.
    bool is_new_stage = false;
    const auto record_loss = job.on_step;
    CHECK(uninterrupted ==
          run_with_restarts(3, [&](const Checkpoint& checkpoint, const auto& count_work) {
            job.checkpoint = checkpoint;
            job.on_step = [&](const EmbedStep& step) {
              record_loss(step);
              if (std::exchange(is_new_stage, false)) count_work();
            };
            return embed_nodes(adjacency, job,
                               [&](double, std::string_view) { is_new_stage = true; })
                .to_vector();
          }));
    CHECK(losses == all_losses);
  }
}

TEST_CASE("a training checkpoint is a safetensors file with named, shaped tensors") {
  const TemporaryDirectory directory;
  const Dataset data = sample_dataset({.nodes = 60});
  classify_nodes(data,
                 {.hyperparameters = {{.model = ModelType::mlp, .width = 5}, {.epochs = 9}},
                  .checkpoint = Checkpoint(directory / "checkpoint", "job", false, 0)},
                 {.should_stop = [] { return true; }});
  const TensorFile file = from_safetensors(read_file(directory / "checkpoint", 1 << 20));
  CHECK(file.metadata.at("format") == "hopgrad-checkpoint");
  for (const std::string name :
       {"parameter.first.weight", "best.first.weight", "optimiser.first.weight.1"}) {
    CHECK(file.tensors.at("/run 0, trial 0, batch 0/" + name).shape() == Shape{24, 5});
  }
}

TEST_CASE("a checkpoint that is corrupt or another job's is rejected") {
  const TemporaryDirectory directory;
  const auto path = directory / "checkpoint";
  Checkpoint(path, "job", false, 0)
      .save_state({{{"w", Tensor::full({100}, 1)}}, {{"loss", {0.1}}}});
  CHECK(is_checkpoint_file(path));
  const SavedState state = *Checkpoint(path, "job", true, 0).load_state();
  CHECK(state.get_scalar("loss") == 0.1);
  CHECK_ERROR(state.restore_tensors({{"b", Tensor::zeros({1})}}), "has no tensor \"b\"");
  CHECK_FALSE(Checkpoint(path, "job", false, 0).load_state());
  CHECK_ERROR(Checkpoint(path, "other", true, 0), "other data or settings");
  std::fstream(path).seekp(400).put('x');
  CHECK_ERROR(Checkpoint(path, "job", true, 0), "corrupt");
  resize_file(path, 20);
  CHECK_ERROR(Checkpoint(path, "job", true, 0), "corrupt");
}

TEST_CASE("available memory is the minimum over the system and all enclosing control groups") {
  const TemporaryDirectory root;
  const auto write = [&](const std::string& path, const std::string& text) {
    create_directories((root / path).parent_path());
    root.file(path, text);
  };
  write("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable: 8000 kB\n");
  CHECK(get_available_memory(root.path()) == 8'192'000);
  write("proc/self/cgroup", "4:memory:/old\n0::/pod/job\n");
  write("sys/fs/cgroup/pod/job/memory.max", "max\n");
  write("sys/fs/cgroup/pod/memory.max", "5000000\n");
  write("sys/fs/cgroup/pod/memory.stat", "anon 1000000\nfile 3000000\n");
  CHECK(get_available_memory(root.path()) == 4e6);
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "2000000\n");  // as a container sees it
  CHECK(get_available_memory(root.path()) == 2e6);
}

TEST_CASE(
    "a model too large for a full batch gets batches, and one too large for those is rejected") {
  const Dataset data = sample_dataset({.nodes = 40'000});
  ModelSettings model = get_default_hyperparameters(ModelType::magcn).model;
  CHECK(choose_batch_size(Pass::training, model, IndexedGraph(data.graph), 3) == 0);
  model.width = 128;
  CHECK(choose_batch_size(Pass::training, model, IndexedGraph(data.graph), 3) > 0);
  model.width = model.heads = 1024;
  CHECK_ERROR(choose_batch_size(Pass::training, model, IndexedGraph(data.graph), 3),
              "TiB of memory");
}

TEST_CASE("an automatic sample is reported in the model, and does not reach the next trial") {
  Dataset data = sample_dataset({.nodes = 5000, .edges_per_node = 0});
  data.graph.adjacency = make_star_graph(4999).adjacency;  // 25 million pairs within two hops
  ClassifyJob job{{{.width = 1, .heads = 1, .hops = 2}, {.epochs = 1}}};
  job.trial_count = 2;
  job.next_trial = [](int /*trial*/, const Hyperparameters& best) {
    CHECK(best.model.max_nodes_per_hop == 0);
    return best;
  };
  const ClassifyResult result = classify_nodes(data, job);
  CHECK(result.requested.model.max_nodes_per_hop == 0);
  CHECK(result.model.hyperparameters.model.max_nodes_per_hop == 32);
}

TEST_CASE("find_identical_neighbourhoods returns the groups of at least min_count nodes") {
  const std::vector<Edge> edges = {{0, 2}, {0, 3}, {0, 4}, {0, 5}, {1, 4}, {1, 5}, {1, 6}};
  const Csr adjacency = merge_edges(7, edges, Direction::undirected).adjacency;
  CHECK(find_identical_neighbourhoods(adjacency, 2).indices == std::vector<Index>{2, 3, 4, 5});
  CHECK(find_identical_neighbourhoods(adjacency, 2).get_row_count() == 2);
  CHECK(find_identical_neighbourhoods(adjacency, 3).get_row_count() == 0);
}

TEST_CASE("approximate link search has a recall above 0.95 and exact scores") {
  for (const Csr& adjacency :
       {generate_random_graph(3000, 9000, Degrees::power_law), make_star_graph(3000).adjacency}) {
    const LinkPredictor predictor =
        fit_links(adjacency, {{{.dimension = 8, .orders = 1, .steps = {1}, .hidden = 8}}});
    const auto search_with = [&](ApproximateSearchOptions approximation) {
      std::vector<Link> links;
      CHECK(search_links(predictor.scorer, predictor.graph,
                         {4, approximation, [&](std::span<const Link> more) {
                            links.insert(links.end(), more.begin(), more.end());
                          }}) > 0.95);
      return links;
    };
    const std::vector<Link> exact = search_with({});
    const std::vector<Link> listed = search_with({.max_exact_nodes = 0});
    REQUIRE(listed.size() == exact.size());
    std::vector<Edge> pairs;
    Numbers logits;
    double found = 0;
    for (std::size_t i = 0; i < listed.size(); ++i) {
      REQUIRE(listed[i].pair.source == exact[i].pair.source);
      found += double(listed[i].logit >= exact[i / 4 * 4 + 3].logit - 1e-4F);
      pairs.push_back(listed[i].pair);
      logits.push_back(listed[i].logit);
    }
    CHECK(found > 0.95 * double(exact.size()));
    const std::vector<float> scored = predictor.scorer.compute_logits(predictor.graph, pairs);
    CHECK(distance(logits, {scored.begin(), scored.end()}) < 1e-4);
  }
}

}  // namespace hopgrad::test
