#include "datasets/io/files.hpp"
#include "datasets/load.hpp"
#include "tests/support/program.hpp"

#ifdef HOPGRAD_DOWNLOADS

#include <httplib.h>

#include <atomic>
#include <thread>

namespace hopgrad::test {
namespace {

constexpr const char* kHelloChecksum = "ce013625030ba8dba906f756967f9e9ca394464a";

// Answers every request on a loopback port of its own.
class Server {
 public:
  explicit Server(const httplib::Server::Handler& handler,
                  std::unique_ptr<httplib::Server> server = std::make_unique<httplib::Server>())
      : server_(std::move(server)) {
    server_->Get(".*", handler);
    port_ = server_->bind_to_any_port("127.0.0.1");
    REQUIRE(port_ > 0);
    thread_ = std::thread([this] { server_->listen_after_bind(); });
    while (!server_->is_running()) std::this_thread::yield();
  }
  ~Server() {
    server_->stop();
    thread_.join();
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  std::string url(const std::string& scheme = "http") const {
    return scheme + "://127.0.0.1:" + std::to_string(port_);
  }

 private:
  std::unique_ptr<httplib::Server> server_;
  std::thread thread_;
  int port_;
};

class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name) {
    if (const char* previous = std::getenv(name)) previous_ = previous;
    setenv(name, value.c_str(), 1);
  }
  ~ScopedVariable() { previous_ ? setenv(name_, previous_->c_str(), 1) : unsetenv(name_); }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;

 private:
  const char* name_;
  std::optional<std::string> previous_;
};

void serve_hello(const httplib::Request& request, httplib::Response& response) {
  if (request.path == "/hello") return response.set_content("hello\n", "text/plain");
  if (request.path == "/other") return response.set_content("other\n", "text/plain");
  if (request.path == "/moved") return response.set_redirect("/hello");
  if (request.path == "/cut") {
    return response.set_content_provider(6, "text/plain",
                                         [](std::size_t, std::size_t, httplib::DataSink& sink) {
                                           sink.write("hel", 3);
                                           return false;
                                         });
  }
  response.status = 404;
}

}  // namespace

TEST_CASE("a download follows redirects and reports progress") {
  const Server server(serve_hello);
  const TemporaryDirectory directory;
  Size arrived = 0;
  download_file(server.url() + "/moved", kHelloChecksum, directory / "file",
                [&](std::string_view, Size received, Size) { arrived = received; });
  CHECK(read_file(directory / "file", 100) == "hello\n");
  CHECK(arrived == 6);
}

TEST_CASE("a failed download leaves no file") {
  const Server server(serve_hello);
  const TemporaryDirectory directory;
  const auto fetch = [&](const char* path, const DownloadProgress& progress = {}) {
    download_file(server.url() + path, kHelloChecksum, directory / "file", progress);
  };
  CHECK_ERROR(fetch("/other"), "its checksum is");
  CHECK_ERROR(fetch("/absent"), "404");
  CHECK_ERROR(fetch("/cut"), "bytes");
  CHECK_ERROR(fetch("/hello", [](std::string_view, Size, Size) { throw Error("stop"); }), "stop");
  CHECK(std::filesystem::is_empty(directory.path()));
}

TEST_CASE("a download is retried after a temporary error, but not after a permanent one") {
  std::atomic<int> request_count = 0;
  const Server server([&](const httplib::Request& request, httplib::Response& response) {
    httplib::Request changed = request;
    ++request_count;
    if (request_count == 1) changed.path = "/cut";
    serve_hello(changed, response);
    if (request_count == 2) response.status = 503;
  });
  const TemporaryDirectory directory;
  download_file(server.url() + "/hello", kHelloChecksum, directory / "file");
  CHECK(read_file(directory / "file", 100) == "hello\n");
  CHECK(request_count == 3);
  CHECK_ERROR(download_file(server.url() + "/absent", kHelloChecksum, directory / "file"), "404");
  CHECK(request_count == 4);
}

TEST_CASE("certificates are found where the running system keeps them") {
  const TemporaryDirectory root;
  const ScopedVariable curl_bundle("CURL_CA_BUNDLE", "");
  const ScopedVariable openssl_bundle("SSL_CERT_FILE", "");
  CHECK(find_certificate_bundle(root.path()).empty());
  create_directories(root / "etc/pki/tls/certs");
  const std::filesystem::path bundle = root.file("etc/pki/tls/certs/ca-bundle.crt", "");
  CHECK(find_certificate_bundle(root.path()) == bundle);
}

TEST_CASE("an https download trusts the certificates of SSL_CERT_FILE") {
  const TemporaryDirectory directory;
  const std::string certificate = directory / "certificate.pem";
  const std::string key = directory / "key.pem";
  REQUIRE(run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test "
              "-addext subjectAltName=IP:127.0.0.1 -out " +
              certificate + " -keyout " + key)
              .status == 0);
  const Server server(serve_hello,
                      std::make_unique<httplib::SSLServer>(certificate.c_str(), key.c_str()));
  const auto fetch = [&] {
    download_file(server.url("https") + "/hello", kHelloChecksum, directory / "file");
  };
  const ScopedVariable curl_bundle("CURL_CA_BUNDLE", "");
  CHECK_ERROR(fetch(), "certificate");
  const ScopedVariable openssl_bundle("SSL_CERT_FILE", certificate);
  CHECK_ERROR(fetch(), "no error");
}

TEST_CASE("a named data set that cannot be downloaded names the files and their directory") {
  const Server server(serve_hello);
  const TemporaryDirectory directory;
  const std::string message =
      capture_error_message([&] { load_dataset("cora", {directory.path(), server.url()}); });
  CHECK_CONTAINS(message, "ind.cora.allx ind.cora.ally ind.cora.graph ind.cora.test.index");
  CHECK_CONTAINS(message, "from " + server.url() + "/kimiyoung/planetoid/");
  CHECK_CONTAINS(message, "put them in " + quote_path(directory / "planetoid"));
}

TEST_CASE("real data: Cora is downloaded once, with the right checksums" *
          doctest::skip(!has_real_data())) {
  const std::filesystem::path source = DatasetCache::from_environment().directory / "planetoid";
  std::atomic<int> requests = 0;
  const Server server([&](const httplib::Request& request, httplib::Response& response) {
    ++requests;
    const auto name = std::filesystem::path(request.path).filename();
    response.set_content(read_file(source / name, 1 << 20), "application/octet-stream");
  });
  const TemporaryDirectory directory;
  for (int i = 0; i < 2; ++i) {
    CHECK(load_dataset("cora", {directory / "new", server.url()}).graph.get_node_count() == 2708);
  }
  CHECK(requests == 8);
}

}  // namespace hopgrad::test

#else

TEST_CASE("a build without downloads throws an error that names the cause") {
  CHECK_ERROR(hopgrad::download_file("", "", ""), "without downloads");
}

#endif
