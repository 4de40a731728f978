#include "models/make_classifier.hpp"

#include <fmt/core.h>

#include "models/gat.hpp"
#include "models/gcn.hpp"
#include "models/magcn.hpp"
#include "models/mlp.hpp"

namespace hopgrad {
namespace {

// Calls visit.operator()<Model>() with the class of that type.
auto visit_model_class(ModelType type, const auto& visit) {
  switch (type) {
    case ModelType::magcn:
      return visit.template operator()<Magcn>();
    case ModelType::gat:
      return visit.template operator()<Gat>();
    case ModelType::gcn:
      return visit.template operator()<Gcn>();
    case ModelType::mlp:
      return visit.template operator()<Mlp>();
  }
  throw Error(fmt::format("model must be a ModelType, got {}", int(type)));
}

}  // namespace

std::unique_ptr<Classifier> make_classifier(Size feature_count, Size class_count,
                                            const ModelSettings& settings, Initialiser init) {
  for (const auto& [name, value] : {std::pair("feature_count", feature_count),
                                    {"class_count", class_count},
                                    {"width", settings.width},
                                    {"heads", settings.heads},
                                    {"hops", settings.hops}}) {
    if (value < 1) throw Error(fmt::format("model: {} must be at least 1, got {}", name, value));
  }
  return visit_model_class(settings.model, [&]<class Model>() -> std::unique_ptr<Classifier> {
    return std::make_unique<Model>(feature_count, class_count, settings, init);
  });
}

ModelDimensions get_model_dimensions(const ModelSettings& settings) {
  return visit_model_class(settings.model,
                           [&]<class Model>() { return Model::get_dimensions(settings); });
}

}  // namespace hopgrad
