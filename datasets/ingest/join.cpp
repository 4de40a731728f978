#include "datasets/ingest/join.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "datasets/features/encoding.hpp"
#include "datasets/features/type_inference.hpp"
#include "datasets/ingest/edge_table.hpp"
#include "datasets/ingest/labels.hpp"
#include "datasets/ingest/node_index.hpp"
#include "datasets/ingest/node_table.hpp"
#include "datasets/io/files.hpp"
#include "datasets/split.hpp"
#include "datasets/text/names.hpp"
#include "kernels/threads.hpp"

namespace hopgrad {
namespace {

struct DirectionChoice {
  std::optional<Direction> direction;  // if unset, the pairs decide
  std::string_view reason;
};

DirectionChoice infer_direction(const ParsedFile& file, const EdgeTable& table) {
  if (file.declared_direction) return {file.declared_direction, "the file says so"};
  if (file.namespaces.size() == 2) return {Direction::undirected, "they join two kinds of node"};
  if (file.has_role_names) return {Direction::directed, "the columns name roles"};
  if (table.time_column) return {Direction::directed, "the rows have times"};
  return {};
}

class Joiner {
 public:
  Joiner(std::vector<ParsedFile> files, const GraphFiles& options) : options_(options) {
    for (ParsedFile& contents : files) {
      complete_columns(contents.columns, contents.ids.size(), contents.lines);
      if (contents.decimal_separator) data_.schema.decimal_separator = contents.decimal_separator;
      files_.push_back({std::move(contents), {}});
    }
  }

  Dataset join_files() {
    index_nodes(data_, files_);
    wrap_errors_with_path(files_[0].contents.file.path, [&] { join_edges(); });
    for (auto& [contents, nodes] : files_) {
      contents.drop_ignored_columns(contents.columns, options_);
    }
    join_labels();
    join_split();
    if (options_.load_features) add_features(data_, files_, options_);
    for (auto& [contents, nodes] : files_) {
      for (const Column& column : contents.columns) {
        if (!options_.load_features) contents.record_role(column, "not used");
      }
      std::ranges::stable_sort(contents.file.columns, {}, &ColumnRole::position);
      if (!contents.file.path.empty()) data_.files.push_back(contents.file);
      for (const auto& [severity, message] : contents.diagnostics.entries) {
        data_.diagnostics.entries.push_back(
            {severity, contents.file.path.empty()
                           ? message
                           : fmt::format("{}: {}", quote_path(contents.file.path), message)});
      }
    }
    check_names_were_used();
    return std::move(data_);
  }

 private:
  void join_edges() {
    ParsedFile& file = files_[0].contents;
    const std::vector<Index>& nodes = files_[0].nodes;
    EdgeTable& table = data_.edge_table = take_edge_table(file, options_);
    parallel_ranges(std::ssize(table.rows), 1 << 16, [&](Size begin, Size end) {
      for (Edge& edge : std::span(table.rows).subspan(begin, end - begin)) {
        edge = {nodes[edge.source], nodes[edge.target]};
      }
    });
    const std::optional<Direction> given =
        options_.like ? options_.like->direction : options_.direction;
    const bool is_overruled =
        given == Direction::directed && file.declared_direction == Direction::undirected;
    if (is_overruled) file.diagnostics.add_warning("it says that its edges have no direction");
    const DirectionChoice choice =
        given ? DirectionChoice{is_overruled ? Direction::undirected : given, ""}
              : infer_direction(file, table);
    data_.set_edges(std::ssize(data_.ids), table.rows, choice.direction, table.weights,
                    options_.uses_first_reader() ? RepeatedWeights::max : RepeatedWeights::sum);
    Schema& schema = data_.schema;
    schema.gathers_both_ways = options_.like ? options_.like->gathers_both_ways
                                             : !given && schema.direction == Direction::directed;
    if (!given && !table.rows.empty()) {
      file.diagnostics.add_information(describe_direction(choice.reason));
    }
    schema.source = find_name_of_role("source");
    schema.target = find_name_of_role("target");
    schema.weight = find_name_of_role("weight");
    schema.edge_type = find_name_of_role("edge type");
    schema.time = find_name_of_role("edge time");
    schema.id = options_.id;
    schema.is_day_first = options_.layout.is_day_first;
    check_weights();
  }

  std::string describe_direction(std::string_view reason) const {
    if (data_.schema.direction == Direction::undirected) {
      return fmt::format(
          "its edges are undirected, since {}",
          reason.empty() ? "nothing shows a direction; `directed=true` gives them one" : reason);
    }
    return fmt::format(
        "its edges are directed, since {}; messages pass both ways, or with `directed=true` only "
        "from source to target",
        reason.empty() ? "some but not all pairs occur both ways" : reason);
  }

  void check_weights() {
    const EdgeTable& table = data_.edge_table;
    Diagnostics& diagnostics = files_[0].contents.diagnostics;
    if (options_.like && options_.like->weighted && table.weights.empty() && !table.rows.empty()) {
      const std::string& name = options_.like->weight;
      if (!name.empty() && !options_.uses_first_reader() && !options_.ignores_column(name)) {
        throw Error(fmt::format(
            "the model needs the weights in {:?}; name their column with `weight`", name));
      }
      diagnostics.add_warning("it has no weights, though the model was trained with them");
    }
    if (table.columns.empty() || options_.like) return;
    diagnostics.add_information(fmt::format(
        "the models do not use its columns {}{}", format_name_list(get_names(table.columns)),
        table.weights.empty() ? "; `weight` could name one" : ""));
  }

  std::string find_name_of_role(std::string_view role) const {
    const std::vector<ColumnRole>& columns = files_[0].contents.file.columns;
    const auto found = std::ranges::find(columns, role, &ColumnRole::use);
    return found == columns.end() ? "" : found->name;
  }

  // The last file that has a column of that name, and the column's index.
  std::pair<ParsedFile*, Size> find_node_column(const std::string& name) {
    for (auto& [contents, nodes] : std::views::reverse(files_)) {
      if (const std::optional<Size> found = find_column(get_names(contents.columns), name)) {
        return {&contents, *found};
      }
    }
    return {};
  }

  template <class Part>
  JoinedFile* find_last_with(std::optional<Part> ParsedFile::* part) {
    for (JoinedFile& file : std::views::reverse(files_)) {
      if (file.contents.*part) return &file;
    }
    return nullptr;
  }

  bool take_label_column(const std::string& name) {
    const auto [file, index] = find_node_column(name);
    if (!file) return false;
    const bool is_inferred = options_.label.empty();
    const Column& column = file->columns[index];
    // Gephi's "Label" is a node's caption.
    if (is_inferred && column.get_row_count() > kFewCategories && is_free_text(column)) {
      return false;
    }
    if (is_inferred) {
      file->diagnostics.add_information(fmt::format("{:?} is taken for the label", column.name));
    }
    for (JoinedFile& other : files_) other.contents.labels.reset();
    file->record_role(column, "label");
    file->labels = LabelList::from_column(take_column(file->columns, index));
    return true;
  }

  void find_label_column() {
    if (!options_.label.empty()) {
      if (take_label_column(options_.label) || options_.like) return;
      throw Error(fmt::format("the nodes have no column named {:?}{}", options_.label,
                              format_node_columns()));
    }
    // A model may have taken a column with a label's name for a feature.
    if (options_.like) return;
    for (const char* name : {"label", "class", "labels"}) {
      if (find_last_with(&ParsedFile::labels) || take_label_column(name)) return;
    }
  }

  void join_labels() {
    if (options_.labels.empty()) find_label_column();
    JoinedFile* file = find_last_with(&ParsedFile::labels);
    if (!file) return data_.set_classes(0, {});
    // A model must not find its labels among its features.
    LabelList& labels = *file->contents.labels;
    for (const std::string& name : {labels.column, std::string("label")}) {
      if (options_.labels.empty() && name != labels.column) continue;
      if (const auto [owner, index] = find_node_column(name); owner) {
        owner->record_role(take_column(owner->columns, index), "left out as the label's namesake");
      }
    }
    for (NodeLabel& member : labels.members) member.node = file->nodes[member.node];
    for (Index& node : labels.empty_label_sets) node = file->nodes[node];
    if (!options_.default_label.empty()) add_default_labels(labels, *file);
    Classes classes = build_classes(labels, options_, file->contents.diagnostics);
    data_.class_names = std::move(classes.names);
    data_.schema.unknown_labels = std::move(classes.unknown_labels);
    data_.set_classes(std::ssize(data_.class_names), classes.members);
    join_empty_label_sets(file->contents, std::move(classes.empty_label_sets));
  }

  // A label file gives them to the nodes that it does not list, and a node table to its blank rows.
  void add_default_labels(LabelList& labels, const JoinedFile& file) const {
    std::vector<bool> is_listed(data_.ids.size());
    for (const NodeLabel& member : labels.members) is_listed[member.node] = true;
    for (const Index node : options_.labels.empty() ? labels.empty_label_sets : file.nodes) {
      is_listed[node] = true;
    }
    for (Index node = 0; node < std::ssize(is_listed); ++node) {
      if (!is_listed[node] && data_.get_namespace(node) == data_.get_namespace(file.nodes[0])) {
        labels.add(node, options_.default_label);
      }
    }
  }

  // Where no node has two labels, a row of zeros is the usual one-hot form of an unknown label.
  void join_empty_label_sets(ParsedFile& file, std::vector<Index> nodes) {
    std::erase_if(nodes, [&](Index node) { return !data_.labels.row(node).empty(); });
    std::ranges::sort(nodes);
    nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
    if (options_.like ? options_.like->multi_label : is_multi_label(data_.labels)) {
      data_.empty_label_sets = std::move(nodes);
    } else if (!nodes.empty()) {
      file.diagnostics.add_warning(fmt::format(
          "no node has several labels, so the {} nodes that have none count as unlabelled; to "
          "predict \"none\", give them a class of their own",
          nodes.size()));
    }
  }

  void join_split() {
    for (auto& [contents, nodes] : std::views::reverse(files_)) {
      // A model of the first reader may have taken masks for features.
      if (options_.like && (options_.split.empty() || options_.uses_first_reader())) break;
      if (wrap_errors_with_path(contents.file.path,
                                [&file = contents] { return take_split_columns(file); })) {
        break;
      }
    }
    JoinedFile* file = find_last_with(&ParsedFile::split);
    if (!file) return;
    Size unlabelled_count = 0;
    for (const auto subset : kSplitSubsets) {
      for (const Index row : (*file->contents.split).*subset) {
        const Index node = file->nodes[row];
        !data_.is_labelled(node) && !options_.like ? void(++unlabelled_count)
                                                   : (data_.split.*subset).push_back(node);
      }
      std::ranges::sort(data_.split.*subset);
    }
    if (unlabelled_count > 0) {
      file->contents.diagnostics.add_warning(fmt::format(
          "{} nodes of the split have no label, and are only predicted", unlabelled_count));
    }
    if (data_.split.empty() && !options_.split.empty() && data_.classes() > 0) {
      throw ReadError(options_.split, "none of its nodes has a label");
    }
  }

  std::string format_node_columns() const {
    std::vector<std::string> names;
    for (const JoinedFile& file : files_) names.append_range(get_names(file.contents.columns));
    return names.empty() ? "" : ", only " + format_name_list(names, 20);
  }

  // A misspelt `ignore` would leave in the very column that gives the answer away.
  void check_names_were_used() const {
    const auto check = [&](const char* option, const std::string& name, std::string_view role) {
      std::vector<std::string> used;
      for (const JoinedFile& file : files_) {
        for (const ColumnRole& column : file.contents.file.columns) {
          if (role.empty() || column.use == role) used.push_back(column.name);
        }
      }
      if (name.empty() || find_column(used, name)) return;
      throw Error(fmt::format("`{}` names {:?}, but no file has such a column{}", option, name,
                              is_one_of(role, "source target") ? "" : format_node_columns()));
    };
    check("source", options_.source, "source");
    check("target", options_.target, "target");
    if (options_.like) return;
    for (const std::string& name : options_.ignore) check("ignore", name, "ignored");
    for (const auto& [name, type] : options_.column_types) check("column_type", name, "");
    const std::vector<std::string>& namespaces = data_.schema.namespaces;
    if (!options_.id_namespace.empty() && !find_column(namespaces, options_.id_namespace)) {
      throw Error(fmt::format("`namespace` names {:?}, but the graph has {}", options_.id_namespace,
                              namespaces.empty() ? "none" : format_name_list(namespaces)));
    }
  }

  const GraphFiles& options_;
  std::vector<JoinedFile> files_;
  Dataset data_;
};

}  // namespace

Dataset join(std::vector<ParsedFile> files, const GraphFiles& options) {
  return Joiner(std::move(files), options).join_files();
}

}  // namespace hopgrad
