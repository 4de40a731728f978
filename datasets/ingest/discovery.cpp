#include "datasets/ingest/discovery.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <optional>
#include <set>

#include "datasets/formats/ogb.hpp"
#include "datasets/formats/planetoid.hpp"
#include "datasets/io/files.hpp"
#include "datasets/io/part_files.hpp"
#include "datasets/text/names.hpp"
#include "datasets/text/text.hpp"

namespace hopgrad {
namespace {

namespace fs = std::filesystem;

struct FileRole {
  fs::path GraphFiles::* file;
  const char* option;
  std::vector<std::string_view> hints;  // substrings of a file name
};

// A file gets the first role that has a hint in its name.
const std::array<FileRole, 5> kFileRoles = {
    {{&GraphFiles::edges,
      "edges",
      {"edge", "relationship", ".cites", ".adjlist", ".ungraph", ".graphml", ".gml"}},
     {&GraphFiles::split, "split", {"split"}},
     {&GraphFiles::features, "features", {"feat", "attr", ".emb", ".vec"}},
     {&GraphFiles::labels, "labels", {"label", "categor", "classes", "member", ".cmty"}},
     {&GraphFiles::nodes, "nodes", {"node", "vertices", "target", ".content"}}}};

enum FileRoleIndex { kEdgeRole, kSplitRole, kFeatureRole, kLabelRole, kNodeRole, kNoRole };

// Only the files with the best evidence compete for a role, so edges.csv wins over edges.parquet.
enum class FileEvidence { known_format, generic_extension, unsupported_format };

struct RoleCandidates {
  FileEvidence evidence = FileEvidence::unsupported_format;
  std::vector<std::string> names;

  void add_file(const std::string& name, FileEvidence file_evidence) {
    if (file_evidence > evidence) return;
    if (file_evidence < evidence) names.clear();
    evidence = file_evidence;
    names.push_back(name);
  }
};

// KONECT's out.NAME starts with a comment such as "% sym unweighted".
bool is_konect_edge_file(const fs::path& file) {
  return file.filename().string().starts_with("out.") && fs::is_regular_file(file) &&
         std::ifstream(file).get() == '%';
}

bool has_extension(const fs::path& file, std::initializer_list<std::string_view> extensions) {
  return std::ranges::contains(extensions, get_format_extension(file));
}

// Nothing for a file that is not data.
std::optional<FileEvidence> classify_file(const fs::path& file, bool is_version_1) {
  const std::string name = to_lower_case(file.filename().string());
  // Documentation, and hopgrad's own output.
  for (const char* prefix :
       {".", "readme", "licen", "predictions.", "metrics.", "settings.", "tuned"}) {
    if (name.starts_with(prefix)) return {};
  }
  if (!is_version_1 && !list_part_files(file).empty()) return FileEvidence::known_format;
  if (name.ends_with(".ids.txt") || !fs::is_regular_file(file)) return {};
  if (has_extension(file, {".csv", ".tsv", ".txt", ".edges", ".edgelist", ".ungraph", ".adjlist",
                           ".cmty", ".json", ".cites", ".content", ".mtx", ".graphml", ".gml",
                           ".mat", ".npy", ".npz", ".emb", ".vec"})) {
    return FileEvidence::known_format;
  }
  if (is_version_1) return {};
  if (has_extension(file, {".sif", ".inter", ".item", ".user"}) || is_konect_edge_file(file)) {
    return FileEvidence::known_format;
  }
  if (has_extension(file, {".dat"})) return FileEvidence::generic_extension;
  if (has_extension(file, {".parquet", ".feather", ".arrow", ".xlsx", ".xls", ".zip", ".bz2", ".xz",
                           ".zst", ".sqlite", ".db", ".pkl", ".pickle", ".gexf", ".net", ".pt"})) {
    return FileEvidence::unsupported_format;
  }
  return {};
}

std::size_t infer_file_role(const fs::path& file, bool is_version_1) {
  const std::string name = to_lower_case(file.filename().string());
  if (!is_version_1) {
    if (has_extension(file, {".sif", ".inter"}) || is_konect_edge_file(file) ||
        name.starts_with("ratings.dat")) {
      return kEdgeRole;
    }
    if (has_extension(file, {".user", ".item"})) return kNodeRole;
    if (name == "x.npy") return kFeatureRole;
    if (name == "y.npy") return kLabelRole;
    if (name == "train_mask.npy" || name == "train_idx.npy") return kSplitRole;
  }
  const auto is_hinted = [&](const FileRole& role) {
    return std::ranges::any_of(role.hints, [&](auto hint) { return name.contains(hint); });
  };
  return std::ranges::find_if(kFileRoles, is_hinted) - kFileRoles.begin();
}

std::set<fs::path> list_sorted_entries(const fs::path& directory) {
  return {fs::directory_iterator(directory), {}};
}

bool is_ogb_raw_directory(const fs::path& directory) {
  const auto has_file = [&](const char* stem) { return !find_ogb_file(directory, stem).empty(); };
  return has_file("edge") &&
         (has_file("num-node-list") || has_file("node-feat") || has_file("node-label"));
}

// OGB keeps each split of a node task in split/NAME/, beside raw/.
fs::path find_ogb_split(const fs::path& root) {
  if (!fs::is_directory(root / "split")) return {};
  std::vector<std::string> names;
  for (const fs::path& entry : list_sorted_entries(root / "split")) {
    if (is_ogb_split_directory(entry)) names.push_back(entry.filename().string());
  }
  if (names.size() > 1) {
    throw Error(fmt::format("{} holds {}; choose one with `split`", quote_path(root / "split"),
                            format_name_list(names)));
  }
  return names.empty() ? fs::path() : root / "split" / names[0];
}

GraphFiles discover_ogb_files(const fs::path& raw_directory, GraphFiles files) {
  if (files.edges.empty()) files.edges = find_ogb_file(raw_directory, "edge");
  if (files.features.empty()) files.features = find_ogb_file(raw_directory, "node-feat");
  if (files.labels.empty() && files.label.empty()) {
    files.labels = find_ogb_file(raw_directory, "node-label");
  }
  if (files.split.empty()) files.split = find_ogb_file(raw_directory, "split");
  const fs::path resolved = canonical(raw_directory);
  if (files.split.empty() && resolved.filename() == "raw") {
    files.split = find_ogb_split(resolved.parent_path());
  }
  return files;
}

GraphFiles discover_by_file_names(const fs::path& directory, GraphFiles files, bool is_version_1) {
  std::array<RoleCandidates, kNoRole + 1> candidates;
  for (const fs::path& file : list_sorted_entries(directory)) {
    if (const std::optional<FileEvidence> evidence = classify_file(file, is_version_1)) {
      candidates[infer_file_role(file, is_version_1)].add_file(file.filename().string(), *evidence);
    }
  }
  // A file without a hint is the edges or else, if it is the only CSV file left, the nodes.
  RoleCandidates& unhinted = candidates[kNoRole];
  if (candidates[kEdgeRole].names.empty()) std::swap(candidates[kEdgeRole], unhinted);
  std::vector<std::string>& node_names = candidates[kNodeRole].names;
  if (node_names.empty() && unhinted.names.size() == 1 &&
      has_extension(unhinted.names[0], {".csv"})) {
    std::swap(node_names, unhinted.names);
  }
  // RecBole has a table for each kind of node.
  if (node_names.size() == 2 && has_extension(node_names[0], {".item"}) &&
      has_extension(node_names[1], {".user"}) && candidates[kFeatureRole].names.empty()) {
    candidates[kFeatureRole].names = {node_names[0]};
    node_names.erase(node_names.begin());
  }
  if (candidates[kEdgeRole].names.empty() && files.edges.empty()) {
    throw Error(
        fmt::format("{} holds no file of edges; name one with `edges`", quote_path(directory)));
  }
  for (std::size_t role = 0; role < kFileRoles.size(); ++role) {
    fs::path& file = files.*kFileRoles[role].file;
    const std::vector<std::string>& names = candidates[role].names;
    if (names.empty() || !file.empty()) continue;
    if (names.size() > 1) {
      throw Error(fmt::format("{} holds {}; choose one with `{}`", quote_path(directory),
                              format_name_list(names), kFileRoles[role].option));
    }
    file = directory / names[0];
  }
  return files;
}

GraphFiles discover_in_directory(const fs::path& directory, GraphFiles files) {
  const std::vector<std::string> planetoid_names = list_planetoid_names(directory);
  if (!planetoid_names.empty()) {
    files.edges = directory / make_planetoid_name(planetoid_names[0], "graph");
    if (planetoid_names.size() == 1) return files;
    throw Error(fmt::format("{} holds {} data sets; choose one by naming a file of it, such as {}",
                            quote_path(directory), planetoid_names.size(),
                            quote_path(files.edges)));
  }
  const bool is_version_1 = files.like && files.like->reader_version == 1;
  for (const fs::path& raw_directory : {directory, directory / "raw"}) {
    if (!is_version_1 && is_ogb_raw_directory(raw_directory)) {
      return discover_ogb_files(raw_directory, std::move(files));
    }
  }
  return discover_by_file_names(directory, std::move(files), is_version_1);
}

}  // namespace

GraphFiles discover_dataset_files(const fs::path& path, GraphFiles files) {
  if (fs::is_directory(path) && list_part_files(path).empty()) {
    return discover_in_directory(path, std::move(files));
  }
  files.edges = path;
  const std::string format = get_format_extension(path);
  if (format != ".cites" && format != ".content") return files;
  // LINQS's two files differ only in the extension.
  const auto make_sibling_path = [&](const char* extension) {
    std::string name = path.filename().string();
    return path.parent_path() /
           name.replace(to_lower_case(name).rfind(format), format.size(), extension);
  };
  files.edges = make_sibling_path(".cites");
  const fs::path content_path = make_sibling_path(".content");
  if (files.nodes.empty() && fs::exists(content_path)) files.nodes = content_path;
  return files;
}

}  // namespace hopgrad
