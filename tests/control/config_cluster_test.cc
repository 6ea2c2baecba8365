#include "control/config/difference.h"
#include "control/config/schema.h"
#include "tests/control/config_fixture.h"

namespace leasehold::config {
namespace {

using testing::ElementsAre;

// `etcd` is on line 8, and what follows on line 9.
std::string member_of(const std::string& etcd) {
  return v4_file + "[cluster]\nname = 'site-a'\nnode = 'pxe-1.lab'\netcd = " + etcd + "\n";
}

const std::string plain = member_of("'http://10.0.0.5:2379'");
const std::string secure = member_of("'https://10.0.0.5:2379'");

TEST(ClusterTable, NeedsOnlyItsNamesAndEtcd) {
  EXPECT_FALSE(valid_config(v4_file).server.cluster);
  const ClusterConfig cluster =
      valid_config(member_of("['http://10.0.0.5:2379/', 'http://[fd00::5]:2379']"))
          .server.cluster.value();
  EXPECT_EQ(cluster.name, "site-a");
  EXPECT_EQ(cluster.node, "pxe-1.lab");
  EXPECT_THAT(cluster.etcd, ElementsAre("http://10.0.0.5:2379", "http://[fd00::5]:2379"));
  EXPECT_EQ(cluster.takeover_time, 3U);
  EXPECT_EQ(cluster.log_bytes, 128U << 20);
  expect_one_error(v4_file + "[cluster]\nname = 'a'\netcd = 'http://e:2379'\n", 5, "no node");
}

TEST(ClusterTable, GraceIsAnHourUnlessItIsSetOrOff) {
  const auto grace_of = [](const std::string& keys) {
    return valid_config(plain + keys).server.cluster.value().grace;
  };
  EXPECT_EQ(grace_of(""), 3600U);
  EXPECT_EQ(grace_of("grace = '7d'\n"), 7U * 24 * 3600);
  EXPECT_EQ(grace_of("grace = 'off'\n"), 0U);
  expect_one_error(plain + "grace = 'infinite'\n", 9, "1s to 7d");
  expect_one_error(plain + "founding-wait = '0s'\n", 9, "write \"off\"");
  expect_one_error(plain + "api-url = 'pxe-1:8067'\n", 9, "is not the URL");
}

TEST(ClusterTable, WriteBehindRateIsANumberOrOff) {
  const auto rate_of = [](const std::string& keys) {
    return valid_config(plain + keys).server.cluster.value().write_behind_rate;
  };
  EXPECT_EQ(rate_of(""), 20'000U);
  EXPECT_EQ(rate_of("write-behind-rate = 1\n"), 1U);
  EXPECT_EQ(rate_of("write-behind-rate = 'off'\n"), 0U);
  expect_one_error(plain + "write-behind-rate = 0\n", 9, "\"off\" for never");
  expect_one_error(plain + "write-behind-rate = '20k'\n", 9, "is not a whole number");
}

TEST(ClusterTable, NameCannotReachIntoAnotherClustersKeys) {
  for (const std::string& name : {std::string("a/log"), std::string("a b"), std::string(65, 'a')}) {
    expect_one_error(
        v4_file + "[cluster]\nname = '" + name + "'\nnode = 'n'\netcd = 'http://e:2379'\n", 6,
        "is not a name");
  }
}

TEST(ClusterTable, EtcdIsAListOfUrls) {
  for (const char* bad : {"'10.0.0.5:2379'", "'http://10.0.0.5:2379/v3'", "'unix:///run/etcd'"})
    expect_one_error(member_of(bad), 8, "is not the URL of an etcd member");
  expect_one_error(member_of("'http://a:2379,http://b:2379'"), 8, "write a list");
  expect_one_error(member_of("[]"), 8, "1 to 16");
  expect_one_error(member_of("['https://a:2379', 'http://b:2379']"), 8, "mixes");
}

TEST(ClusterTable, PasswordIsRefusedAndNotShown) {
  for (const std::string& text :
       {member_of("'http://me:hunter2@e:2379'"), plain + "password = 'hunter2'\n"}) {
    EXPECT_THAT(parse_config(text, "f.toml").errors,
                ElementsAre(testing::AllOf(testing::HasSubstr("password-file"),
                                           testing::Not(testing::HasSubstr("hunter2")))));
  }
}

TEST(ClusterTable, CredentialsComeInPairsAndCertificatesNeedTls) {
  valid_config(secure + "ca-file = '/a'\ncertificate-file = '/c'\nkey-file = '/k'\n" +
               "user = 'u'\npassword-file = '/p'\n");
  expect_one_error(secure + "certificate-file = '/c'\n", 5, "no key-file");
  expect_one_error(secure + "password-file = '/p'\n", 5, "no user");
  expect_one_error(plain + "ca-file = '/a'\n", 9, "https://");
}

TEST(ClusterTable, TimeAndSizeHaveBounds) {
  valid_config(plain + "takeover-time = '10m'\nlog-size = '64KiB'\n");
  for (const char* bad : {"takeover-time = 2", "takeover-time = 'infinite'", "log-size = '63KiB'",
                          "log-size = '2GiB'"})
    expect_one_error(plain + bad + "\n", 9, "out of range");
}

// It would otherwise serve alone, beside its cluster.
TEST(ClusterTable, MistakeInItKeepsTheServerFromStarting) {
  const std::string keys = "\nname = 'a'\nnode = 'n'\netcd = 'http://e:2379'\n";
  for (const std::string& text :
       {member_of("'e'"), member_of("['http://e:2379'"), plain + "nod = 1\n",
        v4_file + "[cluster" + keys, v4_file + "[[cluster]]" + keys, v4_file + "[clutser]" + keys,
        v4_file + "[Cluster]" + keys}) {
    EXPECT_FALSE(parse_config(text, "f.toml").server_readable) << text;
    EXPECT_FALSE(parse_settings(text)) << text;
  }
}

TEST(ClusterTable, ChangeWaitsForARestart) {
  EXPECT_THAT(needs_restart(valid_config(plain), valid_config(secure)), ElementsAre("cluster"));
}

}  // namespace
}  // namespace leasehold::config
