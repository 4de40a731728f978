// Records which files of a directory hopgrad wrote, so that it never replaces any other.
#pragma once

#include <filesystem>
#include <string>

#include "tools/cli/command.hpp"

namespace hopgrad::cli {

class Manifest {
 public:
  // Reads DIRECTORY/.hopgrad-manifest. Without one, infers it from the run's own files.
  explicit Manifest(std::filesystem::path directory);

  // Whether the file is there, exactly as hopgrad wrote it.
  bool owns_file(const std::string& name) const;

  // Records that the file is about to get the bytes of `content`. Its present bytes stay owned, in
  // case the process is killed before that.
  void add_file(const std::string& name, const std::filesystem::path& content);
  void save_manifest() const;

  // Deletes the file if it is owned.
  void remove_file(const std::string& name) const;
  void remove_manifest() const;

 private:
  void infer_from_metrics();

  std::filesystem::path directory_;
  Json checksums_ = Json::object();  // a list for each name
};

}  // namespace hopgrad::cli
