#include "datasets/ingest/labels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "datasets/text/names.hpp"
#include "datasets/text/numbers.hpp"
#include "datasets/text/text.hpp"

namespace hopgrad {
namespace {

using Strings = std::vector<std::string_view>;

Strings split_label_list(std::string_view field, std::string_view separator) {
  return separator.empty() ? Strings{field} : split_list(field, separator);
}

// Fields are lists if splitting them gives no more classes than leaving them whole does. That tells
// "news;sport" beside "news" from "Korea, Republic of" beside "France".
std::string find_separator(const StringIndex& fields, Diagnostics& diagnostics) {
  for (const std::string_view separator : {";", "|", ","}) {
    std::set<std::string_view> parts;
    std::string_view example;
    for (Index i = 0; i < fields.size(); ++i) {
      const Strings found = split_label_list(fields[i], separator);
      parts.insert(found.begin(), found.end());
      if (found.size() > 1 && !parse_number(fields[i])) example = fields[i];
    }
    if (example.empty()) continue;
    // In a few rows there may be more classes than lists. A class that recurs shows them too.
    const bool splits = std::ssize(parts) <= fields.size() ||
                        (separator != "," && std::ranges::any_of(parts, [&](std::string_view part) {
                           return fields.find(part).has_value();
                         }));
    if (splits) {
      diagnostics.add_information(fmt::format(
          "{:?} is taken for several labels; `label_separator=''` would keep it whole", example));
      return std::string(separator);
    }
    if (separator != ",") {
      diagnostics.add_warning(
          fmt::format("{:?} is taken for one label; `label_separator='{}'` would split it", example,
                      separator));
    }
  }
  return "";
}

bool is_number(std::string_view text) { return !is_missing_value(text) && parse_number(text); }

void warn_about_doubtful_classes(const std::vector<std::string>& names, Diagnostics& diagnostics) {
  std::map<std::string, std::string_view> by_spelling;
  bool has_duplicates = false;
  if (names.size() > 2 && std::ranges::count_if(names, is_number) + 1 == std::ssize(names)) {
    const std::string& word = *std::ranges::find_if_not(names, is_number);
    if (!is_missing_value(word) && to_lower_case(word) != "unknown") {
      diagnostics.add_warning(
          fmt::format("{:?} is taken for a class among numbers; if it stands for no label, say so "
                      "with `unknown`",
                      word));
    }
  }
  for (const std::string& name : names) {
    if (is_missing_value(name) || to_lower_case(name) == "unknown") {
      diagnostics.add_warning(fmt::format(
          "{:?} is taken for a class; if it stands for no label, say so with `unknown`", name));
    }
    const auto [duplicate, is_new] = by_spelling.emplace(canonicalise_value(name), name);
    if (!is_new && !std::exchange(has_duplicates, true)) {
      diagnostics.add_warning(fmt::format("the classes {:?} and {:?} differ only in spelling",
                                          duplicate->second, name));
    }
  }
}

bool is_negative_integer(std::string_view label) {
  const std::optional<double> value = parse_number(label);
  return value && *value < 0 && *value == std::floor(*value);
}

// Among words, "NA" may be Namibia and "none" a severity.
bool is_missing_among_words(std::string_view label) {
  constexpr auto kSpellings =
      std::to_array<std::string_view>({"nan", "NaN", "<NA>", "#N/A", "null", "NULL", "\\N"});
  return std::ranges::contains(kSpellings, label);
}

bool are_numeric(const Strings& labels) {
  return std::ranges::any_of(labels, is_number) &&
         std::ranges::all_of(labels, [](std::string_view label) {
           return is_number(label) || is_missing_value(label);
         });
}

// Removes the labels that stand for an unknown one from the distinct `labels`, and returns them.
// This is the one rule for every format and front end.
std::vector<std::string> remove_unknown_labels(Strings& labels, const GraphFiles& options,
                                               Severity severity, Diagnostics& diagnostics) {
  std::vector<std::string> unknown = options.unknown_labels;
  if (options.like) unknown.append_range(options.like->unknown_labels);
  std::erase_if(labels,
                [&](std::string_view label) { return std::ranges::contains(unknown, label); });
  const auto remove_where = [&](bool (*is_unknown)(std::string_view)) {
    return std::erase_if(labels, [&](std::string_view label) {
      if (!is_unknown(label) ||
          (options.like && std::ranges::contains(options.like->classes, label))) {
        return false;
      }
      unknown.emplace_back(label);
      return true;
    });
  };
  if (std::erase(unknown, "") > 0) return unknown;
  remove_where(are_numeric(labels) ? is_missing_value : is_missing_among_words);

  // -1 is a class in {-1, 1} and in {-2, -1, 0}, but a sentinel in {-1, 0, 1}.
  const bool is_sentinel =
      options.like ||
      (std::ranges::count_if(labels, is_negative_integer) == 1 && labels.size() > 2);
  if (is_sentinel && remove_where(is_negative_integer) > 0 && !options.like) {
    diagnostics.entries.push_back(
        {severity,
         fmt::format("the label {:?} is taken for unknown; `unknown=''` would make it a class",
                     unknown.back())});
  }
  return unknown;
}

// However a label was misspelt, it leaves a class of one node beside large ones.
void warn_about_stray_classes(const Classes& classes, Diagnostics& diagnostics) {
  constexpr Size kMinTypicalSize = 50;
  std::vector<Size> sizes(classes.names.size());
  for (const NodeLabel& member : classes.members) ++sizes[member.label];
  std::vector<std::string> strays;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] == 1) strays.push_back(classes.names[i]);
  }
  const auto is_small = [](Size size) { return size > 1 && size < kMinTypicalSize; };
  if (strays.empty() || 2 * strays.size() > sizes.size() || std::ranges::any_of(sizes, is_small)) {
    return;
  }
  diagnostics.add_warning(
      fmt::format("only one node has the label {}; check its spelling", format_name_list(strays)));
}

bool are_measurements(const Strings& labels) {
  return labels.size() > 2 && std::ranges::all_of(labels, is_number) &&
         std::ranges::any_of(labels, [](std::string_view label) {
           const double value = parse_number(label).value_or(0);
           return value != std::floor(value);
         });
}

// "1.0" becomes the model's "1", and "TRUE" its "true".
void adopt_model_spelling(std::vector<std::string>& names,
                          const std::vector<std::string>& model_names) {
  const StringIndex present(names);
  const StringIndex known(model_names);
  std::map<std::string, std::string_view> absent;
  for (const std::string& name : model_names) {
    if (!present.find(name)) absent.emplace(canonicalise_value(name), name);
  }
  for (std::string& name : names) {
    if (known.find(name)) continue;
    if (const auto match = absent.extract(canonicalise_value(name))) name = match.mapped();
  }
}

}  // namespace

Classes build_classes(const LabelList& labels, const GraphFiles& options,
                      Diagnostics& diagnostics) {
  const std::string separator = options.label_separator ? *options.label_separator
                                                        : find_separator(labels.names, diagnostics);
  std::vector<Strings> parts(labels.names.size());
  Strings names;
  for (Index i = 0; i < labels.names.size(); ++i) {
    parts[i] = split_label_list(labels.names[i], separator);
    names.append_range(parts[i]);
  }
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  std::vector<std::string> unknown_labels = remove_unknown_labels(
      names, options, labels.is_array ? Severity::information : Severity::warning, diagnostics);
  if (std::ranges::all_of(names, is_number)) {
    std::ranges::stable_sort(names, {}, [](std::string_view name) { return *parse_number(name); });
  }

  if (!options.like && options.task != Task::classification && are_measurements(names)) {
    diagnostics.add_warning(
        fmt::format("the labels are not used, since they are measurements such as {:?} and not "
                    "classes; `task=classification` makes each value a class",
                    names[1]));
    return {};
  }
  Classes classes{
      {names.begin(), names.end()}, {}, labels.empty_label_sets, std::move(unknown_labels)};
  const StringIndex numbers(classes.names);
  if (options.like) adopt_model_spelling(classes.names, options.like->classes);
  warn_about_doubtful_classes(classes.names, diagnostics);
  std::vector<std::vector<Index>> field_classes(parts.size());
  for (std::size_t field = 0; field < parts.size(); ++field) {
    for (const std::string_view part : parts[field]) {
      if (const auto label = numbers.find(part)) field_classes[field].push_back(*label);
    }
  }
  classes.members.reserve(labels.members.size());
  for (const auto [field, node] : labels.members) {
    if (parts[field].empty()) classes.empty_label_sets.push_back(node);  // "[]"
    for (const Index label : field_classes[field]) classes.members.push_back({label, node});
  }
  if (!options.like) warn_about_stray_classes(classes, diagnostics);
  return classes;
}

}  // namespace hopgrad
