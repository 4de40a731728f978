#include <fmt/format.h>

#include "datasets/text/text.hpp"
#include "tests/support/program.hpp"

namespace hopgrad::test {
namespace {

namespace fs = std::filesystem;

const std::string kAttack = R"(</script><!--<img src=x onerror="window.hacked=1">&amp;'`${x})";

// A ring of nodes whose ids, labels and file name all try to become markup.
struct HostileGraph {
  HostileGraph() {
    std::string edges = "source,target\n";
    std::string nodes = "id,x,label\n";
    const auto id = [](int i) { return escape_csv_field(kAttack + std::to_string(i % 40)); };
    for (int i = 0; i < 40; ++i) {
      for (const int step : {2, 4}) edges += fmt::format("{},{}\n", id(i), id(i + step));
      nodes += fmt::format("{},{}.{},{}\n", id(i), i % 2, i, id(i % 2));
    }
    flags = fmt::format(" --edges {} --nodes {} --label label --label-separator '' ",
                        quote_path(directory.file("<img src=x>.csv", edges)),
                        quote_path(directory.file("nodes.csv", nodes)));
  }

  fs::path report(const std::string& command) const {
    const fs::path file = directory / "report.html";
    run_for_json(command + flags +
                 (command == "train" ? "--epochs 20 --out " + quote_path(directory.path())
                  : command == "embed"
                      ? "--out " + quote_path(directory / "v.csv") + " --report " + quote_path(file)
                      : "--report " + quote_path(file)));
    return file;
  }

  TemporaryDirectory directory;
  std::string flags;
};

nlohmann::json extract_data(const fs::path& report) {
  const std::string html = read_file(report, 1 << 24);
  const std::size_t start = html.find(">{", html.find("<script id=\"data\"")) + 1;
  return nlohmann::json::parse(html.substr(start, html.find('<', start) - start));
}

nlohmann::json find_card(const nlohmann::json& page, const std::string& title) {
  const auto card =
      std::ranges::find_if(page["cards"], [&](auto& c) { return c["title"] == title; });
  REQUIRE_MESSAGE(card != page["cards"].end(), title);
  return *card;
}

bool has_browser() { return std::system("command -v chromium > /dev/null") == 0; }

// Points at a node of the map, and leaves what it finds in the page.
constexpr const char* kProbe = R"(<script>
const dot = document.querySelector("#map circle").getBoundingClientRect();
document.getElementById("map").dispatchEvent(
  new PointerEvent("pointermove", {clientX: dot.x + dot.width / 2, clientY: dot.y + dot.height / 2}));
addEventListener("load", () => document.body.textContent = "FOUND" + JSON.stringify({
  hacked: "hacked" in window, images: document.images.length,
  empty: document.querySelectorAll(".content:empty").length,
  overflows: document.documentElement.scrollWidth > innerWidth,
  tip: [...document.getElementById("tip").textContent].map((c) => c.charCodeAt(0))}) + "FOUND");
</script>)";

}  // namespace

TEST_CASE("the training report agrees with the metrics") {
  const TemporaryDirectory directory;
  const auto metrics =
      run_for_json("train sample --preset paper --epochs 12 --out " + quote_path(directory.path()));
  const auto page = extract_data(directory / "report.html");
  const auto rows = find_card(page, "Confusion")["rows"];
  double right = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) right += double(rows[i]["values"][i]);
  CHECK(right / 300 == doctest::Approx(double(metrics["test_accuracy"])));
  CHECK(find_card(page, "Loss")["series"][1]["y"].size() == 12);
  CHECK(find_card(page, "Gradients by layer")["series"].size() == 6);
  CHECK(find_card(page, "Routing weights")["parts"].size() == 3);
  CHECK(find_card(page, "Map of the learned vectors")["dots"].size() == 600);
}

TEST_CASE("the area under the link report's ROC curve is the AUROC") {
  const TemporaryDirectory directory;
  const auto metrics =
      run_for_json("link sample --preset fast --report " + quote_path(directory / "r.html"));
  const auto curve = find_card(extract_data(directory / "r.html"), "ROC")["series"][0];
  const Numbers x = curve["x"];
  const Numbers y = curve["y"];
  double area = 0;
  for (std::size_t i = 1; i < x.size(); ++i) area += (x[i] - x[i - 1]) * (y[i] + y[i - 1]) / 2;
  CHECK(area == doctest::Approx(double(metrics["auroc"])).epsilon(1e-3));
}

TEST_CASE("in a real browser, hostile ids and labels stay text" * doctest::skip(!has_browser())) {
  const HostileGraph graph;
  for (const std::string command : {"train", "embed", "link"}) {
    CAPTURE(command);
    const fs::path probed =
        graph.directory.file("probed.html", read_file(graph.report(command), 1 << 24) + kProbe);
    const std::string dom =
        run("timeout 120 chromium --headless --no-sandbox --disable-gpu --disable-dev-shm-usage "
            "--window-size=500,800 --disable-background-networking "
            "--host-resolver-rules='MAP * ~NOTFOUND' --dump-dom --user-data-dir=" +
            quote_path(graph.directory / "profile") + " " + quote_path(probed))
            .out;
    const std::size_t start = dom.find("FOUND{");
    REQUIRE(start != std::string::npos);
    const auto found = nlohmann::json::parse(dom.substr(start + 5, dom.rfind("FOUND") - start - 5));
    CHECK(found["hacked"] == false);
    CHECK(found["images"] == 0);
    CHECK(found["empty"] == 0);
    CHECK(found["overflows"] == false);
    const std::vector<char> codes = found["tip"];
    const std::string tip(codes.begin(), codes.end());
    CHECK(tip.starts_with(kAttack));
    CHECK_CONTAINS(tip, "Label: " + kAttack);
  }
}

}  // namespace hopgrad::test
