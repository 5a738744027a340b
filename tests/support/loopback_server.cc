#include "support/loopback_server.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <optional>
#include <stdexcept>
#include <string_view>

#include "snapshot/object_store/percent_coding.h"

namespace weir::test {
namespace {

using Delivery = ServerReply::Delivery;

// Takes what comes before the separator, or everything, off the front of the text.
std::string TakeUntil(std::string_view& text, std::string_view separator) {
  std::string front(text.substr(0, text.find(separator)));
  text.remove_prefix(std::min(text.size(), front.size() + separator.size()));
  return front;
}

bool ReceiveMore(int socket, std::string& bytes) {
  std::array<char, 64 << 10> buffer;
  const ssize_t count = TEMP_FAILURE_RETRY(recv(socket, buffer.data(), buffer.size(), 0));
  if (count > 0) bytes.append(buffer.data(), count);
  return count > 0;
}

void SendAll(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL));
    if (count <= 0) return;
    bytes.remove_prefix(count);
  }
}

std::optional<ServerRequest> Receive(int socket) {
  std::string bytes;
  while (bytes.find("\r\n\r\n") == std::string::npos) {
    if (!ReceiveMore(socket, bytes)) return std::nullopt;
  }
  std::string_view rest = bytes;
  ServerRequest request{.method = TakeUntil(rest, " ")};
  const std::string target = TakeUntil(rest, " ");
  std::string_view query = target;
  request.path = PercentDecode(TakeUntil(query, "?"));
  while (!query.empty()) {
    const std::string name = TakeUntil(query, "=");
    std::string value = TakeUntil(query, "&");
    std::ranges::replace(value, '+', ' ');
    request.query[name] = PercentDecode(value);
  }
  TakeUntil(rest, "\r\n");
  while (!rest.starts_with("\r\n")) {
    std::string name = TakeUntil(rest, ": ");
    for (char& c : name) c = static_cast<char>(std::tolower(c));
    request.headers[name] = TakeUntil(rest, "\r\n");
  }
  request.body = rest.substr(2);
  if (request.headers.contains("expect")) SendAll(socket, "HTTP/1.1 100 Continue\r\n\r\n");
  const std::size_t length = std::stoull("0" + FieldOf(request.headers, "content-length"));
  while (request.body.size() < length) {
    if (!ReceiveMore(socket, request.body)) return std::nullopt;
  }
  return request;
}

void Send(int socket, ServerReply reply, bool with_body) {
  if (reply.delivery == Delivery::kHangUp) return;
  if (reply.delivery == Delivery::kSilence) {
    std::string ignored;
    while (ReceiveMore(socket, ignored)) ignored.clear();
    return;
  }
  reply.headers.emplace("Content-Length", std::to_string(reply.body.size()));
  std::string bytes = "HTTP/1.1 " + std::to_string(reply.code) + " Mock\r\n";
  for (const auto& [name, value] : reply.headers) bytes += name + ": " + value + "\r\n";
  bytes += "\r\n";
  if (reply.delivery == Delivery::kHalfTheBody) reply.body.resize(reply.body.size() / 2);
  if (with_body) bytes += reply.body;
  SendAll(socket, bytes);
}

}  // namespace

std::string FieldOf(const Fields& fields, const std::string& name) {
  const auto found = fields.find(name);
  return found == fields.end() ? "" : found->second;
}

LoopbackServer::LoopbackServer(Handler handler)
    : handler_(std::move(handler)), listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof(address);
  if (bind(listener_, generic, size) != 0 || listen(listener_, SOMAXCONN) != 0 ||
      getsockname(listener_, generic, &size) != 0) {
    throw std::runtime_error("cannot listen on loopback");
  }
  port_ = ntohs(address.sin_port);
  acceptor_ = std::jthread([this] { AcceptClients(); });
}

LoopbackServer::~LoopbackServer() {
  shutdown(listener_, SHUT_RDWR);
  acceptor_.join();
  close(listener_);
  {
    const std::lock_guard lock(mutex_);
    for (const Client& client : clients_) {
      if (client.socket >= 0) shutdown(client.socket, SHUT_RDWR);
    }
  }
  for (Client& client : clients_) client.thread.join();
}

LoopbackServer::Connections LoopbackServer::connections() const {
  const std::lock_guard lock(mutex_);
  return connections_;
}

void LoopbackServer::LimitConnections(int limit) {
  const std::lock_guard lock(mutex_);
  limit_ = limit;
}

void LoopbackServer::AcceptClients() {
  while (true) {
    const int socket = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC);
    if (socket < 0 && (errno == EINTR || errno == ECONNABORTED)) continue;
    if (socket < 0) return;
    const std::lock_guard lock(mutex_);
    clients_.remove_if([](const Client& client) { return client.socket < 0; });
    if (limit_ > 0 && connections_.open >= limit_) {
      ++connections_.refused;
      close(socket);
      continue;
    }
    ++connections_.accepted;
    ++connections_.open;
    const int on = 1;
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
    Client& client = clients_.emplace_back(Client{socket});
    client.thread = std::jthread([this, &client] { Serve(client); });
  }
}

void LoopbackServer::Serve(Client& client) {
  while (const std::optional<ServerRequest> request = Receive(client.socket)) {
    ServerReply reply = handler_(*request);
    const bool keep_open = reply.delivery == Delivery::kWhole;
    Send(client.socket, std::move(reply), request->method != "HEAD");
    if (!keep_open) break;
  }
  const std::lock_guard lock(mutex_);
  shutdown(client.socket, SHUT_RDWR);  // A forked child may hold the socket too.
  close(client.socket);
  client.socket = -1;
  --connections_.open;
}

}  // namespace weir::test
