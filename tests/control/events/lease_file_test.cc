#include <sys/fsuid.h>
#include <sys/stat.h>

#include <fstream>
#include <thread>

#include "control/services/lease_file/lease_file_service.h"
#include "control/sys/atomic_write.h"
#include "tests/dataplane/fixture4.h"
#include "tests/support/client6.h"

namespace leasehold::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

std::string content_of(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

class LeaseFiles : public testing::Test {
 protected:
  ~LeaseFiles() override { fs::remove_all(directory); }

  void start() { file.emplace(server.get(), warnings, path).write_if_missing(); }
  std::string current() {
    file->step();
    return content_of(path);
  }
  std::string line_of(const Client4& client, const std::string& name = "*") {
    return std::to_string(server.row(client.address)->ends) + ' ' + to_string(client.mac) + ' ' +
           to_string(client.address) + ' ' + name + " *\n";
  }

  const fs::path directory = make_directory();
  fs::path path = directory / "leases";
  TestServer server{direct() + subnet("fd00::/64", "lease-time = 'infinite'") + pool("fd00::100")};
  Client4 a{server, 1};
  Client4 b{server, 2};
  sys::Warnings warnings;
  std::optional<services::LeaseFileService> file;
};

TEST_F(LeaseFiles, IsThereForEverybodyFromTheStartWhateverTheUmask) {
  path = directory / "new/leases";
  const mode_t earlier = umask(077);
  start();
  umask(earlier);
  EXPECT_EQ(fs::file_size(path), 0U);
  EXPECT_EQ(fs::status(path).permissions(), fs::perms{0644});
  EXPECT_EQ(fs::status(path.parent_path()).permissions(), fs::perms{0755});
}

TEST_F(LeaseFiles, HasIpv4ThenTheDuidThenIpv6) {
  start();
  Client6 six(server, 3);
  six.acquire();
  a.options = {{12, text("node-1")}};
  a.acquire();
  EXPECT_EQ(current(), line_of(a, "node-1") + "duid " + to_hex(server_duid()) +
                           "\n0 1 fd00::100 * " + to_hex(six.duid) + '\n');
}

TEST_F(LeaseFiles, KeepsWhatDrainsAndDropsWhatEnds) {
  start();
  a.acquire();
  b.acquire();
  EXPECT_EQ(current(), line_of(a) + line_of(b));
  a.decline();
  server.apply(subnet("10.0.0.0/24"));
  EXPECT_EQ(current(), line_of(b));
  server.advance(601);
  EXPECT_EQ(current(), "");
}

TEST_F(LeaseFiles, ClientsNameCannotAddAFieldOrALine) {
  start();
  a.options = {{12, text("two words\n\nmore")}};
  a.acquire();
  EXPECT_EQ(current(), line_of(a));
}

TEST_F(LeaseFiles, IsWrittenOnlyAfterAChangeOrItsRemoval) {
  a.acquire();
  start();
  fs::create_hard_link(path, directory / "first");
  file->step();
  EXPECT_TRUE(fs::equivalent(path, directory / "first"));
  fs::remove(path);
  EXPECT_EQ(current(), line_of(a));
}

TEST_F(LeaseFiles, WhatIsNoRegularFileIsLeftAloneWithAWarningUntilItIsGone) {
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  start();
  a.acquire();
  file->step();
  EXPECT_TRUE(fs::is_fifo(path));
  EXPECT_THAT(warnings.all(), ElementsAre(HasSubstr("not a regular file")));
  fs::remove(path);
  EXPECT_EQ(current(), line_of(a));
  EXPECT_THAT(warnings.all(), IsEmpty());
}

TEST_F(LeaseFiles, AnotherServersLeasesAreCopiedAsideOnce) {
  const std::string theirs = "0 52:54:00:00:00:09 10.0.0.9 * *\n";
  std::ofstream(path) << theirs;
  start();
  a.acquire();
  EXPECT_EQ(current(), line_of(a));
  start();
  EXPECT_EQ(current(), line_of(a));
  EXPECT_EQ(content_of(directory / "leases.before-leasehold"), theirs);
  EXPECT_EQ(std::distance(fs::directory_iterator(directory), {}), 2);
}

TEST_F(LeaseFiles, WhatTheOldServerGrantedOrRenewedAfterAWayBackIsCopiedAsideToo) {
  a.acquire();
  start();
  const std::string renewed = "0" + current().substr(current().find(' '));
  const std::string granted = line_of(a) + "0 52:54:00:00:00:09 10.0.0.9 * *\n";
  for (const std::string& theirs : {renewed, granted}) {
    std::ofstream(path) << theirs;
    start();
    EXPECT_EQ(current(), line_of(a));
  }
  EXPECT_EQ(content_of(directory / "leases.before-leasehold"), renewed);
  EXPECT_EQ(content_of(directory / "leases.before-leasehold-2"), granted);
}

TEST_F(LeaseFiles, InADirectoryThatIsNotWritableReadersStillGetOneWholeVersion) {
  const std::array versions{std::string(200'000, 'a'), std::string(50'000, 'b')};
  const uid_t owner = geteuid() == 0 ? 65534 : geteuid();  // root may write anywhere
  std::ofstream(path) << versions[0];
  ASSERT_EQ(chown(path.c_str(), owner, -1), 0);
  fs::permissions(directory, fs::perms{0555});

  std::atomic<bool> is_done = false;
  const std::jthread writer([&] {
    setfsuid(owner);
    for (size_t turn = 0; turn < 200; ++turn)
      EXPECT_NO_THROW(sys::write_atomically(path, versions[turn % 2]));
    is_done = true;
  });
  size_t torn = 0;
  while (!is_done) {
    if (std::ranges::count(versions, content_of(path)) == 0) ++torn;
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  fs::permissions(directory, fs::perms{0700});
  EXPECT_EQ(torn, 0U);
  EXPECT_TRUE(content_of(path) == versions[1]);
}

}  // namespace
}  // namespace leasehold::test
