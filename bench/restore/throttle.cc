// A slow link in front of an HTTP server on loopback. It prints its own port, and forwards all
// bytes unchanged until it is killed.
//
//   weir-throttle TARGET_PORT [MEGABITS_PER_SECOND [MILLISECONDS_PER_REQUEST]]

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <cstdio>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <thread>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;

// One direction. Connections take turns on it, a piece at a time.
class Wire {
 public:
  explicit Wire(int megabits) : bytes_per_second_(megabits * 1e6 / 8) {}

  // Half a millisecond's worth at 1 Gbit/s.
  std::size_t piece_bytes() const {
    return static_cast<std::size_t>(std::clamp(bytes_per_second_ / 1000, 1500.0, 65536.0));
  }

  void Carry(std::size_t bytes) {
    // A thread that wakes late may catch up, or one connection could never fill the wire.
    constexpr std::chrono::milliseconds kCredit(2);
    const std::chrono::duration<double> time(static_cast<double>(bytes) / bytes_per_second_);
    std::unique_lock lock(mutex_);
    const Clock::time_point arrival = busy_until_ =
        std::max(busy_until_, Clock::now() - kCredit) + std::chrono::ceil<Clock::duration>(time);
    lock.unlock();
    std::this_thread::sleep_until(arrival);
  }

 private:
  const double bytes_per_second_;
  std::mutex mutex_;
  Clock::time_point busy_until_;
};

struct Link {
  int target_port;
  std::chrono::milliseconds delay;
  Wire up;
  Wire down;
};

sockaddr_in Loopback(int port) {
  return {.sin_family = AF_INET,
          .sin_port = htons(static_cast<std::uint16_t>(port)),
          .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

bool SendAll(int socket, std::span<const char> bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = TEMP_FAILURE_RETRY(send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL));
    if (sent <= 0) return false;
    bytes = bytes.subspan(sent);
  }
  return true;
}

void Forward(int from, int to, Wire& wire, const auto& before_piece) {
  const int on = 1;
  setsockopt(to, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  std::vector<char> piece(wire.piece_bytes());
  while (true) {
    const ssize_t size = TEMP_FAILURE_RETRY(recv(from, piece.data(), piece.size(), 0));
    if (size <= 0) break;
    before_piece();
    wire.Carry(size);
    if (!SendAll(to, std::span(piece).first(size))) break;
  }
  shutdown(to, SHUT_WR);
}

// A request begins with the first bytes after the server has spoken, so HTTP needs no parsing.
void Serve(int client, Link& link) {
  const int server = socket(AF_INET, SOCK_STREAM, 0);
  const sockaddr_in address = Loopback(link.target_port);
  if (connect(server, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) {
    std::atomic<bool> expects_request = true;
    const std::jthread replies([&] {
      Forward(server, client, link.down, [&] { expects_request = true; });
      shutdown(client, SHUT_RD);
    });
    Forward(client, server, link.up, [&] {
      if (expects_request.exchange(false)) std::this_thread::sleep_for(link.delay);
    });
  }
  close(server);
  close(client);
}

std::optional<int> Number(std::string_view text, int least, int most) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  const bool valid = error == std::errc() && end == text.end() && number >= least && number <= most;
  return valid ? std::optional(number) : std::nullopt;
}

}  // namespace

int main(int argc, char** argv) {
  const std::optional<int> port = Number(argc > 1 ? argv[1] : "", 1, 65535);
  const std::optional<int> megabits = Number(argc > 2 ? argv[2] : "1000", 1, 1'000'000);
  const std::optional<int> delay = Number(argc > 3 ? argv[3] : "15", 0, 60'000);
  if (!port || !megabits || !delay || argc > 4) {
    std::fputs("usage: weir-throttle TARGET_PORT [MEGABITS_PER_SECOND [MILLISECONDS]]\n", stderr);
    return 2;
  }
  static Link link = {*port, std::chrono::milliseconds(*delay), Wire(*megabits), Wire(*megabits)};

  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address = Loopback(0);
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (bind(listener, generic, size) == 0 && listen(listener, SOMAXCONN) == 0 &&
      getsockname(listener, generic, &size) == 0) {
    std::printf("%d\n", ntohs(address.sin_port));
    std::fflush(stdout);
    while (true) {
      const int client = accept(listener, nullptr, nullptr);
      if (client < 0 && errno != EINTR && errno != ECONNABORTED) break;
      if (client >= 0) std::thread(Serve, client, std::ref(link)).detach();
    }
  }
  std::perror("weir-throttle");
  return 1;
}
