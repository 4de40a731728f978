#include "datasets/text/unsupported.hpp"

#include "tests/datasets/formats/archives.hpp"
#include "tests/support/graphs.hpp"

namespace hopgrad::test {

TEST_CASE("an unsupported format is named by its content, with a conversion") {
  using namespace std::string_literals;
  for (const auto& entry :
       NamedBytes{{"Parquet", "PAR1\x15\x04"},
                  {"Feather", "ARROW1\0\0"s},
                  {"Arrow stream", "\xFF\xFF\xFF\xFF"},
                  {"xlsx", make_npz({{"xl/workbook", "<workbook/>"}}, ".xml")},
                  {"zip archive", make_npz({{"edges", "a,b\n"}}, ".csv")},
                  {"PyTorch", make_npz({{"graph/data", "\x80\x02"}}, ".pkl")},
                  {"tar archive", std::string(257, 'a') + "ustar\0"s},
                  {"bzip2", "BZh91AY&SY"},
                  {"xz", "\3757zXZ\0"s},
                  {"zstd", "\x28\xB5\x2F\xFD"},
                  {"SQLite", "SQLite format 3\0"s},
                  {"pickle", "\x80\x04\x95"},
                  {"GEXF", "<?xml version='1.0'?>\n<gexf version='1.2'>"},
                  {"GraphML", "<?xml version='1.0'?>\n<graphml>"},
                  {"Pajek", "% comment\r\n*Vertices 2\r\n"},
                  {"node-link JSON", "{\"graph\": {},\n \"nodes\": [\n {\"id\": 0}"}}) {
    const std::string message =
        capture_error_message([&] { reject_unsupported_format(entry.second, "data/it's.csv"); });
    CHECK_CONTAINS(message, entry.first);
    CHECK_CONTAINS(message, "convert it with: ");
    CHECK_CONTAINS(message, R"( 'data/it'\''s.csv')");
  }
}

TEST_CASE("text that resembles the signature of an unsupported format is accepted") {
  for (const char* text : {"", "PAR1\tF2\n", "BZh9,a\n", "PK,FK\n", "*a,*b\n", "<a> <b>\n",
                           R"({"nodes": [1, 2], "edges": []})"}) {
    CAPTURE(text);
    CHECK_NOTHROW(reject_unsupported_format(text, "a.csv"));
  }
}

TEST_CASE("an unsupported format is named despite the extension of a container") {
  const TemporaryDirectory directory;
  for (const char* name : {"a.npy", "a.npz"}) {
    const auto path = directory.file(name, "\x80\x04\x95");
    CHECK_ERROR(read_graph_files({.edges = path}), "Python pickle");
    CHECK_ERROR(read_edges("0,1\n", {.features = path}), "Python pickle");
    CHECK_ERROR(read_edges("0,1\n", {.split = path}), "Python pickle");
  }
  CHECK_ERROR(read_edges(make_npz({{"edges", "a,b\n"}}, ".csv"), {}, "a.npz"), "zip archive");
  CHECK_ERROR(read_edges("<gexf/>", {}, "a.graphml"), "GEXF");
}

}  // namespace hopgrad::test
