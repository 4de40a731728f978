// Finds a data set by name or path.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "datasets/ingest/graph_files.hpp"
#include "datasets/io/download.hpp"
#include "kernels/error.hpp"

namespace hopgrad {

// Where named data sets are kept, and where missing ones come from.
struct DatasetCache {
  std::filesystem::path directory;  // empty if the environment names none
  std::string base_url;

  // $HOPGRAD_DATA, else "hopgrad" in the user's cache directory; $HOPGRAD_DATA_URL, else GitHub.
  static DatasetCache from_environment();
};

struct NamedDataset {
  std::string_view name;
  std::string_view credit;
  bool present;  // loading it needs no download
};

std::vector<NamedDataset> list_named_datasets(
    const DatasetCache& store = DatasetCache::from_environment());

// `source` is a name from list_named_datasets(), or a file or directory that holds a data set. The
// missing files of a named one are downloaded. `more` has further files about its nodes, and the
// options.
Dataset load_dataset(const std::string& source,
                     const DatasetCache& store = DatasetCache::from_environment(),
                     const DownloadProgress& progress = {}, const GraphFiles& more = {});

}  // namespace hopgrad
