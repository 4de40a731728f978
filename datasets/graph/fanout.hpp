// Bounded samples of a node's neighbours.
#pragma once

#include <algorithm>

#include "engine/csr.hpp"
#include "kernels/random.hpp"

namespace hopgrad {

struct Fanout {
  Size max_count = 0;  // 0 takes all neighbours
  kernels::Word key = 0;

  // For the nodes that many steps away from a target.
  Fanout get_at_depth(Size depth) const {
    return {std::max<Size>(max_count >> std::min<Size>(depth, 32), 2), key};
  }
};

// Evenly spaced from a random start, so that every neighbour is as likely and none comes twice.
class NeighbourSample {
 public:
  NeighbourSample(const Csr& adjacency, Index node, Fanout fanout)
      : first_(adjacency.offsets[node]),
        degree_(std::ssize(adjacency.row(node))),
        size_(fanout.max_count > 0 ? std::min(degree_, fanout.max_count) : degree_),
        start_(Size(std::uint64_t(kernels::hash_index(fanout.key, 2, node)) * degree_ >> 32U)) {}

  Size size() const { return size_; }
  double get_stride() const { return double(degree_) / double(size_); }

  // Of the adjacency matrix.
  Size get_entry(Size i) const {
    return first_ + (size_ == degree_ ? i : (i * degree_ + start_) / size_);
  }

 private:
  Size first_, degree_, size_, start_;
};

}  // namespace hopgrad
