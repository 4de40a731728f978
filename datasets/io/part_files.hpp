// One table that Spark, Hadoop or Dask wrote as a directory of files.
#pragma once

#include <filesystem>
#include <vector>

namespace hopgrad {

// The part files ("part-00000.csv", "part-r-00001", "2.part") in numerical order. Empty if
// `directory` is no directory, or holds anything else than part files, a README, and metadata whose
// name starts with "_" or ".".
std::vector<std::filesystem::path> list_part_files(const std::filesystem::path& directory);

}  // namespace hopgrad
