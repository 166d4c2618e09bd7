#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <sys/socket.h>
#include <unistd.h>

#include <thread>

#include "core/error.h"
#include "core/time.h"
#include "metastore/metastore.h"
#include "metastore/testing.h"

namespace freshet::metastore {
namespace {

/// A loopback port that refuses connections, or else takes them and says nothing.
class MutePort {
 public:
  explicit MutePort(bool listens) {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    socklen_t size = sizeof address;
    EXPECT_EQ(bind(socket_, reinterpret_cast<sockaddr*>(&address), size), 0);
    getsockname(socket_, reinterpret_cast<sockaddr*>(&address), &size);
    port_ = ntohs(address.sin_port);
    if (listens) listen(socket_, 1);
  }
  ~MutePort() { close(socket_); }

  [[nodiscard]] MetastoreUrl::Server server() const { return {"127.0.0.1", port_}; }
  [[nodiscard]] int Accept() const { return accept(socket_, nullptr, nullptr); }

 private:
  int socket_ = socket(AF_INET, SOCK_STREAM, 0);
  int port_;
};

TEST(MetastoreConnection, NamesEveryServerThatItTriedAndPrintsNothing) {
  const MutePort one(false);
  const MutePort other(false);
  testing::internal::CaptureStderr();
  try {
    FindTables({.servers = {one.server(), other.server()}}, {});
    ADD_FAILURE() << "It connected.";
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::kDisconnected);
    for (const MutePort* port : {&one, &other}) {
      EXPECT_THAT(error.what(), testing::HasSubstr(std::to_string(port->server().port)));
    }
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST(MetastoreConnection, ASilentServerHoldsUpNeitherAStopNorTheRegistrysEnd) {
  const MutePort silent(true);
  std::stop_source stop;
  auto registry = OpenRegistry({.servers = {silent.server()}}, "task", stop.get_token());
  registry->Register(Partitioned("orders", TableFormat::kHive));
  const int client = silent.Accept();
  const auto start = SteadyClock::now();

  std::jthread flusher([&] { registry->Flush(); });
  stop.request_stop();
  flusher.join();
  registry.reset();

  EXPECT_LT(SteadyClock::now() - start, std::chrono::seconds(4));
  close(client);
}

}  // namespace
}  // namespace freshet::metastore
