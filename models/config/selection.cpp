#include "models/config/selection.hpp"

#include <fmt/core.h>

#include <set>

#include "kernels/error.hpp"

namespace hopgrad {
namespace {

std::vector<Hyperparameters> list_distinct_candidates(
    const std::vector<Hyperparameters>& candidates, const HyperparameterSelection& selection) {
  std::set<std::string> seen;
  std::vector<Hyperparameters> distinct;
  for (const Hyperparameters& hyperparameters : candidates) {
    const Hyperparameters changed = selection.apply_overrides(hyperparameters);
    if (seen.insert(serialise_hyperparameters(changed)).second) distinct.push_back(changed);
  }
  return distinct;
}

}  // namespace

void HyperparameterSelection::check_options() const {
  const OptionTable<Hyperparameters>& options = get_training_options();
  const Hyperparameters hyperparameters = get_default_hyperparameters(get_model_type());
  const std::string_view name =
      options.find_ineffective_option(apply_overrides(hyperparameters), overrides);
  if (name.empty()) return;
  throw UsageError(
      fmt::format("`{}` has no effect with {}; omit it", name,
                  options.get_row(name).has_effect(hyperparameters)
                      ? "`routing=add`"
                      : fmt::format("`model={}`", kModelNames[std::size_t(get_model_type())])));
}

std::vector<Hyperparameters> HyperparameterSelection::choose_candidates(const Dataset& data) const {
  if (saved) return {apply_overrides(*saved)};
  if (paper) return {apply_overrides(get_paper_preset(get_model_type(), data.name))};
  return list_distinct_candidates(get_default_candidates(get_model_type(), data), *this);
}

std::vector<Hyperparameters> HyperparameterSelection::choose_candidates(const Dataset& data,
                                                                        ModelType compared) const {
  if (compared == get_model_type() && saved) return choose_candidates(data);
  if (paper) return {apply_overrides(get_paper_preset(compared, data.name))};
  std::vector<Hyperparameters> candidates = get_default_candidates(compared, data);
  if (compared != ModelType::magcn) candidates.push_back(get_wide_baseline_preset(compared, data));
  return list_distinct_candidates(candidates, *this);
}

}  // namespace hopgrad
