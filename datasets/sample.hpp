#pragma once

#include <cstdint>

#include "datasets/formats/parsed_file.hpp"

namespace hopgrad {

struct SampleSettings {
  Size nodes = 600;
  Size classes = 3;
  Size words = 24;
  Size words_per_node = 16;
  Size edges_per_node = 2;
  Direction direction = Direction::undirected;
  std::uint64_t seed = 0;
};

// A generated citation graph. Papers mostly cite their own class and lean toward its words, so the
// words alone tell part of the answer and the graph tells more. The split is 20% / 30% / 50%.
Dataset sample_dataset(const SampleSettings& settings = {});

// The same before it is joined with any files.
ParsedFile sample_contents(const SampleSettings& settings);

}  // namespace hopgrad
