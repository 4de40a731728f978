#pragma once

#include <vector>

#include "engine/variable.hpp"

namespace hopgrad {

// Parameters that share their settings.
struct ParameterGroup {
  std::vector<Variable> parameters;
  double learning_rate;
  double weight_decay = 0;  // L2: this multiple of a weight is added to its gradient
};

class Optimiser {
 public:
  virtual ~Optimiser() = default;

  // Updates every parameter that has a gradient, and clears that gradient.
  void step();

  // The tensors that persist between steps, for a checkpoint.
  std::vector<Tensor> state() const;

 protected:
  struct Entry {
    Variable parameter;
    double learning_rate, weight_decay;
    std::vector<Tensor> state;
  };

  explicit Optimiser(const std::vector<ParameterGroup>& groups);
  std::vector<Entry>& get_entries() { return entries_; }

 private:
  virtual void update(const Entry& entry, const Tensor& gradient) = 0;

  std::vector<Entry> entries_;
};

class Sgd final : public Optimiser {
 public:
  explicit Sgd(const std::vector<ParameterGroup>& groups, double momentum = 0);

 private:
  void update(const Entry& entry, const Tensor& gradient) override;

  double momentum_;
};

class Adam final : public Optimiser {
 public:
  explicit Adam(const std::vector<ParameterGroup>& groups, double beta1 = 0.9, double beta2 = 0.999,
                double epsilon = 1e-8);

 private:
  void update(const Entry& entry, const Tensor& gradient) override;

  double beta1_, beta2_, epsilon_;
};

}  // namespace hopgrad
