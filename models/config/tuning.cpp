#include "models/config/tuning.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/random.hpp"
#include "models/config/training_options.hpp"

namespace hopgrad {
namespace {

struct Perturbation {
  enum class Kind { factor, offset, toggle };

  std::string_view setting;
  Kind kind;
  double max_step, minimum, maximum;
};

using Kind = Perturbation::Kind;
constexpr auto kPerturbations =
    std::to_array<Perturbation>({{"learning_rate", Kind::factor, 2, 1e-3, 0.05},
                                 {"weight_decay", Kind::factor, 3, 1e-6, 0.05},
                                 {"hop_decay", Kind::factor, 10, 1e-3, 5},
                                 {"consistency", Kind::factor, 2, 0.2, 5},
                                 {"temperature", Kind::factor, 1.6, 0.1, 1},
                                 {"dropout", Kind::offset, 0.2, 0, 0.8},
                                 {"node_dropout", Kind::offset, 0.2, 0, 0.7},
                                 {"hops", Kind::offset, 1, 2, 4},
                                 {"smoothing", Kind::offset, 2, 1, 8},
                                 {"width", Kind::factor, 2, 4, 128},
                                 {"encode", Kind::toggle, 1, 0, 1},
                                 {"skip", Kind::toggle, 1, 0, 1},
                                 {"input_dropout", Kind::toggle, 1, 0, 1}});

double perturb_value(double value, const Perturbation& perturbation, bool is_integer,
                     Random& random) {
  if (perturbation.kind == Kind::toggle) return 1 - value;
  const double size =
      is_integer && perturbation.kind == Kind::factor ? 1 : 0.5 + random.uniform() / 2;
  const double step = random.draw_integer(2) == 0 ? -size : size;
  value = perturbation.kind == Kind::factor ? value * std::pow(perturbation.max_step, step)
                                            : value + step * perturbation.max_step;
  value = std::clamp(value, perturbation.minimum, perturbation.maximum);
  return is_integer ? std::round(value) : std::stod(fmt::format("{:.2g}", value));
}

}  // namespace

Hyperparameters perturb_hyperparameters(const Hyperparameters& hyperparameters,
                                        std::uint64_t seed) {
  constexpr int kMaxChangeCount = 3;
  Random random(seed, Stream::checks);
  std::vector<Perturbation> perturbations(kPerturbations.begin(), kPerturbations.end());
  random.shuffle(perturbations);
  Hyperparameters perturbed = hyperparameters;
  int change_count = 0;
  for (const Perturbation& perturbation : perturbations) {
    const auto& setting = get_training_options().get_row(perturbation.setting);
    if (change_count == kMaxChangeCount || !setting.has_effect(hyperparameters)) continue;
    if (perturbation.setting == "temperature" && hyperparameters.training.consistency == 0) {
      continue;
    }
    const double before = setting.field.get(hyperparameters)[0];
    const double after =
        perturb_value(before, perturbation, setting.type.kind == OptionType::Kind::integer, random);
    setting.field.set(perturbed, {after});
    change_count += int(after != before);
  }
  return perturbed;
}

}  // namespace hopgrad
