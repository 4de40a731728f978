#pragma once

#include <cmath>
#include <cstdint>

#include "engine/random.hpp"
#include "nn/algorithms/pca.hpp"

namespace hopgrad {

// Creates a model's initial weights, and so determines its dtype and device.
class Initialiser {
 public:
  // Throws once the weights exceed `max_parameter_count` elements in total.
  explicit Initialiser(std::uint64_t seed, TensorType type = {},
                       Size max_parameter_count = INT64_MAX)
      : random_(seed, Stream::weights), type_(type), remaining_count_(max_parameter_count) {}

  TensorType type() const { return type_; }

  Tensor zeros(Shape shape) { return Tensor::zeros(count_elements(shape), type_); }

  // A batch of identity matrices, which do not count towards `max_parameter_count`.
  Tensor identities(Shape shape) const {
    std::vector<float> values(shape.size());
    for (Size row = 0; row < shape.get_row_count(); ++row) {
      values[row * shape.get_column_count() + row % shape.get_column_count()] = 1;
    }
    return Tensor::from(values, shape, type_);
  }

  // Uniform within sqrt(6 / (fan in + fan out)), the fans being the last two dimensions.
  Tensor glorot(Shape shape) {
    if (shape.rank() < 2) throw Error("glorot: expected a matrix, got shape " + shape.to_string());
    const double bound = std::sqrt(6 / double(shape[shape.rank() - 2] + shape.get_column_count()));
    return draw_uniform(shape, bound);
  }

  // Uniform, with a mean of zero and the given standard deviation.
  Tensor uniform(Shape shape, double deviation) {
    return draw_uniform(shape, std::sqrt(3.0) * deviation);
  }

  // A matrix with orthonormal columns. Requires columns <= rows.
  Tensor orthogonal(Size rows, Size columns) {
    return Pca(uniform({2 * rows, rows}, 1)).get_basis(columns, 0);
  }

 private:
  Shape count_elements(Shape shape) {
    remaining_count_ -= shape.size();
    if (remaining_count_ < 0) throw Error("the model has more parameters than the stored weights");
    return shape;
  }
  Tensor draw_uniform(Shape shape, double bound) {
    return random_.uniform(count_elements(shape), -bound, bound, type_);
  }

  Random random_;
  TensorType type_;
  Size remaining_count_;
};

}  // namespace hopgrad
