// Which files make a data set, and how they are read. What is unset is inferred.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "datasets/dataset.hpp"

namespace hopgrad {

struct TableOptions {
  std::optional<bool> header = {};
  std::optional<std::string> delimiter = {};  // a space stands for any run of spaces and tabs
  std::string encoding = "UTF-8";
  std::optional<char> decimal = {};
  std::optional<bool> is_day_first = {};
};

// docs/data.md lists the formats of each file.
struct GraphFiles {
  std::filesystem::path edges = {};  // it may hold a whole data set; the others add to that
  std::filesystem::path nodes = {};
  std::filesystem::path labels = {};
  std::filesystem::path features = {};
  std::filesystem::path split = {};

  // Column names.
  std::string source = {}, target = {}, weight = {}, edge_type = {}, time = {};
  std::string id = {}, label_id = {}, label = {};
  std::vector<std::string> ignore = {};
  std::vector<std::pair<std::string, ColumnType>> column_types = {};

  std::vector<std::string> unknown_labels = {};     // with "" among them, no others are inferred
  std::optional<std::string> label_separator = {};  // if empty, a field is always one label
  std::string default_label = {};                   // of the nodes that have none
  std::optional<Task> task = {};

  TableOptions layout = {};
  std::optional<Direction> direction = Direction::undirected;
  std::optional<bool> bipartite = {};
  std::string id_namespace = {};  // of the ids in the files about nodes

  bool load_features = true;
  std::optional<Schema> like = {};  // a model's, to read the files as its own were read
  int reader_version = 2;           // as in Schema, unless `like` is set

  bool uses_first_reader() const { return (like ? like->reader_version : reader_version) == 1; }
  bool ignores_column(const std::string& name) const;
  std::optional<ColumnType> find_column_type(const std::string& name) const;
  std::optional<bool> get_date_order() const {
    return layout.is_day_first || !like ? layout.is_day_first : like->is_day_first;
  }
};

}  // namespace hopgrad
