#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "engine/tape.hpp"

namespace hopgrad {

struct NamedParameter {
  std::string name;
  Variable variable;
};

// An owner of parameters. A submodule's parameters appear in its parent as "submodule.name".
class Module {
 public:
  const std::vector<NamedParameter>& get_named_parameters() const { return parameters_; }
  std::vector<Variable> parameters() const;
  const Variable& parameter(std::string_view name) const;
  Size count_parameters() const;          // the total number of elements
  Tensor compute_gradient_norms() const;  // one for each parameter; 0 where it has no gradient

  // Copies of the parameters by name, as float32 on the CPU.
  std::map<std::string, Tensor> get_state_dict() const;

  // Throws unless `weights` has exactly this module's parameter names and shapes.
  void load_state_dict(const std::map<std::string, Tensor>& weights) const;

 protected:
  Variable add_parameter(std::string name, Tensor value);

  template <class Submodule>
  Submodule add_part(const std::string& name, Submodule submodule) {
    const std::string prefix = name + ".";
    static_cast<Module&>(submodule).name_ = name;
    for (const auto& [inner, variable] : submodule.get_named_parameters()) {
      register_parameter(prefix + inner, variable);
    }
    return submodule;
  }

  // Returns a guard that groups ops under this submodule's name in its parent.
  Scope make_scope() const { return Scope(name_); }

 private:
  void register_parameter(std::string name, Variable variable);

  std::string name_;
  std::vector<NamedParameter> parameters_;
};

}  // namespace hopgrad
