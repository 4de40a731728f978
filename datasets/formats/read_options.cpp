#include "datasets/formats/read_options.hpp"

#include <algorithm>

#include "datasets/text/names.hpp"

namespace hopgrad {

bool GraphFiles::ignores_column(const std::string& name) const {
  return std::ranges::any_of(ignore, [&](const std::string& ignored) {
    return find_column({&name, 1}, ignored).has_value();
  });
}

std::optional<ColumnType> GraphFiles::find_column_type(const std::string& name) const {
  for (const auto& [requested, type] : column_types) {
    if (find_column({&name, 1}, requested)) return type;
  }
  return {};
}

}  // namespace hopgrad
