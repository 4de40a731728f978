#include "datasets/ingest/endpoints.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>

#include "datasets/ingest/endpoint_names.hpp"
#include "datasets/text/names.hpp"
#include "datasets/text/numbers.hpp"
#include "datasets/text/text.hpp"
#include "datasets/text/times.hpp"
#include "kernels/error.hpp"

namespace hopgrad {
namespace {

using ColumnPair = std::array<Size, 2>;

bool has_id_values(const Column& column) {
  if (column.type == ValueType::time) return false;
  if (column.type == ValueType::number) {
    return column.is_verbatim ||
           std::ranges::none_of(column.numbers, [](double x) { return x - std::floor(x) > 0; });
  }
  if (column.dictionary.size() == 0) return true;
  const std::string_view first = column.dictionary[0];
  const std::optional<double> number = parse_number(first);
  return !(number && *number != std::floor(*number)) && !is_time_text(first);
}

bool is_flag(const Column& column) {
  constexpr Size kMinRowCount = 20;
  return std::ssize(column.numbers) > kMinRowCount &&
         std::ranges::all_of(column.numbers, [](double x) { return x == 0 || x == 1; });
}

bool is_named_like_an_attribute(const std::string& name) {
  return is_named_like_a_time(name) ||
         is_one_of(ColumnName(name).plain,
                   "weight amount value count rating score price quantity step year month day hour "
                   "type label relation predicate distance duration");
}

bool counts_rows(const Column& column) {
  for (Size row = 1; row < column.get_row_count() && column.is_verbatim; ++row) {
    if (column.get_number(row) != column.get_number(0) + double(row)) return false;
  }
  return column.is_verbatim && column.get_row_count() > 3 && column.get_number(0) <= 1;
}

// The sorted hashes of a column's distinct values. Of a long column, only a fixed fraction of all
// possible values is kept, which leaves the overlap of two columns unbiased.
std::vector<std::uint64_t> sample_distinct_values(const Column& column) {
  const std::uint64_t max_hash = UINT64_MAX / (1 + column.get_row_count() / 100'000);
  std::vector<std::uint64_t> hashes;
  const auto add = [&](std::uint64_t key) {
    key = (key ^ key >> 32U) * 0x9E3779B97F4A7C15U;
    key = (key ^ key >> 32U) * 0x9E3779B97F4A7C15U;
    if (key <= max_hash) hashes.push_back(key);
  };
  for (Index code = 0; code < column.dictionary.size(); ++code) {
    const std::string_view text = column.dictionary[code];
    const std::optional<double> number =
        text.size() < 15 && text[0] > '0' && text[0] <= '9' ? parse_number(text) : std::nullopt;
    add(number ? std::bit_cast<std::uint64_t>(*number + 1) : std::hash<std::string_view>()(text));
  }
  for (Size row = 0; row < column.get_row_count() && column.type == ValueType::number; ++row) {
    add(std::bit_cast<std::uint64_t>(column.get_number(row) + 1));  // 0 would hash to 0
  }
  std::ranges::sort(hashes);
  hashes.erase(std::unique(hashes.begin(), hashes.end()), hashes.end());
  return hashes;
}

class EndpointSearch {
 public:
  EndpointSearch(const Table& table, const GraphFiles& options)
      : table_(table), options_(options), names_(get_names(table.columns)) {
    constexpr Size kMaxColumnCount = 256;
    for (const auto& [name, side] :
         {std::pair(&options.source, 0), std::pair(&options.target, 1)}) {
      if (!name->empty()) given_[side] = require_column(names_, *name);
    }
    for (Size i = 0; i < std::min(std::ssize(names_), kMaxColumnCount); ++i) {
      parsed_.emplace_back(table.has_header ? names_[i] : "#");
    }
    for (Size i = Size(table.has_index_column); i < std::ssize(parsed_); ++i) {
      if (!has_other_role(names_[i])) open_.push_back(i);
    }
  }

  ColumnPair find_pair(const NodeIdLoader& load_node_ids) {
    if (given_[0] && given_[0] == given_[1]) {
      throw Error("`source` and `target` name the same column");
    }
    if (given_[0] && given_[1]) return {*given_[0], *given_[1]};
    if (const std::optional<ColumnPair> pair = find_model_pair()) return *pair;
    if (open_.size() < 2) {
      throw Error(fmt::format("expected two columns of ids, found {}", open_.size()));
    }
    if (open_.size() == 2) return orient_pair({open_[0], open_[1]});
    if (const std::optional<ColumnPair> pair = find_named_pair()) return orient_pair(*pair);
    std::erase_if(open_, [&](Size i) {
      return !is_given(i) && (!has_id_values(table_.columns[i]) || is_flag(table_.columns[i]) ||
                              is_named_like_an_attribute(names_[i]));
    });
    if (open_.size() < 2) throw_ambiguous("fewer than two of its columns look like ids");
    if (open_.size() == 2) return orient_pair({open_[0], open_[1]});
    if (const std::optional<ColumnPair> pair = find_pair_by_shared_ids()) return orient_pair(*pair);
    if (load_node_ids) keep_columns_of_node_ids(load_node_ids());
    if (open_.size() == 2) return orient_pair({open_[0], open_[1]});
    throw_ambiguous("several of its columns could hold the endpoints");
  }

 private:
  [[noreturn]] void throw_ambiguous(std::string_view reason) const {
    throw Error(fmt::format("{}: it has {}; name the endpoints with `source` and `target`", reason,
                            format_name_list(names_, 20)));
  }

  bool is_given(Size column) const { return given_[0] == column || given_[1] == column; }

  bool has_other_role(const std::string& name) const {
    return options_.ignores_column(name) ||
           find_column({&name, 1}, {options_.weight, options_.time, options_.edge_type});
  }

  bool contains_given_column(ColumnPair pair) const {
    return (!given_[0] && !given_[1]) || is_given(pair[0]) || is_given(pair[1]);
  }

  ColumnPair orient_pair(ColumnPair pair) const {
    const bool is_reversed = given_[0] || given_[1]
                                 ? given_[0] == pair[1] || given_[1] == pair[0]
                                 : are_reversed(parsed_[pair[0]], parsed_[pair[1]]);
    return is_reversed ? ColumnPair{pair[1], pair[0]} : pair;
  }

  std::optional<ColumnPair> find_model_pair() const {
    if (!options_.like && !options_.uses_first_reader()) return {};
    std::array<std::optional<Size>, 2> pair = given_;
    if (!pair[0] && options_.like) pair[0] = find_column(names_, {options_.like->source});
    if (!pair[1] && options_.like) pair[1] = find_column(names_, {options_.like->target});
    if (options_.uses_first_reader()) {  // its usual names, and else the first free columns
      const std::array<std::string_view, 2> words = {
          "source from src sender", "target to dst destination dest receiver recipient"};
      const std::array<std::array<std::string_view, 3>, 2> last_names = {
          {{"node1", "id1", "startid"}, {"node2", "id2", "endid"}}};
      for (const int side : {0, 1}) {
        for (const char* suffix : {"", "id", "node", "nodeid", "account", "user", "name"}) {
          for (const std::string_view word : split_list(words[side], " ")) {
            if (!pair[side]) pair[side] = find_column(names_, std::string(word) + suffix);
          }
          if (!pair[side]) {
            pair[side] = find_column(names_, {last_names[side][0], last_names[side][1]});
          }
        }
        if (!pair[side]) pair[side] = find_column(names_, last_names[side][2]);
      }
      const auto first = Size(table_.has_index_column);
      if (!pair[0]) pair[0] = first + Size(pair[1] == first);
      if (!pair[1]) pair[1] = first + Size(pair[0] == first);
    }
    return pair[0] && pair[1] && pair[0] != pair[1] ? std::optional(ColumnPair{*pair[0], *pair[1]})
                                                    : std::nullopt;
  }

  std::optional<ColumnPair> find_named_pair() const {
    std::map<int, std::vector<ColumnPair>> by_rank;
    for (const Size first : open_) {
      for (const Size second : open_) {
        if (first >= second || !contains_given_column({first, second})) continue;
        const std::optional<int> rank = rank_endpoint_names(parsed_[first], parsed_[second]);
        if (rank == 0 || (rank && has_id_values(table_.columns[first]) &&
                          has_id_values(table_.columns[second]))) {
          by_rank[*rank].push_back({first, second});
        }
      }
    }
    if (by_rank.empty()) return {};
    const std::vector<ColumnPair>& best = by_rank.begin()->second;
    if (best.size() == 1) return best[0];
    // Of "from_user, from_item, to_user", the columns that name one kind of node.
    const auto is_matched = [&](ColumnPair pair) {
      return parsed_[pair[0]].stem == parsed_[pair[1]].stem;
    };
    if (std::ranges::count_if(best, is_matched) == 1) {
      return *std::ranges::find_if(best, is_matched);
    }
    throw_ambiguous("several of its columns are named like endpoints");
  }

  // The first two candidates, unless the values suggest another pair. Nothing if they leave a
  // doubt.
  std::optional<ColumnPair> find_pair_by_shared_ids() {
    constexpr std::size_t kMaxCandidateCount = 12;
    constexpr std::size_t kFewValues = 20;
    open_.resize(std::min(open_.size(), kMaxCandidateCount));
    std::map<Size, std::vector<std::uint64_t>> values;
    for (const Size i : open_) values[i] = sample_distinct_values(table_.columns[i]);
    const auto compute_overlap = [&](ColumnPair pair) {  // the Jaccard index
      std::vector<std::uint64_t> shared;
      std::ranges::set_intersection(values[pair[0]], values[pair[1]], std::back_inserter(shared));
      return double(shared.size()) /
             double(std::max<std::size_t>(
                 1, values[pair[0]].size() + values[pair[1]].size() - shared.size()));
    };
    const auto is_text = [&](Size i) { return table_.columns[i].type == ValueType::string; };
    std::vector<ColumnPair> pairs;
    for (const Size first : open_) {
      for (const Size second : open_) {
        if (first < second && contains_given_column({first, second})) {
          pairs.push_back({first, second});
        }
      }
    }
    const ColumnPair leading = pairs[0];
    const auto count_values = [&](ColumnPair pair) {
      return std::min(values[pair[0]].size(), values[pair[1]].size());
    };
    // Two flags, or two currencies, also share their values.
    const auto compute_evidence = [&](ColumnPair pair) {
      return count_values(pair) < std::min(count_values(leading), kFewValues)
                 ? 0
                 : compute_overlap(pair);
    };
    const ColumnPair best = std::ranges::max(pairs, {}, compute_evidence);
    const double best_overlap = compute_evidence(best);
    const double leading_overlap = compute_overlap(leading);
    if (best != leading && best_overlap > leading_overlap) {
      const bool starts_with_key = counts_rows(table_.columns[leading[0]]);
      // Integers also overlap by coincidence.
      const bool is_certain = is_text(best[0]) && is_text(best[1])
                                  ? leading_overlap == 0
                                  : best_overlap > 0.5 && best_overlap > 4 * leading_overlap &&
                                        count_values(best) >= kFewValues;
      if (is_certain) return best;
      if (starts_with_key ||
          (best_overlap > 0.2 && best_overlap > 2 * leading_overlap && count_values(best) > 2)) {
        return {};
      }
    }
    if (is_text(leading[0]) && is_text(leading[1]) && leading_overlap > 0) return leading;
    // A row number, or a category beside a finer column of strings, is no endpoint.
    const Size row_count = table_.get_row_count();
    const auto is_doubtful = [&](Size i) {
      const Column& column = table_.columns[i];
      const auto is_finer = [&](Size other) {
        return other > leading[1] && is_text(other) &&
               table_.columns[other].dictionary.size() > column.dictionary.size();
      };
      const bool is_row_key =
          counts_rows(column) || (parsed_[i].is_id && column.dictionary.size() == row_count);
      return (is_row_key && leading_overlap == 0 && row_count > 3) ||
             (is_text(i) && column.dictionary.size() < std::min<Size>(kFewValues, row_count / 2) &&
              std::ranges::any_of(open_, is_finer));
    };
    return std::ranges::any_of(leading, is_doubtful) ? std::nullopt : std::optional(leading);
  }

  void keep_columns_of_node_ids(const StringIndex& node_ids) {
    constexpr Size kSampleSize = 1000;
    std::erase_if(open_, [&](Size i) {
      const Size row_count = table_.get_row_count();
      Size balance = 0;
      for (Size row = 0; row < row_count; row += 1 + row_count / kSampleSize) {
        balance += node_ids.find(table_.columns[i].format_value(row)) ? 1 : -9;
      }
      return balance <= 0;
    });
  }

  const Table& table_;
  const GraphFiles& options_;
  std::vector<std::string> names_;
  std::vector<EndpointName> parsed_;
  std::array<std::optional<Size>, 2> given_;
  std::vector<Size> open_;  // the columns that may still be endpoints
};

}  // namespace

std::array<Size, 2> find_endpoint_columns(const Table& table, const GraphFiles& options,
                                          const NodeIdLoader& load_node_ids) {
  return EndpointSearch(table, options).find_pair(load_node_ids);
}

}  // namespace hopgrad
