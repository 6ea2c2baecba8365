#include "control/config/schema.h"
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
  expect_one_error(v4_file + "[api]\nlisten = '127.0.0.1:1'\n", 5, "no token");
  expect_one_error(listening_on("127.0.0.1:1") + "token = 'x'\n", 8, "is a secret");
}

// Four lines.
std::string token_table(const std::string& name, const std::string& file, const std::string& role) {
  return "[[api.token]]\nname = '" + name + "'\nfile = '" + file + "'\nrole = '" + role + "'\n";
}

TEST(ApiTable, TokenFileIsAnAdminBesideTheNamedTokens) {
  const std::string text = listening_on("127.0.0.1:1") + token_table("ci", "/ci", "hosts");
  EXPECT_THAT(valid_config(text).server.api.value().files.tokens,
              testing::ElementsAre(TokenConfig{"token-file", "/token", http::AccessRole::admin},
                                   TokenConfig{"ci", "/ci", http::AccessRole::hosts}));
}

TEST(ApiTable, EachTokenHasARoleAndANameAndAFileOfItsOwn) {
  const std::string first = listening_on("127.0.0.1:1") + token_table("ci", "/ci", "hosts");
  expect_one_error(first + token_table("ci", "/other", "read"), 13, "name is that of another");
  expect_one_error(first + token_table("other", "/token", "read"), 14, "file is that of another");
  expect_one_error(first + token_table("other", "/other", "root"), 15, "read, hosts or admin");
  expect_one_error(first + "[[api.token]]\nname = 'a'\nfile = '/a'\n", 12, "has no role");
}

TEST(ApiTable, OnlyTheAddressAndTheUseOfTlsNeedARestart) {
  const std::string plain = listening_on("127.0.0.1:1");
  const std::string secure = plain + "key-file = '/k'\ncertificate-file = ";
  const auto needs = [](const std::string& running, const std::string& wanted) {
    return !needs_restart(valid_config(running), valid_config(wanted)).empty();
  };
  EXPECT_FALSE(needs(plain, plain + token_table("ci", "/ci", "hosts")));
  EXPECT_FALSE(needs(secure + "'/a'", secure + "'/b'"));
  EXPECT_TRUE(needs(plain, secure + "'/a'"));
  EXPECT_TRUE(needs(plain, listening_on("127.0.0.1:2")));
  EXPECT_TRUE(needs(v4_file, plain));
}

TEST(ApiTable, MistakeInItKeepsTheServerFromStarting) {
  for (const char* bad : {"8067", "127.0.0.1", "127.0.0.1:0", "::1:80", "localhost:80", ":"}) {
    expect_one_error(listening_on(bad), 6, "not an address and a port");
    EXPECT_FALSE(parse_config(listening_on(bad), "f.toml").server_readable);
  }
}

}  // namespace
}  // namespace leasehold::config
