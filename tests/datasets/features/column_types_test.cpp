#include "datasets/features/type_inference.hpp"
#include "datasets/split.hpp"
#include "datasets/text/times.hpp"
#include "engine/random.hpp"
#include "models/tasks/classify.hpp"
#include "models/tasks/model_file.hpp"
#include "tests/support/graphs.hpp"

namespace hopgrad::test {
namespace {

// The first values of a column, as they were understood.
Strings get_first_values(const Dataset& data, std::string_view name) {
  const std::vector<ColumnRole>& columns = data.files.back().columns;
  const auto found = std::ranges::find(columns, name, &ColumnRole::name);
  return found == columns.end() ? Strings() : found->first_values;
}

// The header, and a row for each of a, b, n2, n3, ...
std::string make_node_table(const std::string& header,
                            const std::function<std::string(int)>& make_row) {
  std::string table = "id," + header + "\n";
  for (int i = 0; i < 40; ++i) {
    table += fmt::format("{},{}\n", i < 2 ? std::string(1, char('a' + i)) : fmt::format("n{}", i),
                         make_row(i));
  }
  return table;
}

}  // namespace

TEST_CASE("parse_time reads the usual spellings of one instant") {
  for (const char* text : {"2026-03-14 15:09", "2026-03-14T15:09:00.000Z",
                           "2026-03-14T17:39:00+02:30", "2026/3/14 15:09:00", "14/03/2026 3:09 PM",
                           "14.03.26 15:09", "14 Mar 2026 15:09 UTC", "March 14, 2026 15:09"}) {
    CAPTURE(text);
    CHECK(parse_time(text, true) == 1773500940);
  }
  for (const char* text : {"2026-02-30", "1.2.10", "2026-03-14x", "14/03", "2026-03-14 25:00"}) {
    CHECK_FALSE(parse_time(text, true));
  }
}

TEST_CASE("times become ages, so a later file has the same features") {
  const Dataset first = read_nodes("id,opened_at\na,2026-01-13\nb,2026-01-23\nc,2026-01-15\n");
  CHECK(use_of(first, "opened_at") == "time");
  CHECK(get_first_values(read_nodes("id,date\na,46036\n"), "date") == Strings{"2026-01-14"});
  CHECK(first.schema.features.columns.at(0).scale.centre == 8);
  for (const char* rows :
       {"a,13/03/2026\nb,23/03/2026\nc,15/03/2026\n", "a,3/13/26\nb,3/23/26\nc,3/15/26\n",
        "a,20260513\nb,20260523\nc,20260515\n",
        "a,1800000000000\nb,1800864000000\nc,1800172800000\n"}) {
    CAPTURE(rows);
    CHECK(get_dense_features(read_nodes(std::string("id,opened_at\n") + rows)) ==
          get_dense_features(first));
    CHECK(get_dense_features(read_nodes(std::string("id,opened_at\n") + rows,
                                        {.like = first.schema})) == get_dense_features(first));
  }
}

TEST_CASE("an ambiguous day and month is an error, unless an option or the model decides") {
  const std::string table = "id,day\na,01/02/2026\nb,03/04/2026\n";
  CHECK_ERROR(read_nodes(table),
              "on line 2, \"01/02/2026\" in \"day\" could start with the day or the month");
  CHECK(get_first_values(read_nodes(table, {.layout = {.is_day_first = false}}), "day") ==
        Strings{"2026-01-02", "2026-03-04"});
  const Schema schema = read_nodes("id,day\na,01/02/2026\nb,30/04/2026\n").schema;
  CHECK(get_first_values(read_nodes(table, {.like = schema}), "day") ==
        Strings{"2026-02-01", "2026-04-03"});
}

TEST_CASE("the whole file decides the decimal separator, and else an option or the model") {
  CHECK(get_first_values(read_nodes("id\tx\ty\na\t2,331\t1\nb\t5\t0.5\n"), "x") ==
        Strings{"2331", "5"});
  CHECK(get_first_values(read_nodes("id\tx\ty\na\t2,331\t1\nb\t5\t0,5\n"), "x") ==
        Strings{"2.331", "5"});
  CHECK(get_first_values(read_nodes("id;x;y\na;2.331;1\nb;5;0,5\n"), "x") == Strings{"2331", "5"});
  CHECK(get_first_values(read_nodes("id\tx\na\t2.331\nb\t5\n"), "x") == Strings{"2.331", "5"});
  const std::string table = "id;x\na;2.331\nb;5\n";
  CHECK_ERROR(read_nodes(table), "could be 2.331 or 2331; set `decimal=.` or `decimal=,`");
  CHECK_ERROR(read_nodes("id\tx\na\t2,331\nb\t5\n"), "`decimal=.`");
  CHECK(get_first_values(read_nodes(table, {.layout = {.decimal = ','}}), "x") ==
        Strings{"2331", "5"});
  CHECK(get_first_values(read_nodes(table, {.like = read_nodes("id;x\na;0.5\nb;7\n").schema}),
                         "x") == Strings{"2.331", "5"});
}

TEST_CASE("a list of numbers in a field is a vector, and a list of words is tags") {
  const Numbers expected = get_dense_features(read_nodes("id,v0,v1\na,0.1,0.2\nb,3,-1\n"));
  for (const char* rows :
       {"a,\"0.100,0.200\"\nb,\"3,-1\"\n", "a,[0.1 0.2]\nb,[ 3. -1.]\n", "a,0.1;0.2\nb,3;-1\n"}) {
    CAPTURE(rows);
    CHECK(get_dense_features(read_nodes(std::string("id,v\n") + rows)) == expected);
  }
  for (const char* table : {"id,t\na,x|y\nb,y\nc,y|x\n", "id,t:token_seq\na,x y\nb,y\nc,y x\n",
                            "id,t\na,\"['x', 'y']\"\nb,['y']\nc,\"['y', 'x']\"\n"}) {
    CAPTURE(table);
    CHECK(get_dense_features(read_nodes(table)) == Numbers{1, 1, 0, 1, 1, 1});
  }
  CHECK(use_of(read_nodes(make_node_table(
                   "contacts",
                   [](int i) { return fmt::format("[n{} n{}]", 10 + i % 25, 10 + i % 7); })),
               "contacts")
            .starts_with("left out"));
  CHECK(use_of(read_nodes(make_node_table(
                   "city", [](int i) { return i % 2 == 0 ? "\"Paris, France\"" : "New York"; })),
               "city") == "category");
}

TEST_CASE("column_types overrides the inference") {
  const std::string table = "id,area,part_id\na,10.50,7\nb,10.50,9\nc,3,8\n";
  const Dataset data = read_nodes(
      table, {.column_types = {{"Area", ColumnType::category}, {"part_id", ColumnType::number}}});
  CHECK(data.schema.features.columns.at(0).categories == Strings{"10.50", "3"});
  CHECK(use_of(data, "part_id") == "number");
  CHECK_ERROR(read_nodes(table, {.column_types = {{"aera", ColumnType::time}}}),
              "`column_type` names \"aera\"");
}

TEST_CASE("a column that copies the label gets a warning, and a merely useful one does not") {
  const std::string messages =
      format_diagnostics(read_nodes(make_node_table("label,reason,closed,amount,hint", [](int i) {
        const bool is_fraud = i % 4 == 0;
        return fmt::format("{:d},{},{},{},{}", is_fraud, is_fraud ? "fraud" : "none",
                           is_fraud ? "2026-01-02" : "", is_fraud ? 100 + i : i,
                           is_fraud || i == 5 ? "x" : "y");
      })));
  for (const char* name : {"reason", "closed", "amount"}) {
    CHECK_CONTAINS(messages, fmt::format("\"{}\" alone determines the label", name));
  }
  CHECK_FALSE(messages.contains("hint"));
}

TEST_CASE("a saved model checks the columns and labels of new files") {
  const auto make_table = [](const char* header, double unit, const char* flag,
                             const char* suffix) {
    return make_node_table(header, [&](int i) {
      return fmt::format("{},{},{}{}", unit * (i % 7), i % 3 == 0 ? flag : "", i % 2, suffix);
    });
  };
  Dataset data = read_nodes(make_table("cost $,flag,label", 1.5, "true", ""));
  ensure_split(data, {}, 0);
  Hyperparameters hyperparameters = get_default_hyperparameters(ModelType::mlp);
  hyperparameters.training.epochs = 1;
  const GraphFiles files{
      .label = "label",
      .like = parse_model(serialise_model(classify_nodes(data, {hyperparameters}).model)).schema};

  const Dataset respelt = read_nodes(make_table("Cost $,FLAG,label", 1.5, "TRUE", ".0"), files);
  CHECK(get_dense_features(respelt) == get_dense_features(data));
  CHECK(respelt.class_names == Strings{"0", "1"});
  CHECK_FALSE(
      std::ranges::contains(respelt.diagnostics.entries, Severity::warning, &Diagnostic::severity));
  CHECK_ERROR(read_nodes(make_table("cost %,flag,label", 1.5, "true", ""), files),
              "nodes lack: \"cost $\"");
  CHECK_ERROR(read_nodes(make_table("cost $,flag,label", NAN, "true", ""), files),
              "needs \"cost $\", but all its 40 values are blank");
  CHECK_ERROR(read_nodes(make_table("cost $,flag,label", 1.5, "", ""), files), "needs \"flag\"");
  CHECK(read_nodes("id,cost $,flag\na,1,\n", files).graph.features.columns == 2);
  for (const double unit : {150.0, 0.015}) {
    CHECK_CONTAINS(
        format_diagnostics(read_nodes(make_table("cost $,flag,label", unit, "true", ""), files)),
        "\"cost $\" is far outside its training distribution");
  }
}

TEST_CASE("RobustScaler is asinh of the robust z-score, to float precision") {
  const RobustScaler scaler{3, 0.5};
  Numbers values = {NAN, INFINITY};
  for (int i = -4000; i < 4000; ++i) values.push_back(3 + std::pow(i / 2000.0, 3));
  std::vector<float> scaled(values.size());
  scaler.scale_all(values, scaled.data());
  CHECK(scaled[0] == 0);
  CHECK(scaled[1] == std::asinh(1e4F));
  double max_error = 0;
  for (std::size_t i = 2; i < values.size(); ++i) {
    const double expected = std::asinh(2 * (values[i] - 3));
    max_error = std::max(max_error, std::abs(scaled[i] - expected) / (std::abs(expected) + 1e-30));
  }
  CHECK(max_error < 4e-7);
}

TEST_CASE("fit_robust_scaler finds the exact quartiles of a long column") {
  Random random(0, Stream::checks);
  Numbers values(100'001);
  for (double& value : values) value = std::sinh(20 * random.uniform() - 12);
  Numbers sorted = values;
  std::ranges::sort(sorted);
  values.insert(values.end(), {NAN, -NAN});
  CHECK(fit_robust_scaler(values) ==
        RobustScaler{sorted[50'000], (sorted[75'000] - sorted[25'000]) / 1.349});
}

}  // namespace hopgrad::test
