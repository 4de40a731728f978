// DATA: a name or a path, or a file of edges, with any files about the nodes.
#pragma once

#include <optional>
#include <string>

#include "datasets/ingest/graph_files.hpp"
#include "datasets/split.hpp"
#include "tools/cli/command.hpp"

namespace hopgrad::cli {

// What a command reads of the data.
enum class LoadMode {
  links,     // the edges, without their direction
  edges,     // and any labels
  features,  // and the edges, as a model read its own
  all,
};

class DataFlags {
 public:
  void add_to(CLI::App& command, LoadMode reading);

  // Shows the progress of a download. With LoadMode::all, labelled data comes with a split.
  Dataset read(const CommonFlags& flags, std::optional<Schema> like = {}) const;

  // The same, and then says what was understood.
  Dataset load(const CommonFlags& flags, std::optional<Schema> like = {}) const;

  // The flags as `embed` applies them, which infers no direction.
  DataFlags adapt_to_embedding(int reader_version = GraphFiles().reader_version) const;

  const TableOptions& layout() const { return files_.layout; }
  const std::string& get_namespace() const { return files_.id_namespace; }

 private:
  void add_layout_flags(CLI::App& command);
  std::optional<SplitFractions> fractions() const;

  LoadMode reading_ = LoadMode::all;
  std::string source_;
  GraphFiles files_;
  bool is_direction_given_ = false;
  std::vector<double> fractions_;
};

// Throws if writing `out` would replace one of the data's files, or `other`.
void check_output_is_not_input(const std::filesystem::path& out, const Dataset& data,
                               const std::filesystem::path& other = {});

// The same for each of `extra` that is given, and also if it cannot be written or is another
// output.
void check_extra_outputs(std::vector<std::filesystem::path> taken,
                         const std::vector<std::filesystem::path>& extra, const Dataset& data);

// "\"cora\": 2708 nodes, 5278 undirected edges"
std::string format_dataset_summary(const Dataset& data);

// For each use, the columns that have it: "id: \"key\"".
std::vector<std::string> format_column_roles(const SourceFile& file);

}  // namespace hopgrad::cli
