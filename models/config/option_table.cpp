#include "models/config/option_table.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "kernels/error.hpp"

namespace hopgrad {
namespace {

using OptionKind = OptionType::Kind;

// NaN if `json` has the wrong type.
double parse_option_element(const nlohmann::json& json, const OptionType& type) {
  if (type.kind == OptionKind::boolean) return json.is_boolean() ? double(json.get<bool>()) : NAN;
  if (type.kind != OptionKind::choice) return json.is_number() ? json.get<double>() : NAN;
  if (!json.is_string()) return NAN;
  return double(std::ranges::find(type.choices, json.get<std::string>()) - type.choices.begin());
}

bool is_in_range(double value, const OptionType& type) {
  if (type.kind == OptionKind::real) return value >= type.min && value < type.max;
  return value >= type.min && value <= type.max && value == std::floor(value);
}

std::string describe_option_type(const OptionType& type) {
  if (type.kind == OptionKind::boolean) return "true or false";
  if (type.kind == OptionKind::choice) {
    return fmt::format("one of {}", fmt::join(type.choices, ", "));
  }
  if (type.kind == OptionKind::real) return fmt::format("a number in [{}, {})", type.min, type.max);
  return fmt::format("{} in [{}, {}]",
                     type.kind == OptionKind::integer ? "an integer" : "a list of integers",
                     type.min, type.max);
}

}  // namespace

OptionValues parse_option_values(std::span<const OptionSpec> specs, std::string_view json) {
  const auto object = nlohmann::json::parse(json, nullptr, false);
  if (!object.is_object()) throw Error("the settings must be a JSON object");
  OptionValues values;
  for (const auto& [name, actual] : object.items()) {
    const auto spec = std::ranges::find(specs, name, &OptionSpec::name);
    if (spec == specs.end()) throw Error(fmt::format("there is no setting {:?}", name));
    const bool is_list =
        spec->type.kind == OptionKind::integer_list && actual.is_array() && !actual.empty();
    for (const nlohmann::json& element : is_list ? actual : nlohmann::json::array({actual})) {
      const double value = parse_option_element(element, spec->type);
      if (!is_in_range(value, spec->type)) {
        throw Error(fmt::format("the setting {:?} must be {}, got {}", name,
                                describe_option_type(spec->type), actual.dump()));
      }
      values[spec->name].push_back(value);
    }
  }
  return values;
}

std::string serialise_option_values(std::span<const OptionSpec> specs, const OptionValues& values) {
  auto object = nlohmann::ordered_json::object();
  for (const auto& [name, type, help] : specs) {
    if (!values.contains(name)) continue;
    const OptionValue& value = values.at(name);
    auto& entry = object[std::string(name)] = value.at(0);
    if (type.kind == OptionKind::integer) entry = std::int64_t(value[0]);
    if (type.kind == OptionKind::integer_list) {
      entry = std::vector<std::int64_t>(value.begin(), value.end());
    }
    if (type.kind == OptionKind::boolean) entry = value[0] != 0;
    if (type.kind == OptionKind::choice) entry = type.choices[std::size_t(value[0])];
  }
  return object.dump();
}

}  // namespace hopgrad
