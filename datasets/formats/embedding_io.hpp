// Files of node vectors. The extension decides the format: .csv, .npy, .emb or .jsonl.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "datasets/dataset.hpp"
#include "datasets/table.hpp"

namespace hopgrad {

struct Embeddings {
  std::vector<std::string> ids;  // all from qualify_id(), or none
  Size width = 0;
  std::vector<float> values;  // row by row
};

// The data set's ids, with their namespaces if it has any.
std::vector<std::string> get_qualified_ids(const Dataset& data);

// Throws if the path cannot be written, or its format cannot hold those ids. Only .csv and .jsonl
// store namespaces, so the other formats require ids that are distinct without them.
void check_vector_output(const std::filesystem::path& path, const std::vector<std::string>& ids);

// The file that holds the ids: NAME.ids.txt for NAME.npy, and otherwise the same one.
std::filesystem::path get_ids_path(std::filesystem::path vectors);

void write_embeddings(const std::filesystem::path& path, const Embeddings& vectors);

// Whether it is one of those formats and names its nodes, other than as a table.
bool is_vector_file(const std::filesystem::path& path);

// Without NAME.ids.txt, row i of a .npy file is the node whose id is i. A file with any other
// extension than .npy and .jsonl is read as word2vec text.
Embeddings read_embedding_file(const std::filesystem::path& path, const std::string& encoding);

// A text column named "namespace" qualifies the ids.
Embeddings convert_embedding_table(Column ids, std::vector<Column> columns);

}  // namespace hopgrad
