#include "nn/algorithms/ivf_index.hpp"

#include <algorithm>
#include <numeric>

#include "engine/ops.hpp"
#include "kernels/threads.hpp"

namespace hopgrad {
namespace {

constexpr Size kTargetClusterSize = 256;
constexpr Size kMaxClusterSize = 512;
constexpr Size kMaxCentres = 4096;
constexpr int kIterations = 4;

// Assigns each row of `vectors` to its nearest centre. Clusters above kMaxClusterSize are split,
// since identical vectors would otherwise form one large cluster.
Csr assign_clusters(const Tensor& vectors, const Tensor& centres) {
  constexpr Size kBlock = 2048;
  std::vector<std::vector<Index>> by_centre(centres.get_row_count());
  std::vector<Size> nearest(kBlock);
  for (Size first = 0; first < vectors.get_row_count(); first += kBlock) {
    const Size count = std::min(kBlock, vectors.get_row_count() - first);
    const Tensor cosines =
        matmul_transposed(slice_rows(vectors, first, count).value(), centres).convert_to({});
    const Size partitions = get_chunk_count(count, 64);
    parallel_for(partitions, [&](Size partition) {
      for (Size i = count * partition / partitions; i < count * (partition + 1) / partitions; ++i) {
        const float* row = cosines.data<float>() + i * centres.get_row_count();
        nearest[i] = std::max_element(row, row + centres.get_row_count()) - row;
      }
    });
    for (Size i = 0; i < count; ++i) by_centre[nearest[i]].push_back(Index(first + i));
  }
  Csr clusters{.columns = vectors.get_row_count()};
  for (const std::vector<Index>& rows : by_centre) {
    const Size parts = kernels::ceil_div(std::ssize(rows), kMaxClusterSize);
    for (Size part = 0; part < parts; ++part) {
      clusters.indices.insert(clusters.indices.end(),
                              rows.begin() + std::ssize(rows) * part / parts,
                              rows.begin() + std::ssize(rows) * (part + 1) / parts);
      clusters.end_row();
    }
  }
  return clusters;
}

Tensor compute_centroids(const Csr& clusters, const Tensor& vectors) {
  return unit_rows(matmul(SparseMatrix::from(clusters, vectors.type()), vectors)).value();
}

}  // namespace

IvfIndex::IvfIndex(const Tensor& vectors) : cluster_indices_(vectors.get_row_count()) {
  const Size count =
      std::min(kernels::ceil_div(vectors.get_row_count(), kTargetClusterSize), kMaxCentres);
  std::vector<Index> rows(vectors.get_row_count());
  std::iota(rows.begin(), rows.end(), 0);
  Random(0, Stream::data).shuffle(rows);
  rows.resize(std::min(vectors.get_row_count(), 48 * count));
  const Tensor sample = gather_rows(vectors, rows).value();
  Tensor centres = slice_rows(sample, 0, count).value();
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    centres = compute_centroids(assign_clusters(sample, centres), sample);
  }
  members_ = assign_clusters(vectors, centres);
  centres = compute_centroids(members_, vectors);
  cosines_ = matmul_transposed(centres, centres).to_vector<float>();
  for (Index cluster = 0; cluster < size(); ++cluster) {
    for (const Index row : members(cluster)) cluster_indices_[row] = cluster;
  }
}

std::vector<Size> IvfIndex::find_nearest_clusters(Size cluster, Size count, float sign) const {
  std::vector<Size> clusters(size());
  std::iota(clusters.begin(), clusters.end(), 0);
  count = std::min(count, size());
  std::ranges::partial_sort(clusters, clusters.begin() + count, {}, [&](Size other) {
    return std::pair(-sign * cosines_[cluster * size() + other], other);
  });
  clusters.resize(count);
  return clusters;
}

}  // namespace hopgrad
