#include "datasets/load.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "datasets/catalog/published.hpp"
#include "datasets/ingest/discovery.hpp"
#include "datasets/io/files.hpp"
#include "datasets/sample.hpp"

namespace hopgrad {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSample = "sample";

std::vector<PublishedFile> list_missing_files(const DatasetDescriptor& set,
                                              const DatasetCache& store) {
  std::vector<PublishedFile> missing;
  for (const PublishedFile& file : set.files) {
    std::error_code unreadable;
    if (store.directory.empty() ||
        !fs::exists(store.directory / set.directory / file.name, unreadable)) {
      missing.push_back(file);
    }
  }
  return missing;
}

Dataset load_published(const DatasetDescriptor& set, GraphFiles files, const DatasetCache& store,
                       const DownloadProgress& progress) {
  if (store.directory.empty()) {
    throw Error("there is no directory for data sets; set HOPGRAD_DATA to one");
  }
  const fs::path directory = store.directory / set.directory;
  const std::string origin = fmt::format("{}/{}/", store.base_url, set.origin);
  for (const PublishedFile& file : list_missing_files(set, store)) {
    std::error_code error;
    fs::create_directories(directory, error);
    if (error) {
      throw Error(
          fmt::format("cannot create {}: {}; set HOPGRAD_DATA to a directory that you can write to",
                      quote_path(directory), error.message()));
    }
    try {
      download_file(origin + file.name, file.checksum, directory / file.name, progress);
    } catch (const Error& failure) {
      std::vector<std::string> names;
      for (const PublishedFile& still : list_missing_files(set, store)) names.push_back(still.name);
      throw Error(fmt::format("cannot download {}: {}.\nFetch {}\nfrom {}\nand put them in {}",
                              file.name, failure.what(), fmt::join(names, " "), origin,
                              quote_path(directory)));
    }
  }
  files.edges = directory / set.files[0].name;
  if (set.files.size() == 2 && files.labels.empty() && files.label.empty()) {
    files.labels = directory / set.files[1].name;
  }
  Dataset data = read_graph_files(files);
  data.name = set.name;
  return data;
}

std::string get_environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

}  // namespace

DatasetCache DatasetCache::from_environment() {
  DatasetCache store{get_environment_variable("HOPGRAD_DATA"),
                     get_environment_variable("HOPGRAD_DATA_URL")};
  if (store.directory.empty()) {
    fs::path cache = get_environment_variable("XDG_CACHE_HOME");
    if (cache.empty() && !get_environment_variable("HOME").empty()) {
      cache = fs::path(get_environment_variable("HOME")) / ".cache";
    }
    if (!cache.empty()) store.directory = cache / "hopgrad";
  }
  if (store.base_url.empty()) store.base_url = "https://raw.githubusercontent.com";
  while (store.base_url.ends_with('/')) store.base_url.pop_back();
  return store;
}

std::vector<NamedDataset> list_named_datasets(const DatasetCache& store) {
  std::vector<NamedDataset> all = {{kSample, "generated, built in", true}};
  for (const DatasetDescriptor& set : list_published_datasets()) {
    all.push_back({set.name, set.credit, list_missing_files(set, store).empty()});
  }
  return all;
}

Dataset load_dataset(const std::string& source, const DatasetCache& store,
                     const DownloadProgress& progress, const GraphFiles& more) {
  GraphFiles named = more;  // the published protocols ignore direction
  named.direction = more.direction.value_or(Direction::undirected);
  if (source == kSample) {
    Dataset data = read_graph_files(named, sample_contents({}));
    data.name = kSample;
    return data;
  }
  for (const DatasetDescriptor& set : list_published_datasets()) {
    if (source == set.name) return load_published(set, named, store, progress);
  }
  std::error_code unreadable;
  if (source == "-" || fs::exists(source, unreadable)) {
    return read_graph_files(discover_dataset_files(source, more));
  }

  std::vector<std::string_view> names;
  for (const NamedDataset& set : list_named_datasets(store)) names.push_back(set.name);
  throw UsageError(fmt::format("{} is neither a file, a directory nor one of the data sets {}",
                               quote_path(source), fmt::join(names, ", ")));
}

}  // namespace hopgrad
