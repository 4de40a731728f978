#pragma once

#include <filesystem>

#include "datasets/ingest/graph_files.hpp"

namespace hopgrad {

// Sets the paths in `files` that are empty. A directory's files get their roles from their names; a
// single file, or a directory of part files, holds the edges. Throws if two files fit one role.
GraphFiles discover_dataset_files(const std::filesystem::path& path, GraphFiles files);

}  // namespace hopgrad
