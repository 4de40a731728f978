#include "engine/tape.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace hopgrad {

void InputGradients::add(std::size_t input, Tensor gradient) const {
  if (!needs_gradient(input)) return;
  GradientSlot& slot = *slots_[input];
  if (!gradient.defined() || gradient.shape() != slot.shape || gradient.type() != slot.type) {
    throw Error(fmt::format("{}: the gradient of input {} must be {} {}, got {}", op_, input,
                            get_name(slot.type.dtype), slot.shape.to_string(),
                            describe_tensor(gradient)));
  }
  slot.accumulate_gradient(std::move(gradient));
}

Tape*& Tape::get_current() {
  thread_local Tape* tape = nullptr;
  return tape;
}

Tape::Tape() : outer_(std::exchange(get_current(), this)) {}

Tape::~Tape() { get_current() = outer_; }

bool Tape::should_record(std::span<const Variable> inputs) {
  return get_current() && !get_current()->backward_started_ &&
         std::ranges::any_of(inputs, &Variable::requires_gradient);
}

Variable Tape::append_record(std::string_view op, std::span<const Variable> inputs, Tensor result,
                             std::shared_ptr<const void> closure, BackwardCall call) {
  Variable variable(std::move(result), false);
  std::pmr::vector<std::shared_ptr<GradientSlot>> slots(get_metadata_resource());
  slots.reserve(inputs.size());
  for (const Variable& input : inputs) slots.push_back(input.slot_);
  records_.push_back({op, std::move(slots), variable.slot_, std::move(closure), call});
  return variable;
}

Variable Tape::notify_observers(std::string_view op, std::span<const Variable> inputs,
                                Variable result) {
  Tape* tape = get_current();
  if (!tape || tape->observers_.empty() || tape->backward_started_) return result;
  if (result.requires_gradient()) {
    tape->records_.back().observed =
        std::make_unique<Observed>(Observed{tape->scope_, {inputs.begin(), inputs.end()}, result});
  }
  tape->call_observers({op, false, result.value(), tape->scope_, inputs, result});
  return result;
}

void Tape::call_observers(const OpEvent& event) const {
  const Untaped untaped;
  for (const auto& observer : observers_) observer(event);
}

void Tape::backward(const Variable& loss) {
  start_backward(loss);
  while (step()) {
  }
}

void Tape::start_backward(const Variable& loss) {
  if (backward_started_) {
    throw Error("backward: this tape has already run; record each step on a new Tape");
  }
  if (!loss.value().defined() || loss.size() != 1) {
    throw Error("backward: loss must have one element, got " + describe_tensor(loss.value()));
  }
  if (std::none_of(records_.rbegin(), records_.rend(),
                   [&](const Record& record) { return record.result == loss.slot_; })) {
    throw Error("backward: loss must be computed from a parameter while this tape is recording");
  }
  backward_started_ = true;
  for (const Record& record : records_) {
    if (record.observed && record.result == loss.slot_) {
      record.observed->result = loss;  // for its name
    }
  }
  loss.slot_->accumulate_gradient(Tensor::full(loss.shape(), 1, loss.type()));
}

std::optional<BackwardStep> Tape::step() {
  if (!backward_started_) throw Error("step: call start_backward first");
  // A result without a gradient does not affect the loss.
  while (!records_.empty() && !records_.back().result->gradient.defined()) records_.pop_back();
  if (records_.empty()) return {};
  const Record record = std::move(records_.back());
  records_.pop_back();
  GradientSlot& result = *record.result;
  Tensor gradient = result.is_retained ? result.gradient : std::exchange(result.gradient, {});
  record.call(record.closure.get(), gradient, {record.op, record.inputs});
  if (!observers_.empty()) {
    const Observed empty;
    const Observed& observed = record.observed ? *record.observed : empty;
    call_observers({record.op, true, gradient, observed.scope, observed.inputs, observed.result});
  }
  return BackwardStep{record.op, std::move(gradient)};
}

Scope::Scope(std::string_view name) {
  Tape* tape = Tape::get_current();
  if (!tape || tape->observers_.empty() || name.empty()) return;
  tape_ = tape;
  outer_length_ = tape->scope_.size();
  (tape->scope_ += outer_length_ > 0 ? "/" : "") += name;
}

Scope::~Scope() {
  if (tape_) tape_->scope_.resize(outer_length_);
}

}  // namespace hopgrad
