#include "datasets/ingest/node_index.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

#include "datasets/io/files.hpp"
#include "datasets/io/large_vector.hpp"
#include "datasets/text/numbers.hpp"
#include "kernels/threads.hpp"

namespace hopgrad {
namespace {

std::string_view get_id_namespace(std::string_view id) {
  return id.substr(0, id.size() - strip_namespace(id).size());
}

// "; \"7.0\" and the edge list's \"7\" differ only in spelling", if there is such a pair among the
// ids that did not match.
std::string make_spelling_hint(const StringIndex& all, Size linked_count,
                               const std::vector<Index>& listed) {
  constexpr Size kMaxTriedCount = 1000;
  const auto get_spelling = [&](Index node) {
    return canonicalise_value(strip_namespace(all[node])).append(get_id_namespace(all[node]));
  };
  StringIndex spellings;
  std::vector<Index> owners;
  std::vector<bool> is_listed(linked_count);
  for (const Index node : listed) {
    if (node < linked_count) {
      is_listed[node] = true;
    } else if (spellings.size() < kMaxTriedCount &&
               spellings.add(get_spelling(node)) == std::ssize(owners)) {
      owners.push_back(node);
    }
  }
  for (Index node = 0; node < linked_count && !owners.empty(); ++node) {
    if (is_listed[node]) continue;
    if (const std::optional<Index> match = spellings.find(get_spelling(node))) {
      return fmt::format("; {:?} and the edge list's {:?} differ only in spelling",
                         strip_namespace(all[owners[*match]]), strip_namespace(all[node]));
    }
  }
  return "";
}

// The first `linked_count` ids are the edge list's, and the first `known_count` those of all
// earlier files.
void compare_ids(ParsedFile& file, const std::vector<Index>& listed, const StringIndex& all,
                 Size linked_count, Size known_count) {
  if (listed.empty()) throw ReadError(file.file.path, "it lists no nodes");
  const auto count_below = [&](Size end) {
    return std::ranges::count_if(listed, [&](Index node) { return node < end; });
  };
  // A file about users leaves out no items.
  const std::string_view prefix = get_id_namespace(all[listed[0]]);
  const bool has_one_namespace = !prefix.empty() && std::ranges::all_of(listed, [&](Index node) {
    return all[node].starts_with(prefix);
  });
  Size expected_count = linked_count;
  for (Index node = 0; node < linked_count && has_one_namespace; ++node) {
    expected_count -= Size(!all[node].starts_with(prefix));
  }
  const Size shared_count = count_below(linked_count);
  if (shared_count == std::ssize(listed) && (shared_count == expected_count || file.split)) return;
  const std::string hint = make_spelling_hint(all, linked_count, listed);
  // A bare list may name only the isolated nodes.
  const bool is_bare = file.columns.empty() && !file.matrix && !file.labels && !file.split;
  if (count_below(linked_count > 0 ? linked_count : known_count) == 0 && known_count > 0 &&
      !(is_bare && hint.empty())) {
    throw ReadError(
        file.file.path,
        fmt::format("none of its ids, such as {:?}, is among the graph's, such as {:?}{}",
                    strip_namespace(all[listed[0]]), strip_namespace(all[0]),
                    hint.empty() ? "; name the column of ids with `id`" : hint));
  }
  // Isolated nodes are normal, and so are labels for only some nodes.
  const bool is_suspect =
      !hint.empty() || (shared_count < expected_count && !is_bare && !file.labels && !file.split);
  file.diagnostics.entries.push_back(
      {is_suspect ? Severity::warning : Severity::information,
       fmt::format("it lists {} nodes that have no edge, and leaves out {} that have{}",
                   std::ssize(listed) - shared_count, expected_count - shared_count, hint)});
}

// Reorders `ranks` stably by namespace, and returns the end of each namespace.
std::vector<Index> group_by_namespace(const StringIndex& all,
                                      const std::vector<std::string>& namespaces,
                                      std::vector<Index>& ranks) {
  const StringIndex indices(namespaces);
  std::vector<std::vector<Index>> groups(namespaces.size());
  std::vector<Index> sorted(ranks.size());
  for (Index id = 0; id < all.size(); ++id) sorted[ranks[id]] = id;
  for (const Index id : sorted) {
    groups[indices.find(all[id].substr(0, all[id].find('\0'))).value_or(0)].push_back(id);
  }
  std::vector<Index> ends;
  for (Index rank = 0; const std::vector<Index>& group : groups) {
    for (const Index id : group) ranks[id] = rank++;
    ends.push_back(rank);
  }
  return ends;
}

}  // namespace

void index_nodes(Dataset& data, std::vector<JoinedFile>& files) {
  StringIndex all = std::exchange(files[0].contents.ids, {});
  const Size linked_count = all.size();
  files[0].nodes.resize(linked_count);
  std::iota(files[0].nodes.begin(), files[0].nodes.end(), 0);
  for (auto& [contents, nodes] : std::span(files).subspan(1)) {
    const Size known_count = all.size();
    if (known_count == 0) {
      all = std::exchange(contents.ids, {});
      nodes.assign_range(std::views::iota(Index{0}, Index(all.size())));
    } else {
      nodes = all.add_all(std::exchange(contents.ids, {}));
    }
    compare_ids(contents, nodes, all, linked_count, known_count);
  }
  if (all.size() == 0) throw ReadError(files[0].contents.file.path, "it has no edges");
  std::vector<Index> ranks = all.compute_sort_ranks();
  data.schema.namespaces = files[0].contents.namespaces;
  if (!data.schema.namespaces.empty()) {
    data.namespace_ends = group_by_namespace(all, data.schema.namespaces, ranks);
  }
  resize_large_vector(data.ids, all.size());
  parallel_ranges(all.size(), 1 << 14, [&](Size begin, Size end) {
    for (auto id = Index(begin); id < end; ++id) data.ids[ranks[id]] = strip_namespace(all[id]);
  });
  for (JoinedFile& file : files) {
    for (Index& node : file.nodes) node = ranks[node];
  }
}

}  // namespace hopgrad
