// A job's settings by name. Flags, Python parameters, JSON and model files all follow its table.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hopgrad {

// One number, except for a list. A choice is its index, and a boolean is 0 or 1.
using OptionValue = std::vector<double>;
using OptionValues = std::map<std::string_view, OptionValue>;

struct OptionType {
  enum class Kind { integer, integer_list, real, choice, boolean };

  Kind kind;
  double min, max;  // a real value stays below max
  std::span<const std::string_view> choices = {};

  static OptionType make_integer(double min, double max) { return {Kind::integer, min, max}; }
  static OptionType make_integer_list(double min, double max) {
    return {Kind::integer_list, min, max};
  }
  static OptionType make_real(double min, double max) { return {Kind::real, min, max}; }
  static OptionType make_boolean() { return {Kind::boolean, 0, 1}; }
  static OptionType make_choice(std::span<const std::string_view> choices) {
    return {Kind::choice, 0, double(choices.size() - 1), choices};
  }
};

struct OptionSpec {
  std::string_view name;
  OptionType type;
  std::string_view help;
};

// Of a JSON object. Throws for a name that is unknown, or a value that is out of range.
OptionValues parse_option_values(std::span<const OptionSpec> specs, std::string_view json);

// A JSON object, in the order of `specs`.
std::string serialise_option_values(std::span<const OptionSpec> specs, const OptionValues& values);

// Reads and writes one field of a Config, which a chain of pointers to members leads to.
template <class Config>
struct OptionField {
  template <class... Members>
  OptionField(Members... members)  // NOLINT(google-explicit-constructor): keeps table rows short
      : get([=](const Config& config) { return pack_value((config.*....*members)); }),
        set([=](Config& config, const OptionValue& value) {
          unpack_value(value, (config.*....*members));
        }) {}

  std::function<OptionValue(const Config&)> get;
  std::function<void(Config&, const OptionValue&)> set;

 private:
  static OptionValue pack_value(const std::vector<int>& list) { return {list.begin(), list.end()}; }
  static OptionValue pack_value(const auto& scalar) { return {double(scalar)}; }
  static void unpack_value(const OptionValue& value, std::vector<int>& list) {
    list.assign(value.begin(), value.end());
  }
  template <class T>
  static void unpack_value(const OptionValue& value, T& scalar) {
    scalar = static_cast<T>(value.at(0));
  }
};

template <class Config>
class OptionTable {
 public:
  struct Row {
    std::string_view name;
    OptionField<Config> field;
    OptionType type;
    std::string_view help;
    bool (*has_effect)(const Config&) = [](const Config& /*config*/) { return true; };
  };

  OptionTable(std::initializer_list<Row> rows) : rows_(rows) {
    for (const Row& row : rows_) specs_.push_back({row.name, row.type, row.help});
  }

  std::span<const OptionSpec> get_specs() const { return specs_; }
  const Row& get_row(std::string_view name) const {
    return *std::ranges::find(rows_, name, &Row::name);
  }

  Config apply_values(Config config, const OptionValues& values) const {
    for (const auto& [name, value] : values) get_row(name).field.set(config, value);
    return config;
  }

  // The name of one of `values` that has no effect on `config`, or "".
  std::string_view find_ineffective_option(const Config& config, const OptionValues& values) const {
    for (const auto& [name, value] : values) {
      if (!get_row(name).has_effect(config)) return name;
    }
    return {};
  }

  OptionValues parse_json(std::string_view json) const { return parse_option_values(specs_, json); }

  // Without the options that have no effect.
  std::string serialise_json(const Config& config) const {
    OptionValues values;
    for (const Row& row : rows_) {
      if (row.has_effect(config)) values[row.name] = row.field.get(config);
    }
    return serialise_option_values(specs_, values);
  }

 private:
  std::vector<Row> rows_;
  std::vector<OptionSpec> specs_;
};

}  // namespace hopgrad
