#include "engine/frozen_constants.hpp"

#include <utility>

namespace hopgrad {
namespace {

thread_local FrozenConstants* current = nullptr;

}  // namespace

FrozenConstants::FrozenConstants() : outer_(std::exchange(current, this)) {}

FrozenConstants::~FrozenConstants() { current = outer_; }

void FrozenConstants::start_replay() {
  is_replaying_ = true;
  next_ = 0;
}

Tensor freeze_constant(Tensor value) {
  if (!current) return value;
  if (!current->is_replaying_) {
    current->values_.push_back(value.clone());  // `value` may alias a perturbed input
    return value;
  }
  if (current->next_ == current->values_.size() ||
      current->values_[current->next_].shape() != value.shape()) {
    throw Error("gradcheck: the function must run the same ops on every call");
  }
  return current->values_[current->next_++];
}

}  // namespace hopgrad
