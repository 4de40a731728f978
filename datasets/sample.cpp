#include "datasets/sample.hpp"

#include <set>

#include "datasets/ingest/graph_files.hpp"
#include "engine/random.hpp"

namespace hopgrad {

ParsedFile sample_contents(const SampleSettings& settings) {
  constexpr double kCitesOwnClass = 0.75;
  constexpr double kUsesOwnWord = 0.3;
  const Size classes = settings.classes;
  if (classes < 1 || settings.nodes < classes || settings.words < classes) {
    throw Error("sample: every class needs a node and a word");
  }
  Random random(settings.seed, Stream::data);
  // Node or word i belongs to class i % classes.
  const auto pick = [&](Size among, Size label, double own_fraction) {
    if (random.uniform() >= own_fraction) return Index(random.draw_integer(among));
    return Index(random.draw_integer(among / classes) * classes + label);
  };

  ParsedFile data;
  data.ids = StringIndex(make_sequential_ids(settings.nodes));
  data.labels = {StringIndex(make_sequential_ids(classes)), {}};
  data.matrix_kind = MatrixKind::words;
  Csr& features = data.matrix.emplace(Csr{.columns = settings.words});
  Split& split = data.split.emplace();
  for (Index node = 0; node < settings.nodes; ++node) {
    const Size label = node % classes;
    data.labels->members.push_back({Index(label), node});
    for (Size i = 0; i < settings.edges_per_node; ++i) {
      data.edges.push_back({node, pick(settings.nodes, label, kCitesOwnClass)});
    }
    std::set<Index> words;
    for (Size i = 0; i < settings.words_per_node; ++i) {
      words.insert(pick(settings.words, label, kUsesOwnWord));
    }
    features.indices.insert(features.indices.end(), words.begin(), words.end());
    features.end_row();

    const double position = double(node) / double(settings.nodes);
    (position < 0.2 ? split.train : position < 0.5 ? split.validation : split.test).push_back(node);
  }
  return data;
}

Dataset sample_dataset(const SampleSettings& settings) {
  Dataset data = read_graph_files({.direction = settings.direction}, sample_contents(settings));
  data.name = "sample";
  return data;
}

}  // namespace hopgrad
