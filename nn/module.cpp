#include "nn/module.hpp"

#include <algorithm>
#include <ranges>

#include "engine/ops.hpp"
#include "engine/ops/checks.hpp"

namespace hopgrad {

std::vector<Variable> Module::parameters() const {
  return parameters_ | std::views::transform(&NamedParameter::variable) |
         std::ranges::to<std::vector>();
}

const Variable& Module::parameter(std::string_view name) const {
  const auto found = std::ranges::find(parameters_, name, &NamedParameter::name);
  require(found != parameters_.end(), "module", "there is no parameter named {}", name);
  return found->variable;
}

Size Module::count_parameters() const {
  Size count = 0;
  for (const NamedParameter& named : parameters_) count += named.variable.size();
  return count;
}

Tensor Module::compute_gradient_norms() const {
  std::vector<Variable> squares;
  for (const NamedParameter& named : parameters_) {
    const Tensor gradient = named.variable.gradient();
    squares.push_back(gradient.defined() ? reshape(sum(row_dots(gradient, gradient)), {1, 1})
                                         : Tensor::zeros({1, 1}, named.variable.type()));
  }
  return sqrt(concat_columns(squares)).value();
}

std::map<std::string, Tensor> Module::get_state_dict() const {
  std::map<std::string, Tensor> copies;
  for (const auto& [name, variable] : parameters_) {
    copies[name] = variable.value().convert_to({}).clone();
  }
  return copies;
}

void Module::load_state_dict(const std::map<std::string, Tensor>& weights) const {
  for (const std::string& name : std::views::keys(weights)) {
    require(std::ranges::contains(parameters_, name, &NamedParameter::name), "load_state_dict",
            "unexpected parameter {:?}", name);
  }
  for (const auto& [name, variable] : parameters_) {
    const auto found = weights.find(name);
    require(found != weights.end(), "load_state_dict", "parameter {:?} is missing", name);
    require(found->second.shape() == variable.shape(), "load_state_dict",
            "parameter {:?} has shape {}, expected {}", name, found->second.shape(),
            variable.shape());
    variable.value().copy_from(found->second.convert_to(variable.type()));
  }
}

Variable Module::add_parameter(std::string name, Tensor value) {
  register_parameter(std::move(name), Variable::parameter(std::move(value)).named(""));
  return parameters_.back().variable;
}

void Module::register_parameter(std::string name, Variable variable) {
  require(!std::ranges::contains(parameters_, name, &NamedParameter::name), "module",
          "two parameters are named {}", name);
  *variable.name_ = name;
  parameters_.push_back({std::move(name), std::move(variable)});
}

}  // namespace hopgrad
