#include "datasets/formats/embedding_io.hpp"

#include "datasets/formats/npy.hpp"
#include "datasets/ingest/graph_files.hpp"
#include "datasets/io/files.hpp"
#include "tests/support/files.hpp"
#include "tests/support/numbers.hpp"

namespace hopgrad::test {

TEST_CASE("vectors come back exactly from every format") {
  const TemporaryDirectory directory;
  const Embeddings written{
      {"id", "007", "=1+1", "'@x", "-5", "a,\"b", "#", "東京"},
      2,
      {0, 1, 0.1F, -1e-30F, 3e30F, 1.0F / 3, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14}};
  for (const char* name : {"v.csv", "v.npy", "v.emb", "v.jsonl"}) {
    CAPTURE(name);
    write_embeddings(directory / name, written);
    const Embeddings read = read_embeddings(directory / name);
    CHECK(read.ids == written.ids);
    CHECK(read.values == written.values);
  }
  CHECK_CONTAINS(read_file(directory / "v.csv", 1000), "id,v0,v1\nid,0,1\n007,0.1,-1e-30\n'=1+1,");
  CHECK(std::distance(std::filesystem::directory_iterator(directory.path()), {}) == 5);
}

TEST_CASE("a bare matrix has row numbers as ids, in any of NumPy's layouts") {
  const TemporaryDirectory directory;
  std::string header = make_npy_header(2, 3);
  header.replace(header.find("f4"), 2, "f8")
      .replace(header.find("False,"), 6, "True,")
      .insert(100, " ");
  const std::vector<double> by_columns = {1, 4, 2, 5, 3, 6};
  const Embeddings read = read_embeddings(directory.file(
      "v.npy", header + std::string(reinterpret_cast<const char*>(by_columns.data()), 48)));
  CHECK(read.ids == std::vector<std::string>{"0", "1"});
  CHECK(read.values == std::vector<float>{1, 2, 3, 4, 5, 6});
}

TEST_CASE("a table of vectors may come from pandas or a spreadsheet") {
  const TemporaryDirectory directory;
  for (const char* text : {",0,1\na,0.5,2\n", "x;ID;y;\n0,5;a;2;\n", ",id,x,y\n0,a,0.5,2\n"}) {
    const Embeddings read = read_embeddings(directory.file("V.CSV", text));
    CHECK(read.ids == std::vector<std::string>{"a"});
    CHECK(read.values == std::vector<float>{0.5, 2});
  }
}

TEST_CASE("corrupt vectors are rejected") {
  const TemporaryDirectory directory;
  CHECK_ERROR(read_embeddings(directory.file("v.npy", make_npy_header(999'999'999, 128))),
              "claims 999999999 rows");
  CHECK_ERROR(read_embeddings(directory.file("v.emb", "3 2\na 1 2\nb 3 4\n")),
              "it has 2 vectors of 2");
  CHECK_ERROR(read_embeddings(directory.file("v.emb", "2 2\na 1 2\nb 3\n")),
              "line 3 is not an id and a vector");
  CHECK_ERROR(read_embeddings(directory.file("v.jsonl", "{\"id\":1}\n")), "v.jsonl\": line 1");
  CHECK_ERROR(read_embeddings(directory.file("v.csv", "id,x\na,1\nb,?\n")),
              "on line 3, \"x\" has no number");
  CHECK_ERROR(read_embeddings(directory.file("v.csv", "id,x\na,1\nb,inf\n")),
              "\"b\" is not finite");
  CHECK_ERROR(read_embeddings(directory.file("v.csv", "id,x\na,1\na,2\n")),
              "\"a\" has two vectors");
}

TEST_CASE(
    "output that cannot be written is found beforehand, and an unfinished file replaces nothing") {
  const TemporaryDirectory directory;
  CHECK_ERROR(check_vector_output(directory / "v.emb", {"New York"}), "write .csv or .jsonl");
  CHECK_ERROR(check_vector_output(directory / "v.txt", {}), "must end in");
  CHECK_ERROR(check_vector_output(directory / "absent/v.csv", {}), "No such file");
  CHECK(std::filesystem::is_empty(directory.path()));
  AtomicFileWriter(directory.file("kept", "old")).write("new");
  CHECK(read_file(directory / "kept", 10) == "old");

  namespace fs = std::filesystem;
  const fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(directory.file("v.csv", ""), owner_only);
  write_embeddings(directory / "v.csv", {{"a"}, 1, {1}});
  CHECK(fs::status(directory / "v.csv").permissions() == owner_only);
}

}  // namespace hopgrad::test
