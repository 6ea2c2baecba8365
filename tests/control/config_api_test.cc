#include "tests/control/config_fixture.h"

namespace leasehold::config {
namespace {

// `listen` is at line 6.
std::string listening_on(const std::string& address) {
  return v4_file + "[api]\nlisten = '" + address + "'\ntoken-file = '/token'\n";
}

TEST(ApiTable, NeedsTlsExceptOnLoopback) {
  for (const char* loopback : {"127.0.0.1:8067", "[::1]:8067"})
    EXPECT_EQ(valid_config(listening_on(loopback)).server.api.value().listen.port, 8067);
  for (const char* open : {"10.0.0.1:8067", "0.0.0.0:8067", "[::]:8067"}) {
    expect_one_error(listening_on(open), 6, "needs TLS");
    expect_one_error(listening_on(open) + "certificate-file = '/c'\n", 5, "no key-file");
    valid_config(listening_on(open) + "certificate-file = '/c'\nkey-file = '/k'\n");
  }
}

TEST(ApiTable, NeedsATokenInAFileOfItsOwn) {
  expect_one_error(v4_file + "[api]\nlisten = '127.0.0.1:1'\n", 5, "no token-file");
  expect_one_error(listening_on("127.0.0.1:1") + "token = 'x'\n", 8, "is a secret");
}

TEST(ApiTable, MistakeInItKeepsTheServerFromStarting) {
  for (const char* bad : {"8067", "127.0.0.1", "127.0.0.1:0", "::1:80", "localhost:80", ":"}) {
    expect_one_error(listening_on(bad), 6, "not an address and a port");
    EXPECT_FALSE(parse_config(listening_on(bad), "f.toml").server_readable);
  }
}

}  // namespace
}  // namespace leasehold::config
