// The public data sets that are known by name.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hopgrad {

struct PublishedFile {
  std::string name;
  std::string_view checksum;  // its git blob id
};

struct DatasetDescriptor {
  std::string_view name, credit;
  std::string_view directory;        // within the data directory
  std::string_view origin;           // repository, commit and path on GitHub
  std::vector<PublishedFile> files;  // the edges, and then any labels; or a Planetoid set
};

const std::vector<DatasetDescriptor>& list_published_datasets();

}  // namespace hopgrad
