// Reverse-mode differentiation.
//
//   Tape tape;                          // ops on this thread are recorded while it lives
//   Variable loss = sum(multiply(w, w));
//   tape.backward(loss);                // w.gradient() is now 2w
//
// Without a tape, ops only compute.
#pragma once

#include <deque>
#include <functional>
#include <initializer_list>
#include <memory>
#include <memory_resource>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/buffer_pool.hpp"
#include "engine/variable.hpp"

namespace hopgrad {

// The output of an op's backward step. Inputs are indexed in the order passed to Tape::record.
class InputGradients {
 public:
  bool needs_gradient(std::size_t input) const { return slots_[input] != nullptr; }

  // Accumulates `gradient` into input `input`, if that input requires a gradient.
  void add(std::size_t input, Tensor gradient) const;

 private:
  friend class Tape;
  InputGradients(std::string_view op, std::span<const std::shared_ptr<GradientSlot>> slots)
      : op_(op), slots_(slots) {}

  std::string_view op_;
  std::span<const std::shared_ptr<GradientSlot>> slots_;
};

// An op has just run, forward or backward.
struct OpEvent {
  std::string_view op;
  bool backward;
  const Tensor& tensor;  // the op's result or, if `backward`, the result's gradient

  // These three are empty for an op recorded before the first observer was added. If `backward`,
  // the gradients of `inputs` already include this op's contribution.
  std::string_view scope;
  std::span<const Variable> inputs;
  const Variable& result;
};

struct BackwardStep {
  std::string_view op;
  Tensor gradient;  // of the op's result
};

// A flat list of records. Backward is one reverse loop, so nothing recurses, and closures hold
// only tensors, so no cycle can leak.
class Tape {
 public:
  Tape();
  ~Tape();
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;

  // Accumulates the gradient of the one-element `loss` into every parameter that `loss` depends on.
  // Frees the tensors that ops saved, and can therefore run only once.
  void backward(const Variable& loss);

  // backward(), one op at a time: after start_backward(), call step() until it returns nullopt.
  void start_backward(const Variable& loss);
  std::optional<BackwardStep> step();

  // The hook for inspection and profiling. Observers are called in the order of registration, and
  // the ops that they run are not recorded.
  void observe(std::function<void(const OpEvent&)> observer) {
    observers_.push_back(std::move(observer));
  }

  // From now on, fused ops run as their unfused reference implementations.
  void unfuse() { is_unfused_ = true; }
  static bool is_unfused() { return get_current() && get_current()->is_unfused_; }

  // Whether an op on `inputs` will be recorded, and must therefore save tensors for its gradient.
  static bool should_record(std::span<const Variable> inputs);
  static bool should_record(std::initializer_list<Variable> inputs) {
    return should_record(std::span(inputs));
  }

  // Called last in an op: returns `result` as a variable, and records `backward`, which takes
  // (const Tensor& gradient, const InputGradients& inputs). `op` must outlive the tape.
  template <class Backward>
  static Variable record(std::string_view op, std::span<const Variable> inputs, Tensor result,
                         Backward&& backward) {
    if (!should_record(inputs)) return notify_observers(op, inputs, std::move(result));
    using Closure = std::remove_cvref_t<Backward>;
    const BackwardCall call = [](const void* closure, const Tensor& gradient,
                                 const InputGradients& to) {
      (*static_cast<const Closure*>(closure))(gradient, to);
    };
    return notify_observers(
        op, inputs,
        get_current()->append_record(op, inputs, std::move(result),
                                     make_pooled<Closure>(std::forward<Backward>(backward)), call));
  }
  template <class Backward>
  static Variable record(std::string_view op, std::initializer_list<Variable> inputs, Tensor result,
                         Backward&& backward) {
    return record(op, std::span(inputs), std::move(result), std::forward<Backward>(backward));
  }

  // Called last in an op without a gradient, instead of record().
  static Variable notify_observers(std::string_view op, std::span<const Variable> inputs,
                                   Variable result);

 private:
  friend class Scope;
  friend class Untaped;

  // Replaces std::function, which would allocate.
  using BackwardCall = void (*)(const void*, const Tensor&, const InputGradients&);

  // The data for observers. It keeps values alive, so it exists only if there are observers.
  struct Observed {
    std::string scope;
    std::vector<Variable> inputs;
    Variable result;
  };

  struct Record {
    std::string_view op;
    std::pmr::vector<std::shared_ptr<GradientSlot>> inputs;
    std::shared_ptr<GradientSlot> result;
    std::shared_ptr<const void> closure;
    BackwardCall call;
    std::unique_ptr<Observed> observed = {};
  };

  static Tape*& get_current();
  Variable append_record(std::string_view op, std::span<const Variable> inputs, Tensor result,
                         std::shared_ptr<const void> closure, BackwardCall call);
  void call_observers(const OpEvent& event) const;

  std::pmr::deque<Record> records_{get_metadata_resource()};
  std::vector<std::function<void(const OpEvent&)>> observers_;
  std::string scope_;
  Tape* outer_;
  bool backward_started_ = false;
  bool is_unfused_ = false;
};

// Disables recording and observation of this thread's ops for the guard's lifetime.
class Untaped {
 public:
  Untaped() : tape_(std::exchange(Tape::get_current(), nullptr)) {}
  ~Untaped() { Tape::get_current() = tape_; }
  Untaped(const Untaped&) = delete;
  Untaped& operator=(const Untaped&) = delete;

 private:
  Tape* tape_;
};

// Appends `name` to the scope that observers see, for the guard's lifetime. Scopes nest, as
// "outer/inner".
class Scope {
 public:
  explicit Scope(std::string_view name);
  ~Scope();
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

 private:
  Tape* tape_ = nullptr;
  std::size_t outer_length_ = 0;
};

}  // namespace hopgrad
