#include "snapshot/object_store/http_connection.h"

#include <absl/strings/ascii.h>
#include <curl/curl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <utility>

#include "base/error.h"
#include "snapshot/object_store/cancel.h"
#include "snapshot/object_store/s3_signature.h"

namespace weir {
namespace {

// Null if libcurl has its own. It names those of the machine that built it, and may have moved.
const char* SystemCertificates() {
  static const char* const kFile = []() -> const char* {
    const char* own = curl_version_info(CURLVERSION_NOW)->cainfo;
    if (own == nullptr || access(own, R_OK) == 0) return nullptr;
    constexpr std::array kUsual = {"/etc/ssl/certs/ca-certificates.crt",
                                   "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"};
    for (const char* file : kUsual) {
      if (access(file, R_OK) == 0) return file;
    }
    return kUsual.front();  // For the error to name.
  }();
  return kFile;
}

// A page of 1,000 keys of the greatest length, all escaped, takes under 4 MiB.
constexpr std::size_t kLargestKeptBody = 16 << 20;
constexpr std::size_t kMostHeaders = 1000;
constexpr long kBufferBytes = 256 << 10;

template <auto Free>
struct Freeing {
  void operator()(auto* handle) const { Free(handle); }
};
using EasyHandle = std::unique_ptr<CURL, Freeing<curl_easy_cleanup>>;
using MultiHandle = std::unique_ptr<CURLM, Freeing<curl_multi_cleanup>>;
using HeaderList = std::unique_ptr<curl_slist, Freeing<curl_slist_free_all>>;

bool IsTransient(CURLcode code) {
  switch (code) {
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_SEND_ERROR:
    case CURLE_SEND_FAIL_REWIND:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_WEIRD_SERVER_REPLY:
      return true;
    default:
      return false;
  }
}

bool HasBody(const HttpRequest& request) {
  return request.method == "PUT" || request.method == "POST";
}

// What libcurl's callbacks share during one attempt.
struct Transfer {
  static int OnRequest(void* self, char*, char*, int, int) {
    auto& transfer = *static_cast<Transfer*>(self);
    ++transfer.attempt.traffic.requests;
    return CURL_PREREQFUNC_OK;
  }

  static std::size_t OnRead(char* out, std::size_t, std::size_t room, void* self) {
    auto& transfer = *static_cast<Transfer*>(self);
    const std::size_t count = std::min(room, transfer.request.body_bytes - transfer.offset);
    if (count == 0) return 0;
    transfer.attempt.status = transfer.request.read_body(transfer.offset, {out, count});
    if (!transfer.attempt.status.ok()) return CURL_READFUNC_ABORT;
    transfer.offset += count;
    transfer.attempt.traffic.bytes_sent += count;
    return count;
  }

  static int OnSeek(void* self, curl_off_t offset, int origin) {
    if (origin != SEEK_SET || offset != 0) return CURL_SEEKFUNC_CANTSEEK;
    static_cast<Transfer*>(self)->offset = 0;
    return CURL_SEEKFUNC_OK;
  }

  static std::size_t OnHeader(char* bytes, std::size_t, std::size_t count, void* self) {
    auto& transfer = *static_cast<Transfer*>(self);
    HttpReply& reply = transfer.attempt.reply;
    const std::string line(bytes, count);
    if (line.starts_with("HTTP/")) {
      long code = 0;
      curl_easy_getinfo(transfer.easy, CURLINFO_RESPONSE_CODE, &code);
      reply = {.code = static_cast<int>(code)};  // Forgets an interim reply.
    } else if (const std::size_t colon = line.find(':'); colon != std::string::npos) {
      std::string value = line.substr(colon + 1);
      absl::StripAsciiWhitespace(&value);
      reply.headers[absl::AsciiStrToLower(line.substr(0, colon))] = std::move(value);
    }
    return reply.headers.size() <= kMostHeaders ? count : 0;
  }

  static std::size_t OnBody(char* bytes, std::size_t, std::size_t count, void* self) {
    auto& [request, easy, attempt, offset] = *static_cast<Transfer*>(self);
    if (count == 0) return 0;
    if (attempt.reply.succeeded() && request.receive) {
      attempt.status = request.receive(attempt.reply, {bytes, count});
    } else if (attempt.reply.body.size() + count <= kLargestKeptBody) {
      attempt.reply.body.append(bytes, count);
    } else {
      attempt.status = {StatusCode::kIoError, "the reply is too large to be one of S3"};
    }
    attempt.reply.body_bytes += count;
    attempt.traffic.bytes_received += count;
    return attempt.status.ok() ? count : 0;
  }

  const HttpRequest& request;
  CURL* easy;
  HttpAttempt attempt;
  std::uint64_t offset = 0;  // In the request's body.
};

// The multi handle holds the open connection, and lets another thread interrupt a wait.
class CurlConnection final : public HttpConnection {
 public:
  CurlConnection(const S3Settings& settings, MultiHandle multi, EasyHandle easy)
      : settings_(settings), multi_(std::move(multi)), easy_(std::move(easy)) {
    curl_multi_setopt(multi_.get(), CURLMOPT_MAXCONNECTS, 1L);
  }

  HttpAttempt Exchange(const HttpRequest& request, const S3Credentials& keys, Deadline& deadline,
                       FunctionRef<void()> on_progress, const std::stop_token& cancel) override {
    Result<std::vector<std::string>> headers = HeadersOf(request, keys);
    if (!headers.ok()) return {std::move(headers).status()};
    Transfer transfer{request, easy_.get()};
    curl_easy_reset(easy_.get());
    refusal_ = CURLE_OK;
    reason_[0] = '\0';
    SetTransport();
    SetRequest(transfer, *headers);
    if (refusal_ != CURLE_OK || curl_multi_add_handle(multi_.get(), easy_.get()) != CURLM_OK) {
      return {Error(StatusCode::kIoError, "libcurl {} cannot make the request: {}",
                    curl_version_info(CURLVERSION_NOW)->version, curl_easy_strerror(refusal_))};
    }
    const CURLcode code = Run(transfer, deadline, on_progress, cancel);
    HttpAttempt& attempt = transfer.attempt;
    long connections = 0;
    curl_easy_getinfo(easy_.get(), CURLINFO_NUM_CONNECTS, &connections);
    attempt.traffic.connections = connections;
    attempt.traffic.requests = std::max<std::uint64_t>(attempt.traffic.requests, 1);
    if (code != CURLE_OK && attempt.status.ok()) {
      attempt.status = Error(StatusCode::kIoError, "{}{}",
                             reason_[0] != '\0' ? reason_.data() : curl_easy_strerror(code),
                             code == CURLE_SSL_CACERT_BADFILE
                                 ? "; set AWS_CA_BUNDLE to a file of certificates to trust"
                                 : "");
      attempt.transient = IsTransient(code);
    }
    curl_multi_remove_handle(multi_.get(), easy_.get());
    return std::move(attempt);
  }

 private:
  void Set(CURLoption option, auto value) {
    if (refusal_ == CURLE_OK) refusal_ = curl_easy_setopt(easy_.get(), option, value);
  }

  // Redirects stay off, so that credentials go to the endpoint alone.
  void SetTransport() {
    Set(CURLOPT_ERRORBUFFER, reason_.data());
    Set(CURLOPT_NOSIGNAL, 1L);
#if LIBCURL_VERSION_NUM >= 0x075700
    Set(CURLOPT_QUICK_EXIT, 1L);  // Cancelling does not wait for a name lookup.
#endif
    Set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    Set(CURLOPT_BUFFERSIZE, kBufferBytes);
    Set(CURLOPT_UPLOAD_BUFFERSIZE, kBufferBytes);
    Set(CURLOPT_USERAGENT, "weir");
    Set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    if (IsOnThisMachine()) Set(CURLOPT_PROXY, "");
    const char* trusted =
        settings_.ca_bundle.empty() ? SystemCertificates() : settings_.ca_bundle.c_str();
    if (trusted != nullptr) Set(CURLOPT_CAINFO, trusted);
  }

  // A proxy would take such an address for its own.
  bool IsOnThisMachine() const {
    return std::ranges::any_of(
        std::array{"://127.0.0.1:", "://localhost:", "://[::1]:"},
        [&](const char* host) { return settings_.endpoint.find(host) != std::string::npos; });
  }

  // Signed for each attempt, because a signature soon expires.
  Result<std::vector<std::string>> HeadersOf(const HttpRequest& request,
                                             const S3Credentials& keys) const {
    std::vector<std::string> headers = request.headers;
    if (HasBody(request)) headers.emplace_back("Content-Type: application/octet-stream");
    if (keys.access_key_id.empty()) return headers;
    return SignHeaders(request.method, request.url, headers, keys, settings_.region,
                       std::chrono::system_clock::now());
  }

  void SetRequest(Transfer& transfer, const std::vector<std::string>& headers) {
    const HttpRequest& request = transfer.request;
    headers_.reset();
    for (const std::string& header : headers) AddHeader(header);
    if (HasBody(request)) {
      // As an upload, even a small body would wait a round trip for "100 Continue".
      Set(CURLOPT_POST, 1L);
      Set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body_bytes));
    }
    if (request.method == "HEAD") Set(CURLOPT_NOBODY, 1L);
    Set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
    Set(CURLOPT_URL, request.url.c_str());
    Set(CURLOPT_PATH_AS_IS, 1L);  // As it was signed.
    Set(CURLOPT_HTTPHEADER, headers_.get());
    Set(CURLOPT_PREREQFUNCTION, &Transfer::OnRequest);
    Set(CURLOPT_READFUNCTION, &Transfer::OnRead);
    Set(CURLOPT_SEEKFUNCTION, &Transfer::OnSeek);
    Set(CURLOPT_HEADERFUNCTION, &Transfer::OnHeader);
    Set(CURLOPT_WRITEFUNCTION, &Transfer::OnBody);
    for (const CURLoption option : {CURLOPT_PREREQDATA, CURLOPT_READDATA, CURLOPT_SEEKDATA,
                                    CURLOPT_HEADERDATA, CURLOPT_WRITEDATA}) {
      Set(option, &transfer);
    }
  }

  void AddHeader(const std::string& header) {
    curl_slist* list = curl_slist_append(headers_.get(), header.c_str());
    if (list == nullptr) refusal_ = CURLE_OUT_OF_MEMORY;
    if (!headers_) headers_.reset(list);
  }

  CURLcode Run(Transfer& transfer, Deadline& deadline, FunctionRef<void()> on_progress,
               const std::stop_token& cancel) {
    const std::stop_callback wake(cancel, [&] { curl_multi_wakeup(multi_.get()); });
    Deadline::Clock::time_point last_heard = Deadline::Clock::now();
    std::uint64_t moved = 0;
    while (!cancel.stop_requested()) {
      int count = 0;
      if (curl_multi_perform(multi_.get(), &count) != CURLM_OK) return CURLE_FAILED_INIT;
      const auto now = Deadline::Clock::now();
      const HttpReply& reply = transfer.attempt.reply;
      const std::uint64_t position = transfer.offset + (reply.succeeded() ? reply.body_bytes : 0);
      if (std::exchange(moved, position) != position) {
        last_heard = now;
        deadline.Reach(position);
        on_progress();
      }
      if (const CURLMsg* end = curl_multi_info_read(multi_.get(), &count)) return end->data.result;
      const auto left =
          std::chrono::ceil<std::chrono::milliseconds>(deadline.EndOfSilence(last_heard) - now);
      if (left.count() <= 0) return CURLE_OPERATION_TIMEDOUT;
      const int wait = static_cast<int>(std::min<std::int64_t>(left.count(), 1000));
      if (curl_multi_poll(multi_.get(), nullptr, 0, wait, nullptr) != CURLM_OK) {
        return CURLE_FAILED_INIT;
      }
    }
    transfer.attempt.status = CheckCancelled(cancel);
    return CURLE_ABORTED_BY_CALLBACK;
  }

  const S3Settings& settings_;
  std::array<char, CURL_ERROR_SIZE> reason_{};
  CURLcode refusal_ = CURLE_OK;  // Of the first option that libcurl did not take.
  HeaderList headers_;
  MultiHandle multi_;
  EasyHandle easy_;
};

}  // namespace

std::string_view HttpReply::Header(std::string_view name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? std::string_view() : found->second;
}

Result<std::unique_ptr<HttpConnection>> HttpConnection::Create(const S3Settings& settings) {
  // Never undone, because the host may use libcurl too.
  static const bool initialized = curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
  MultiHandle multi(initialized ? curl_multi_init() : nullptr);
  EasyHandle easy(initialized ? curl_easy_init() : nullptr);
  if (!multi || !easy) {
    return Status(StatusCode::kIoError, "libcurl cannot start: out of memory or file descriptors");
  }
  return std::make_unique<CurlConnection>(settings, std::move(multi), std::move(easy));
}

}  // namespace weir
