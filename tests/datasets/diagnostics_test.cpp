#include "datasets/diagnostics.hpp"

#include <doctest/doctest.h>

#include "tools/cli/options/flag_syntax.hpp"
#include "tools/python/keyword_syntax.hpp"

namespace hopgrad {

TEST_CASE("render_options formats an option as a flag or as a keyword argument") {
  const std::vector<std::array<std::string, 3>> cases = {
      {"set `label_separator`.", "set --label-separator.", "set label_separator."},
      {"`unknown=''`", "--unknown ''", "unknown=''"},
      {"`header=true` or `header=false`", "--header or --no-header", "header=True or header=False"},
      {"`directed=false`", "--undirected", "directed=False"},
      {"`warm_start=false`", "--cold", "warm_start=False"},
      {"`batch_size=512`", "--batch-size 512", "batch_size=512"},
      {"`model=gcn`", "--model gcn", "model='gcn'"},
      {"`label_separator='='`", "--label-separator '='", "label_separator='='"},
      {R"(`id="a `b`"`)", R"(--id "a `b`")", R"(id="a `b`")"},
      {"`column_type=zip=category`", "--column-type zip=category",
       "column_type={'zip': 'category'}"},
      {R"("a\\" `id`)", R"("a\\" --id)", R"("a\\" id)"},
      {R"(delimiter '"'; set `id`)", R"(delimiter '"'; set --id)", R"(delimiter '"'; set id)"},
      {"`hopgrad train` or `id`", "`hopgrad train` or --id", "`hopgrad train` or id"}};
  for (const auto& [message, flag, keyword] : cases) {
    CHECK(render_options(message, cli::format_flag) == flag);
    CHECK(render_options(message, python::format_keyword) == keyword);
  }
}

TEST_CASE("render_options preserves quoted strings, commands and unpaired backticks") {
  for (const std::string message :
       {R"(the id "`id`" repeats)", R"("a\" `id` b")", "`make A=b`", "a ` b", "``", "\"\\"}) {
    CHECK(render_options(message, cli::format_flag) == message);
  }
}

}  // namespace hopgrad
