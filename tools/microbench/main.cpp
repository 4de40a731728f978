// hopgrad-bench: checks every kernel, and then times it.
#include <fmt/format.h>

#include <numeric>

#include "datasets/catalog/random_graph.hpp"
#include "datasets/io/files.hpp"
#include "datasets/io/memory.hpp"
#include "datasets/load.hpp"
#include "datasets/receptive_field.hpp"
#include "engine/buffer_pool.hpp"
#include "kernels/cpu/cpu.hpp"
#include "tools/cli/command.hpp"
#include "tools/microbench/results.hpp"

namespace hopgrad::microbench {
namespace {

struct Options {
  std::vector<std::string> filters, back_ends, graphs = {"power-law"};
  std::vector<Size> nodes = {20'000}, widths = {64};
  Size degree = 10, hops = 1, heads = 0;
  double seconds = 0.1;
  std::uint64_t copy_bytes = 512 << 20;
  std::filesystem::path roofline;
  bool json = false, list = false, no_baselines = false;
};

class Bench {
 public:
  explicit Bench(const Options& options) : options_(options) {}

  void run_benchmarks() {
    const std::vector<std::string> names = list_selected_kernels();
    if (options_.list) return fmt::print("{}\n", fmt::join(names, "\n"));
    if (names.empty()) throw CLI::ValidationError("no kernel matches --filter; see --list");
    for (const Size width : options_.widths) {
      if (width % choose_head_count(width) != 0) {
        throw CLI::ValidationError(
            fmt::format("--heads must divide {}, got {}", width, options_.heads));
      }
    }
    if (!options_.roofline.empty()) AtomicFileWriter::check(options_.roofline);
    log_message(fmt::format("{} threads; OpenBLAS kernel {}\n", cpu::get_thread_count(),
                            cpu::get_blas_kernel_name()));
    for (const std::string& name : get_back_end_names()) {
      const Device device = select_back_end(name);
      back_ends_.push_back(
          {name, device, RooflineLimits(device, double(options_.copy_bytes), options_.seconds)});
      log_message(format_back_end(back_ends_.back()));
    }
    log_message("\n" + format_table_header());
    for (const std::string& graph : options_.graphs) run_on_graph(graph);
    if (!options_.roofline.empty()) {
      write_file(options_.roofline, render_roofline(back_ends_, measurements_));
    }
    if (!options_.json) return;
    cli::Json json = {{"threads", cpu::get_thread_count()},
                      {"blas_kernel", cpu::get_blas_kernel_name()}};
    for (const BackEnd& back_end : back_ends_) {
      json["back_ends"].push_back(serialise_result(back_end));
    }
    for (const Measurement& measurement : measurements_) {
      json["kernels"].push_back(serialise_result(measurement));
    }
    fmt::print("{}", cli::serialise_json(json));
  }

 private:
  void log_message(const std::string& text) const {
    if (options_.json) return;
    fmt::print("{}", text);
    std::fflush(stdout);
  }

  bool is_selected(const std::string& name) const {
    const auto matches = [&](const std::string& filter) { return name.contains(filter); };
    return options_.filters.empty() || std::ranges::any_of(options_.filters, matches);
  }

  std::vector<std::string> list_selected_kernels() const {
    std::vector<std::string> names;
    for (const KernelCase& kernel : make_kernel_cases(HopPattern({1, {0, 1}, {0}}, 1), 1, 1)) {
      if (is_selected(kernel.name)) names.push_back(kernel.name);
    }
    return names;
  }

  std::vector<std::string> get_back_end_names() const {
    if (!options_.back_ends.empty()) return options_.back_ends;
    try {
      kernels::get_backend(Device::cuda);
      return {cpu::list_instruction_sets()[0], "cuda"};
    } catch (const Error& reason) {
      log_message(fmt::format("Not on CUDA: {}\n", reason.what()));
      return {cpu::list_instruction_sets()[0]};
    }
  }

  static Device select_back_end(const std::string& back_end) {
    if (back_end == "cuda") return Device::cuda;
    cpu::set_instruction_set(back_end);
    return Device::cpu;
  }

  Size choose_head_count(Size width) const {
    return options_.heads > 0 ? options_.heads : std::gcd(width, Size{8});
  }

  void run_on_graph(const std::string& graph) {
    if (graph != "uniform" && graph != "power-law") {
      GraphFiles files;
      files.load_features = false;
      return run_on_graph(
          "given",
          load_dataset(graph, DatasetCache::from_environment(), {}, files).graph.adjacency);
    }
    for (const Size nodes : options_.nodes) {
      require_memory(40.0 * double(nodes * options_.degree), "the graph",
                     "lower --nodes or --degree");
      run_on_graph(
          graph, generate_random_graph(nodes, nodes * options_.degree / 2,
                                       graph == "uniform" ? Degrees::uniform : Degrees::power_law));
    }
  }

  void run_on_graph(const std::string& graph, const Csr& adjacency) {
    constexpr Size kSampleOverBudget = 32;
    const Csr hop_lists =
        build_hop_lists(adjacency, all_nodes({adjacency, {}}), options_.hops,
                        is_within_pair_limit(adjacency, options_.hops) ? 0 : kSampleOverBudget);
    const HopPattern on_cpu(hop_lists, options_.hops);
    for (const Size width : options_.widths) {
      require_memory(120.0 * double(adjacency.get_row_count() * width), "checking the kernels",
                     "lower --nodes or --widths");
      const Size heads = choose_head_count(width);
      const std::vector<KernelCase> references = make_kernel_cases(on_cpu, width, heads);
      for (const BackEnd& back_end : back_ends_) {
        const auto cases =
            make_kernel_cases({hop_lists, options_.hops, back_end.device}, width, heads);
        for (std::size_t i = 0; i < cases.size(); ++i) {
          if (!is_selected(cases[i].name)) continue;
          Measurement m{.kernel = cases[i].name,
                        .graph = graph,
                        .back_end = &back_end,
                        .nodes = on_cpu.get_row_count(),
                        .pairs = on_cpu.get_pair_count(),
                        .width = width,
                        .heads = heads,
                        .forward = cases[i].forward,
                        .backward = cases[i].backward};
          measure_kernel(cases[i], references[i], m);
          log_message(format_table_row(measurements_.emplace_back(std::move(m))));
          release_cached_buffers();
        }
      }
    }
  }

  void measure_kernel(const KernelCase& kernel, const KernelCase& reference, Measurement& m) const {
    // The scalar runner sums a long row sequentially, so it has the largest rounding error.
    constexpr double kTolerance = 1e-3;
    const double baseline_seconds = options_.seconds / 2;
    OpResult expected;
    {
      KernelBenchmark scalar(reference, select_back_end("scalar"));
      expected = scalar.compute_outputs(reference.run);
      if (!options_.no_baselines) m.scalar = scalar.measure_times(reference.run, baseline_seconds);
    }
    KernelBenchmark benchmark(kernel, select_back_end(m.back_end->name));
    const OpResult actual = benchmark.compute_outputs(kernel.run);
    for (std::size_t index = 0; index < actual.size(); ++index) {
      if (const double error = distance(actual[index], expected[index]); !(error <= kTolerance)) {
        throw Error(fmt::format(
            "{} on {}: the {} must be within {} of the scalar runner's, got {:.2g}", kernel.name,
            m.back_end->name, index == 0 ? "result" : "gradient", kTolerance, error));
      }
    }
    m.times = benchmark.measure_times(kernel.run, options_.seconds);
    m.footprint = benchmark.compute_footprint();
    if (kernel.unfused && !options_.no_baselines) {
      m.unfused = benchmark.measure_times(kernel.unfused, baseline_seconds);
    }
  }

  const Options& options_;
  std::vector<BackEnd> back_ends_;
  std::vector<Measurement> measurements_;
};

void add_flags(CLI::App& app, Options& options) {
  const cli::FlagGroup group{app, "Options"};
  app.add_option("--filter", options.filters, "Run only kernels whose names contain a TEXT")
      ->delimiter(',')
      ->type_name("TEXT,...");
  app.add_flag("--list", options.list, "List the kernels");
  app.add_option("--graph", options.graphs,
                 "uniform, power-law (the default), a data set's name, or a file or directory")
      ->type_name("GRAPH");
  group
      .add_integer("--nodes", options.nodes, 2, 100'000'000,
                   "Nodes of a generated graph (default 20000)")
      ->delimiter(',')
      ->type_name("N,...");
  group.add_integer("--degree", options.degree, 1, 100'000,
                    "Mean degree of that graph (default 10)");
  group
      .add_integer("--widths", options.widths, 1, 16384,
                   "Columns of the dense operands (default 64)")
      ->delimiter(',')
      ->type_name("N,...");
  group.add_integer("--heads", options.heads, 1, 1024, "Attention heads (default: up to 8)");
  group.add_integer("--hops", options.hops, 1, 8, "Hops of the sparse operands (default 1)");
  std::vector<std::string> back_ends = cpu::list_instruction_sets();
  back_ends.emplace_back("cuda");
  app.add_option("--on", options.back_ends,
                 "The back ends (default: the CPU's best, and CUDA if it works)")
      ->delimiter(',')
      ->check(CLI::IsMember(back_ends))
      ->type_name("");
  app.add_option_function<int>("--threads", cpu::set_threads, "CPU threads (default: one per core)")
      ->transform(cli::make_integer_validator(1, 1024))
      ->type_name("N");
  group.add_real("--seconds", options.seconds, 1e-6, 1e3, "Duration of each timing (default 0.1)");
  app.add_option("--copy-size", options.copy_bytes,
                 "Size of the largest copy that measures bandwidth (default 512MB)")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->check(CLI::Range(1ULL << 10U, 1ULL << 40U).description(""))
      ->type_name("SIZE");
  app.add_flag("--no-baselines", options.no_baselines,
               "Do not time the scalar and unfused implementations");
  app.add_flag("--json", options.json, "Print one JSON object instead of the table");
  cli::add_output_option(app, "--roofline", options.roofline, {".html"},
                         "Write a roofline plot as HTML");
}

int run_program(int argc, char** argv) {
  CLI::App app("Checks and times hopgrad's kernels, forward and backward", "hopgrad-bench");
  app.set_version_flag("--version", "hopgrad " HOPGRAD_VERSION, "Print the version and exit");
  app.footer(
      "Examples:\n"
      "  hopgrad-bench --roofline roofline.html\n"
      "  hopgrad-bench --filter sparse,attention --graph cora --hops 3 --widths 16,64\n"
      "  hopgrad-bench --filter adam --nodes 1000,1000000 --threads 1 --json");
  Options options;
  add_flags(app, options);
  app.callback([&] { Bench(options).run_benchmarks(); });
  return cli::parse_and_run(app, argc, argv);
}

}  // namespace
}  // namespace hopgrad::microbench

int main(int argc, char** argv) {
  return hopgrad::cli::run_guarded(hopgrad::microbench::run_program, argc, argv);
}
