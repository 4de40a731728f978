// A pair's score is a * cosine + b * log allocation + c * (both log degrees). The allocation is
// zero beyond two hops. So the best links of a node are among the nodes two hops away, or among
// those whose vectors and degrees score best, which lie in a few clusters of an IVF index.
#include "models/links/link_search.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <utility>

#include "datasets/graph/link_heuristics.hpp"
#include "engine/ops.hpp"
#include "kernels/threads.hpp"
#include "nn/algorithms/ivf_index.hpp"

namespace hopgrad {
namespace {

constexpr Size kBlockNodes = 128;

bool is_better_link(const Link& a, const Link& b) {
  return std::pair(-a.logit, a.pair.target) < std::pair(-b.logit, b.pair.target);
}

// The best so far, in a heap with the worst of them on top.
class TopKHeap {
 public:
  explicit TopKHeap(Size count) : count_(count) {}

  float get_threshold() const { return threshold_; }

  void offer_link(const Link& link) {
    if (link.logit <= threshold_) return;
    links_.push_back(link);
    std::ranges::push_heap(links_, is_better_link);
    if (std::ssize(links_) <= count_) return;
    std::ranges::pop_heap(links_, is_better_link);
    links_.pop_back();
    threshold_ = links_[0].logit;
  }

  std::vector<Link> release_links() { return std::move(links_); }

 private:
  Size count_;
  float threshold_ = -INFINITY;
  std::vector<Link> links_;
};

class LinkRanker {
 public:
  LinkRanker(const LinkScorer& scorer, const EmbeddedGraph& graph, const LinkSearch& search)
      : adjacency_(graph.adjacency),
        constraints_(search.constraints),
        weights_(scorer.get_combined_weights()),
        count_(search.count),
        degree_scores_(adjacency_.get_row_count()),
        positions_(adjacency_.get_row_count(), -1),
        allocations_(get_chunk_count(adjacency_.get_row_count(), 1024),
                     std::vector<float>(adjacency_.get_row_count())) {
    for (Index node = 0; node < adjacency_.get_row_count(); ++node) {
      degree_scores_[node] = weights_.degree * compute_log_degree(adjacency_, node);
    }
    vectors_ = graph.vectors;
    on_host_ = vectors_.convert_to({});
  }

  const std::vector<float>& get_degree_scores() const { return degree_scores_; }
  float get_cosine_weight() const { return weights_.cosine; }

  bool is_source(Index node) const {
    return !adjacency_.row(node).empty() &&
           (!constraints_.bipartition || constraints_.bipartition->sources.contains(node));
  }
  bool is_target(Index node) const {
    return !adjacency_.row(node).empty() &&
           (!constraints_.bipartition || constraints_.bipartition->targets.contains(node));
  }

  // The nodes that are scored whether or not they are two hops away.
  void choose_candidates(std::vector<Index> nodes) {
    for (const Index node : candidates_) positions_[node] = -1;
    candidates_ = std::move(nodes);
    std::erase_if(candidates_, [&](Index node) { return !is_target(node); });
    const Size width = on_host_.get_column_count();
    const Tensor rows = Tensor::empty({std::ssize(candidates_), width});
    candidate_degrees_.clear();
    for (Index position = 0; position < std::ssize(candidates_); ++position) {
      positions_[candidates_[position]] = position;
      candidate_degrees_.push_back(degree_scores_[candidates_[position]]);
      std::copy_n(get_embedding(candidates_[position]), width,
                  rows.data<float>() + position * width);
    }
    candidate_vectors_ = rows.convert_to(vectors_.type());
  }

  // Paths through a node with a degree above `max_hub_degree` are not followed.
  std::vector<std::vector<Link>> select_top_links(std::span<const Index> sources,
                                                  Size max_hub_degree) {
    std::vector<float> rows;
    for (const Index node : sources) {
      rows.insert(rows.end(), get_embedding(node),
                  get_embedding(node) + on_host_.get_column_count());
    }
    const Tensor queries =
        Tensor::from(rows, {std::ssize(sources), on_host_.get_column_count()}, vectors_.type());
    const Tensor cosines = matmul_transposed(queries, candidate_vectors_).convert_to({});
    std::vector<std::vector<Link>> links(sources.size());
    const Size chunk_count = std::ssize(allocations_);
    parallel_for(chunk_count, [&](Size chunk) {
      for (Size i = chunk; i < std::ssize(sources); i += chunk_count) {
        links[i] =
            rank_candidates(sources[i], cosines.data<float>() + i * cosines.get_column_count(),
                            max_hub_degree, allocations_[chunk]);
      }
    });
    return links;
  }

 private:
  const float* get_embedding(Index node) const {
    return on_host_.data<float>() + node * on_host_.get_column_count();
  }

  float compute_cosine(Index a, Index b) const {
    const float* x = get_embedding(a);
    const float* y = get_embedding(b);
    const Size width = on_host_.get_column_count();
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (Size i = 0; i < width; ++i) sum += x[i] * y[i];
    return sum;
  }

  // Adds up the allocation of each node that is two hops away. The node, its neighbours and its
  // excluded targets get -1.
  std::vector<Index> walk_two_hops(Index node, Size max_hub_degree,
                                   std::vector<float>& allocation) const {
    std::vector<Index> reached(adjacency_.row(node).begin(), adjacency_.row(node).end());
    reached.push_back(node);
    if (constraints_.excluded_pairs.get_row_count() > 0) {
      reached.append_range(constraints_.excluded_pairs.row(node));
    }
    for (const Index known : reached) allocation[known] = -1;
    if (constraints_.bipartition) return reached;  // two hops lead only to other sources
    for (const Index neighbour : adjacency_.row(node)) {
      const auto others = adjacency_.row(neighbour);
      if (std::ssize(others) > max_hub_degree) continue;
      for (const Index other : others) {
        if (allocation[other] == 0) reached.push_back(other);
        if (allocation[other] >= 0) allocation[other] += 1 / float(others.size());
      }
    }
    return reached;
  }

  std::vector<Link> rank_candidates(Index node, const float* cosines, Size max_hub_degree,
                                    std::vector<float>& allocation) const {
    const bool skips_hubs =
        !constraints_.bipartition && std::ranges::any_of(adjacency_.row(node), [&](Index other) {
          return std::ssize(adjacency_.row(other)) > max_hub_degree;
        });
    // The hubs' contribution is computed only for the top candidates.
    TopKHeap best(skips_hubs ? 3 * count_ + 10 : count_);
    const auto compute_score = [&](Index other, float cosine, float allocated) {
      return weights_.cosine * cosine + degree_scores_[other] +
             weights_.allocation * compute_log_allocation(allocated);
    };
    const std::vector<Index> reached = walk_two_hops(node, max_hub_degree, allocation);
    for (const Index other : reached) {
      // A cosine is at most 1, which avoids most of the scattered reads.
      if (allocation[other] < 0 || compute_score(other, std::copysign(1.001F, weights_.cosine),
                                                 allocation[other]) <= best.get_threshold()) {
        continue;
      }
      const float cosine =
          positions_[other] >= 0 ? cosines[positions_[other]] : compute_cosine(node, other);
      best.offer_link({{node, other}, compute_score(other, cosine, allocation[other])});
    }
    for (std::size_t position = 0; position < candidates_.size(); ++position) {
      const float logit = weights_.cosine * cosines[position] + candidate_degrees_[position];
      if (logit > best.get_threshold() && allocation[candidates_[position]] == 0) {
        best.offer_link({{node, candidates_[position]}, logit});
      }
    }
    for (const Index other : reached) allocation[other] = 0;

    std::vector<Link> links = best.release_links();
    for (Link& link : links) {
      if (skips_hubs) {
        link.logit =
            compute_score(link.pair.target, compute_cosine(node, link.pair.target),
                          compute_link_heuristics(adjacency_, link.pair)[kResourceAllocation]);
      }
      link.logit += degree_scores_[node] + weights_.intercept;
    }
    std::ranges::sort(links, is_better_link);
    links.resize(std::min(count_, std::ssize(links)));
    links.shrink_to_fit();
    return links;
  }

  const Csr& adjacency_;
  const LinkConstraints& constraints_;
  CombinedWeights weights_;
  Size count_;
  Tensor vectors_, on_host_, candidate_vectors_;
  std::vector<float> degree_scores_, candidate_degrees_;
  std::vector<Index> candidates_, positions_;
  std::vector<std::vector<float>> allocations_;  // one for each thread, all zero between nodes
};

// The limits of an approximate search.
struct SearchBudget {
  Size cluster_count = 8;
  Size max_hub_degree = 128;
};

class ApproximateSearch {
 public:
  ApproximateSearch(LinkRanker& ranker, const EmbeddedGraph& graph)
      : ranker_(ranker), index_(graph.vectors) {
    nodes_by_degree_score_.resize(graph.adjacency.get_row_count());
    std::iota(nodes_by_degree_score_.begin(), nodes_by_degree_score_.end(), 0);
    std::erase_if(nodes_by_degree_score_, [&](Index node) { return !ranker.is_target(node); });
    std::ranges::sort(nodes_by_degree_score_, {}, [&](Index node) {
      return std::pair(-ranker.get_degree_scores()[node], node);
    });
  }

  const IvfIndex& get_index() const { return index_; }

  // The sources are members of `cluster`.
  std::vector<std::vector<Link>> select_top_links(Size cluster, std::span<const Index> sources,
                                                  SearchBudget budget) {
    // The nodes whose degrees score best may be far from any source's vector.
    std::vector<Index> nodes(
        nodes_by_degree_score_.begin(),
        nodes_by_degree_score_.begin() +
            std::min(64 * budget.cluster_count, std::ssize(nodes_by_degree_score_)));
    for (const Size nearby_cluster :
         index_.find_nearest_clusters(cluster, budget.cluster_count, ranker_.get_cosine_weight())) {
      nodes.insert(nodes.end(), index_.members(nearby_cluster).begin(),
                   index_.members(nearby_cluster).end());
    }
    std::ranges::sort(nodes);
    nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
    ranker_.choose_candidates(std::move(nodes));
    return ranker_.select_top_links(sources, budget.max_hub_degree);
  }

  // A link that ties with the last exact link counts as found.
  double measure_recall(std::span<const Index> sample, std::span<const std::vector<Link>> exact,
                        SearchBudget budget) {
    double found = 1e-9;
    double expected = 1e-9;
    for (std::size_t i = 0; i < sample.size(); ++i) {
      const auto links =
          select_top_links(index_.find_cluster(sample[i]), sample.subspan(i, 1), budget);
      for (const Link& link : links[0]) {
        found += double(link.logit >= exact[i].back().logit - 1e-4F);
      }
      expected += double(exact[i].size());
    }
    return found / expected;
  }

  // Raises the limit that improves the recall more. Without limits, the search is exact.
  SearchBudget choose_search_budget(double target_recall, std::span<const Index> sample,
                                    std::span<const std::vector<Link>> exact) {
    SearchBudget budget;
    for (double found = measure_recall(sample, exact, budget); found < target_recall;) {
      const SearchBudget wider{2 * budget.cluster_count, budget.max_hub_degree};
      const SearchBudget deeper{budget.cluster_count, 4 * budget.max_hub_degree};
      const double wider_recall =
          budget.cluster_count < index_.size() ? measure_recall(sample, exact, wider) : -1;
      const double deeper_recall = budget.max_hub_degree < std::ssize(nodes_by_degree_score_)
                                       ? measure_recall(sample, exact, deeper)
                                       : -1;
      if (std::max(wider_recall, deeper_recall) < 0) break;
      budget = deeper_recall > wider_recall ? deeper : wider;
      found = std::max(wider_recall, deeper_recall);
    }
    return budget;
  }

 private:
  LinkRanker& ranker_;
  IvfIndex index_;
  std::vector<Index> nodes_by_degree_score_;
};

}  // namespace

double search_links(const LinkScorer& scorer, const EmbeddedGraph& graph,
                    const LinkSearch& search) {
  constexpr Size kSampleSize = 256;
  constexpr Size kMaxApproximateCount = 1000;  // links for each node; all are buffered
  const Size node_count = graph.adjacency.get_row_count();
  LinkRanker ranker(scorer, graph, search);
  std::vector<Index> all_nodes(node_count);
  std::iota(all_nodes.begin(), all_nodes.end(), 0);
  const auto select_sources = [&](std::span<const Index> nodes) {
    return std::vector(std::from_range, nodes | std::views::filter([&](Index node) {
                                          return ranker.is_source(node);
                                        }));
  };
  std::vector<Index> all_sources = select_sources(all_nodes);
  const Size source_count = std::ssize(all_sources);
  if (source_count == 0) return 1;
  ranker.choose_candidates(std::move(all_nodes));
  const auto visit_exact_links = [&](std::span<const Index> sources, const auto& visit) {
    for (Size first = 0; first < std::ssize(sources); first += kBlockNodes) {
      const auto block = sources.subspan(first, std::min(kBlockNodes, std::ssize(sources) - first));
      for (std::vector<Link>& links : ranker.select_top_links(block, node_count)) visit(links);
      if (search.progress && std::ssize(sources) == source_count) {
        search.progress(double(first) / double(source_count));
      }
    }
  };
  if (node_count <= search.approximation.max_exact_nodes || source_count <= 2 * kSampleSize ||
      search.count > kMaxApproximateCount) {
    visit_exact_links(all_sources, search.on_links);
    return 1;
  }

  Random(0, Stream::checks).shuffle(all_sources);
  const std::span<const Index> sample(all_sources.data(), 2 * kSampleSize);
  std::vector<std::vector<Link>> exact;
  visit_exact_links(sample, [&](const std::vector<Link>& links) { exact.push_back(links); });
  ApproximateSearch approximate_search(ranker, graph);
  const SearchBudget budget = approximate_search.choose_search_budget(
      search.approximation.target_recall, sample.first(kSampleSize), exact);
  const double recall = approximate_search.measure_recall(
      sample.last(kSampleSize), std::span(exact).last(kSampleSize), budget);

  std::vector<std::vector<Link>> by_node(node_count);
  for (Size cluster = 0; cluster < approximate_search.get_index().size(); ++cluster) {
    if (search.progress) {
      search.progress(double(cluster) / double(approximate_search.get_index().size()));
    }
    const std::vector<Index> members =
        select_sources(approximate_search.get_index().members(cluster));
    if (members.empty()) continue;
    auto links = approximate_search.select_top_links(cluster, members, budget);
    for (std::size_t i = 0; i < members.size(); ++i) by_node[members[i]] = std::move(links[i]);
  }
  for (const std::vector<Link>& links : by_node) search.on_links(links);
  return recall;
}

}  // namespace hopgrad
