#pragma once

#include <cstddef>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <thread>

namespace weir::test {

using Fields = std::map<std::string, std::string>;

// Empty if there is no such field.
std::string FieldOf(const Fields& fields, const std::string& name);

struct ServerRequest {
  std::string method;
  std::string path;  // Decoded, as the query is.
  Fields query;
  Fields headers;  // Names in lower case.
  std::string body;
};

struct ServerReply {
  enum class Delivery { kWhole, kHalfTheBody, kHangUp, kSilence };

  int code = 200;
  std::string body;
  Fields headers;
  Delivery delivery = Delivery::kWhole;
};

// Just enough HTTP/1.1 for libcurl, on a free port of 127.0.0.1, with a thread per connection.
class LoopbackServer {
 public:
  using Handler = std::function<ServerReply(const ServerRequest&)>;

  struct Connections {
    int accepted = 0;
    int refused = 0;
    int open = 0;
  };

  explicit LoopbackServer(Handler handler);
  ~LoopbackServer();
  LoopbackServer(const LoopbackServer&) = delete;
  LoopbackServer& operator=(const LoopbackServer&) = delete;

  std::string url() const { return "http://127.0.0.1:" + std::to_string(port_); }
  Connections connections() const;
  // Further ones are closed at once. Zero for no limit.
  void LimitConnections(int limit);

 private:
  struct Client {
    int socket;  // Negative once it is closed.
    std::jthread thread;
  };

  void AcceptClients();
  void Serve(Client& client);

  Handler handler_;
  int listener_;
  int port_ = 0;
  mutable std::mutex mutex_;
  int limit_ = 0;
  Connections connections_;
  std::list<Client> clients_;
  std::jthread acceptor_;
};

}  // namespace weir::test
