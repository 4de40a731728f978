// DLEGR's settings, its presets, and the memory that they take.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "engine/csr.hpp"
#include "models/config/option_table.hpp"

namespace hopgrad {

enum class FusionMethod {
  pca,     // wide encodings, reduced together
  concat,  // the paper's: each encoding has a fixed fraction of the embedding
};
inline constexpr std::array<std::string_view, 2> kFusionNames = {"pca", "concat"};

struct EmbedSettings {
  Size dimension = 128;
  int orders = 4;                         // T
  std::vector<int> steps = {6, 4, 3, 3};  // of each order; the last repeats for further orders
  Size hidden = 128;                      // raised to at least dimension / orders
  int depth = 2;                          // layers up to the encoding
  double learning_rate = 0.03;
  int pretrain_steps = 2;  // of each RBM
  int spectral_steps = 6;  // of subspace iteration, after pretraining
  bool warm_start = true;  // each network starts from the one before
  double epsilon = 1;      // encoding t has the weight epsilon^t
  FusionMethod fusion = FusionMethod::pca;
  bool profile = true;  // add each node's degree and, where it helps, its neighbours

  void check() const;
  Size get_network_width() const;
  Size get_encoding_width() const;
};

const OptionTable<EmbedSettings>& get_embedding_options();

// The default, but narrower for a graph so large that it would take more than about 6 GiB.
EmbedSettings get_default_embed_settings(Size node_count);

EmbedSettings get_fast_embed_settings();

// The paper has its own epsilon for cora, ppi, blogcatalog, wiki and wikipedia, and otherwise 1.
EmbedSettings get_paper_embed_settings(std::string_view dataset);

// Throws, with settings that would fit, if the available memory is insufficient.
void require_memory_to_embed(const Csr& adjacency, const EmbedSettings& settings);

}  // namespace hopgrad
