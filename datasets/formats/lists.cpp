#include "datasets/formats/lists.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <cmath>

#include "datasets/text/records.hpp"
#include "kernels/error.hpp"

namespace hopgrad {
namespace {

template <class Visit>
void for_each_list(const RecordText& source, const Visit& visit) {
  std::vector<std::string_view> ids;
  for_each_block(source, [&](const Records& records) {
    for (Size record = 0; record < records.size(); ++record) {
      ids.clear();
      for (Size i = 0; i < records.width(record); ++i) ids.push_back(records.get_field(record, i));
      std::erase(ids, "");
      visit(ids, records.line(record));
    }
    return true;
  });
}

// Lists of one length are vectors, unless each could be a set of feature indices.
bool are_vectors(const Csr& lists) {
  bool are_all_sets = true;
  for (Size row = 0; row < lists.get_row_count(); ++row) {
    if (lists.row(row).size() != lists.row(0).size()) return false;
    std::vector<float> values(lists.get_row_values(row).begin(), lists.get_row_values(row).end());
    std::ranges::sort(values);
    are_all_sets =
        are_all_sets && std::ranges::adjacent_find(values) == values.end() &&
        std::ranges::all_of(values, [](float x) { return x >= 0 && x == std::floor(x); });
  }
  return !are_all_sets;
}

}  // namespace

ParsedFile read_adjacency_list(std::string_view text, const GraphFiles& options) {
  // NetworkX starts with the command that wrote the file, right after a "#".
  const bool has_banner = text.starts_with('#') && text.find("\n# GMT ") == text.find('\n');
  ParsedFile contents;
  for_each_list({text, options.layout.delimiter.value_or(" ")[0], 1,
                 has_banner ? text.substr(0, text.find('\n')) : ""},
                [&](const auto& ids, Size /*line*/) {
                  const std::vector<Index> nodes = contents.ids.add_all(ids);
                  for (const Index node : std::span(nodes).subspan(1)) {
                    contents.edges.push_back({nodes[0], node});
                  }
                });
  return contents;
}

ParsedFile read_class_lists(std::string_view text) {
  ParsedFile contents;
  LabelList& labels = contents.labels.emplace();
  for_each_list({text, ' '}, [&](const auto& ids, Size line) {
    const std::string name = std::to_string(line - 1);
    for (const Index node : contents.ids.add_all(ids)) labels.add(node, name);
  });
  return contents;
}

ParsedFile read_feature_lists(std::string_view text) {
  ParsedFile contents;
  Csr lists;  // an entry's column is its position in its list
  try {
    simdjson::dom::parser parser;
    for (const auto [id, list] : simdjson::dom::object(parser.parse(text.data(), text.size()))) {
      if (id.empty() || contents.ids.add(id) != lists.get_row_count()) {
        throw Error(fmt::format("the id {:?} is blank or has two lists", id));
      }
      for (const double value : simdjson::dom::array(list)) {
        lists.indices.push_back(Index(lists.get_nonzero_count() - lists.offsets.back()));
        lists.values.push_back(RobustScaler()(value));
      }
      lists.end_row();
    }
  } catch (const simdjson::simdjson_error& error) {
    throw Error(
        fmt::format(R"(it is not a JSON object like {{"id": [3, 17], ...}}: {})", error.what()));
  }
  if (are_vectors(lists)) {
    contents.matrix = from_dense(lists.values, lists.get_row_count(), std::ssize(lists.row(0)));
    return contents;
  }
  Csr& features = contents.matrix.emplace();
  contents.matrix_kind = MatrixKind::word_lists;
  for (Index row = 0; row < lists.get_row_count(); ++row) {
    for (const float value : lists.get_row_values(row)) {
      if (value < 0 || value >= kMaxFeatures || value != std::floor(value)) {
        throw Error(fmt::format("the list of {:?} has {}, expected a feature index in [0, {})",
                                contents.ids[row], value, kMaxFeatures));
      }
      features.indices.push_back(Index(value));
      features.columns = std::max(features.columns, Size(value) + 1);
    }
    const auto first = features.indices.begin() + features.offsets.back();
    std::sort(first, features.indices.end());
    features.indices.erase(std::unique(first, features.indices.end()), features.indices.end());
    features.end_row();
  }
  return contents;
}

}  // namespace hopgrad
