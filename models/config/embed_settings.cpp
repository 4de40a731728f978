#include "models/config/embed_settings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "datasets/io/memory.hpp"
#include "kernels/error.hpp"

namespace hopgrad {
namespace {

// At the peak of the last step, or of fusing the encodings.
double count_elements_per_node(const EmbedSettings& s) {
  const Size encoding_elements = s.get_encoding_width() * s.orders;
  return double(std::max(s.get_network_width() * (8 + 2 * s.depth) + encoding_elements,
                         2 * encoding_elements + 5 * s.dimension));
}

double estimate_embedding_memory(const Csr& adjacency, const EmbedSettings& settings) {
  return sizeof(float) * (double(adjacency.get_row_count()) * count_elements_per_node(settings) +
                          7 * double(adjacency.get_nonzero_count() + adjacency.get_row_count()));
}

}  // namespace

const OptionTable<EmbedSettings>& get_embedding_options() {
  using S = EmbedSettings;
  using Type = OptionType;
  constexpr auto kHasSeveralOrders = [](const S& settings) { return settings.orders > 1; };
  static const OptionTable<S> kTable = {
      {"dim", &S::dimension, Type::make_integer(1, 1024), "The length of an embedding"},
      {"orders", &S::orders, Type::make_integer(1, 10),
       "T: one network for each power of the walk"},
      {"steps", &S::steps, Type::make_integer_list(0, 100'000),
       "Steps of each order; the last number repeats"},
      {"hidden", &S::hidden, Type::make_integer(1, 512), "The width of a network"},
      {"depth", &S::depth, Type::make_integer(2, 10), "Layers of the encoder"},
      {"learning_rate", &S::learning_rate, Type::make_real(0, 1e38),
       "Adam's step size for the embedding table"},
      {"pretrain", &S::pretrain_steps, Type::make_integer(0, 10'000),
       "Steps of each RBM; 0 for none"},
      {"spectral", &S::spectral_steps, Type::make_integer(0, 100),
       "Steps of the spectral initialisation; 0 for none"},
      {"warm_start", &S::warm_start, Type::make_boolean(),
       "Initialise each network from the one before", kHasSeveralOrders},
      {"epsilon", &S::epsilon, Type::make_real(1e-3, 1e3), "Encoding t has the weight epsilon^t",
       kHasSeveralOrders},
      {"integrate", &S::fusion, Type::make_choice(kFusionNames), "How the encodings are fused"},
      {"profile", &S::profile, Type::make_boolean(),
       "Give part of the embedding to a node's degree and neighbours"}};
  return kTable;
}

void EmbedSettings::check() const {
  if (steps.empty()) throw Error("embed: steps must not be empty");
  get_embedding_options().parse_json(get_embedding_options().serialise_json(*this));
}

Size EmbedSettings::get_network_width() const {
  return std::max(hidden, kernels::ceil_div(dimension, orders));
}

Size EmbedSettings::get_encoding_width() const {
  return fusion == FusionMethod::pca ? get_network_width() : kernels::ceil_div(dimension, orders);
}

EmbedSettings get_default_embed_settings(Size node_count) {
  constexpr double kMaxElementCount = 1.5e9;
  EmbedSettings settings;
  while (settings.hidden > 64 &&
         double(node_count) * count_elements_per_node(settings) > kMaxElementCount) {
    settings.hidden -= 32;
  }
  return settings;
}

EmbedSettings get_fast_embed_settings() {
  return {.orders = 3, .steps = {2, 1}, .hidden = 80, .pretrain_steps = 0, .spectral_steps = 5};
}

EmbedSettings get_paper_embed_settings(std::string_view dataset) {
  const std::map<std::string_view, double> epsilons = {
      {"cora", 0.75}, {"ppi", 0.2}, {"blogcatalog", 0.6}, {"wiki", 0.4}, {"wikipedia", 0.4}};
  return {.steps = {15},
          .spectral_steps = 0,
          .epsilon = epsilons.contains(dataset) ? epsilons.at(dataset) : 1,
          .fusion = FusionMethod::concat,
          .profile = false};
}

void require_memory_to_embed(const Csr& adjacency, const EmbedSettings& settings) {
  const double required_bytes = estimate_embedding_memory(adjacency, settings);
  if (required_bytes <= get_available_memory()) return;
  EmbedSettings smaller = settings;
  while (estimate_embedding_memory(adjacency, smaller) > get_available_memory() &&
         smaller.hidden > 8) {
    smaller.hidden = smaller.hidden * 3 / 4 / 8 * 8;
    smaller.dimension = std::min(smaller.dimension, 2 * smaller.hidden);
  }
  require_memory(
      required_bytes, "embedding",
      estimate_embedding_memory(adjacency, smaller) <= get_available_memory()
          ? fmt::format("when embedding or predicting links, `hidden={}` `dim={}` would fit",
                        smaller.hidden, smaller.dimension)
          : "no setting would fit; use a smaller graph or more memory");
}

}  // namespace hopgrad
