#include "datasets/io/download.hpp"

#include "kernels/error.hpp"

#ifdef HOPGRAD_DOWNLOADS

#include <curl/curl.h>
#include <fmt/format.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <exception>
#include <memory>
#include <thread>

#include "datasets/io/files.hpp"

namespace hopgrad {
namespace {

constexpr std::size_t kMaxDownloadBytes = 256U << 20U;
constexpr long kTimeoutSeconds = 30;
constexpr int kMaxAttempts = 4;
constexpr std::chrono::milliseconds kFirstRetryDelay{250};  // doubles with each retry

class TransientError : public Error {
 public:
  using Error::Error;
};

bool is_transient(CURLcode code, long http_status) {
  constexpr std::array kNetworkErrors = {CURLE_COULDNT_RESOLVE_HOST, CURLE_COULDNT_CONNECT,
                                         CURLE_OPERATION_TIMEDOUT,   CURLE_PARTIAL_FILE,
                                         CURLE_GOT_NOTHING,          CURLE_SEND_ERROR,
                                         CURLE_RECV_ERROR,           CURLE_HTTP2,
                                         CURLE_HTTP2_STREAM,         CURLE_SSL_CONNECT_ERROR};
  return std::ranges::contains(kNetworkErrors, code) || http_status == 408 || http_status == 429 ||
         http_status >= 500;
}

// Exceptions must not pass through libcurl, so its callbacks store them here.
struct Transfer {
  std::string file;
  const DownloadProgress& progress;
  std::string bytes;
  std::exception_ptr failure;

  template <class F>
  bool try_callback(const F& f) noexcept {
    try {
      f();
    } catch (...) {
      failure = std::current_exception();
    }
    return !failure;
  }
};

std::size_t append_response(char* data, std::size_t /*one*/, std::size_t count, void* context) {
  auto& transfer = *static_cast<Transfer*>(context);
  const bool stored = transfer.try_callback([&] {
    if (transfer.bytes.size() + count > kMaxDownloadBytes) {
      throw Error(
          fmt::format("the server sent more than the limit of {} MiB", kMaxDownloadBytes >> 20U));
    }
    transfer.bytes.append(data, count);
  });
  return stored ? count : 0;
}

int report_progress(void* context, curl_off_t total, curl_off_t received, curl_off_t /*to_send*/,
                    curl_off_t /*sent*/) {
  auto& transfer = *static_cast<Transfer*>(context);
  return transfer.try_callback([&] { transfer.progress(transfer.file, received, total); }) ? 0 : 1;
}

void fetch_url(const std::string& url, Transfer& transfer) {
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle(curl_easy_init(),
                                                                   curl_easy_cleanup);
  CURL* curl = handle.get();
  if (!curl) throw Error("libcurl could not start");
  std::array<char, CURL_ERROR_SIZE> reason{};
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  if (const std::filesystem::path bundle = find_certificate_bundle(); !bundle.empty()) {
    curl_easy_setopt(curl, CURLOPT_CAINFO, bundle.c_str());
  }
  if (const char* directory = std::getenv("SSL_CERT_DIR")) {
    curl_easy_setopt(curl, CURLOPT_CAPATH, directory);
  }
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 5L);
  curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, kTimeoutSeconds);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, kTimeoutSeconds);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, reason.data());
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, append_response);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, report_progress);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, transfer.progress ? 0L : 1L);
  const CURLcode code = curl_easy_perform(curl);
  if (transfer.failure) std::rethrow_exception(transfer.failure);
  if (code == CURLE_OK) return;
  long http_status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &http_status);
  const char* message = reason[0] != 0 ? reason.data() : curl_easy_strerror(code);
  if (is_transient(code, http_status)) throw TransientError(message);
  throw Error(message);
}

void fetch_with_retries(const std::string& url, Transfer& transfer) {
  auto delay = kFirstRetryDelay;
  for (int attempt = 1;; ++attempt, delay *= 2) {
    try {
      transfer.bytes.clear();
      return fetch_url(url, transfer);
    } catch (const TransientError& error) {
      if (attempt == kMaxAttempts) {
        throw Error(fmt::format("{}, after {} attempts", error.what(), kMaxAttempts));
      }
    }
    std::this_thread::sleep_for(delay);
  }
}

std::string compute_git_blob_id(std::string_view bytes) {
  const std::string blob = fmt::format("blob {}{}{}", bytes.size(), '\0', bytes);
  std::array<unsigned char, 20> digest{};
  EVP_Digest(blob.data(), blob.size(), digest.data(), nullptr, EVP_sha1(), nullptr);
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace

std::filesystem::path find_certificate_bundle(const std::filesystem::path& root) {
  for (const char* variable : {"CURL_CA_BUNDLE", "SSL_CERT_FILE"}) {
    if (const char* path = std::getenv(variable); path && *path != 0) return path;
  }
  for (const char* path : {"etc/ssl/certs/ca-certificates.crt",  // Debian, Arch, Gentoo
                           "etc/pki/tls/certs/ca-bundle.crt",    // RHEL, Amazon Linux
                           "etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Fedora
                           "etc/ssl/ca-bundle.pem",                             // SUSE
                           "etc/ssl/cert.pem"}) {
    std::error_code ignored_error;
    if (exists(root / path, ignored_error)) return root / path;
  }
  return {};
}

void download_file(const std::string& url, std::string_view checksum,
                   const std::filesystem::path& path, const DownloadProgress& progress) {
  Transfer transfer{path.filename().string(), progress, {}, {}};
  fetch_with_retries(url, transfer);
  if (const std::string actual = compute_git_blob_id(transfer.bytes); actual != checksum) {
    throw Error(fmt::format("its checksum is {}, expected {}", actual, checksum));
  }
  write_file(path, transfer.bytes);
}

}  // namespace hopgrad

#else

void hopgrad::download_file(const std::string& /*url*/, std::string_view /*checksum*/,
                            const std::filesystem::path& /*path*/,
                            const DownloadProgress& /*progress*/) {
  throw Error("this build was made without downloads");
}

#endif
