#pragma once

#include <span>
#include <vector>

#include "engine/csr.hpp"
#include "engine/tensor.hpp"

namespace hopgrad {

// An inverted-file index for approximate nearest-neighbour search. It partitions unit vectors into
// small clusters by spherical k-means.
class IvfIndex {
 public:
  explicit IvfIndex(const Tensor& vectors);

  Size size() const { return members_.get_row_count(); }
  std::span<const Index> members(Size cluster) const { return members_.row(cluster); }
  Size find_cluster(Index row) const { return cluster_indices_[row]; }

  // Returns the `count` clusters whose centres maximise `sign` times the cosine with that of
  // `cluster`.
  std::vector<Size> find_nearest_clusters(Size cluster, Size count, float sign) const;

 private:
  Csr members_;
  std::vector<Index> cluster_indices_;
  std::vector<float> cosines_;  // of each pair of centres
};

}  // namespace hopgrad
