#include <cmath>
#include <set>

#include "engine/random.hpp"
#include "tools/gpu_check/parts.hpp"

namespace hopgrad::gpu_check {

Csr generate_skewed_hop_lists(Size nodes, Size max_hop_list_size) {
  Random random(0, Stream::data);
  const auto draw_skewed = [&](Size bound) {
    return Index(double(bound) * std::pow(random.uniform(), 4));
  };
  Csr hop_lists{.columns = nodes};
  for (Size node = 0; node < nodes; ++node) {
    const Size size = draw_skewed(max_hop_list_size);
    std::set<Index> listed;
    for (Size hop_list = 0; hop_list < kHops; ++hop_list) {
      for (Size i = 0; i <= size >> (kHops - 1 - hop_list); ++i) {
        if (const Index other = draw_skewed(nodes); listed.insert(other).second) {
          hop_lists.indices.push_back(other);
        }
      }
      hop_lists.end_row();
    }
  }
  return hop_lists;
}

}  // namespace hopgrad::gpu_check
