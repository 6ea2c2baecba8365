#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include "base/error.h"
#include "control/formats/dnsmasq/option_line.h"
#include "control/services/host_files/host_file_service.h"
#include "control/sys/warnings.h"
#include "tests/dataplane/boot_fixture.h"

namespace leasehold::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

const std::string site = R"(
[boot.default]
uefi-x64 = 'from-profile.efi'
[[subnet]]
cidr = '10.0.0.0/24'
tags = ['subnet-a']
options = { routers = ['10.0.0.1'], dns-servers = ['10.0.0.53'] }
[[subnet.pool]]
range = '10.0.0.100-10.0.0.199'
[[subnet]]
cidr = 'fd00::/64'
[[subnet.pool]]
range = 'fd00::100-fd00::1ff'
)";

class DnsmasqFiles : public testing::Test {
 protected:
  DnsmasqFiles() {
    fs::create_directory(directory / "hosts");
    fs::create_directory(directory / "opts");
    write("host", "");
  }
  ~DnsmasqFiles() override { fs::remove_all(directory); }

  void write(const std::string& name, const std::string& content) {
    std::ofstream(directory / name) << content;
    follower.step(0ms);
  }
  void remove(const std::string& name) {
    fs::remove(directory / name);
    follower.step(0ms);
  }
  std::string problems() const { return warnings.all().empty() ? "" : warnings.all().front(); }
  Reply4 offer(uint32_t number, const Buffer& asked) {
    return ask(server, Machine4(number).discover().asking_for(asked));
  }
  Drop silence_to(uint32_t number) { return silence(server, Machine4(number).discover()); }

  const fs::path directory = make_directory();
  TestServer server{site};
  sys::Warnings warnings;
  services::HostFileService follower{server.get(),
                                     &warnings,
                                     {.hosts_dirs = {directory / "hosts"},
                                      .hosts_files = {directory / "host"},
                                      .opts_dirs = {directory / "opts"}}};
};

TEST_F(DnsmasqFiles, IronicsTagsChooseTheFileOfEachStage) {
  write("opts/node",
        "tag:n1,tag:!ipxe,67,snponly.efi\ntag:n1,tag:ipxe,67,http://c/${mac:hexhyp}\n"
        "tag:n1,66,10.0.0.9\ntag:n1,150,10.0.0.9\ntag:n1,255,10.0.0.9\n"
        "tag:n1,tag:!ipxe6,59,tftp://[fd00::9]/snponly.efi\ntag:n1,tag:ipxe6,59,http://[fd00::9]/"
        "boot.ipxe\n");
  write("hosts/node", "52:54:00:00:00:01,set:n1,set:ironic\n");
  Machine4 node(1);
  Machine4 stranger(2);
  node.options = stranger.options = firmware4(7);
  const Reply4 first = ask(server, node.discover());
  EXPECT_EQ(file_of(first), "snponly.efi");
  EXPECT_EQ(first.siaddr(), ip("10.0.0.9"));
  EXPECT_EQ(first.option(66), text("10.0.0.9"));
  EXPECT_EQ(file_of(ask(server, node.discover().with(175, {1, 1, 1}))), "http://c/${mac:hexhyp}");
  EXPECT_EQ(file_of(ask(server, stranger.discover())), "from-profile.efi");
  EXPECT_EQ(ask(server, Machine4(1).discover()).option(150), wire(ip("10.0.0.9")));

  const Dhcp6 solicit = Client6(server, 1).message(Type6::solicit).with(6, be16(59));
  EXPECT_EQ(ask(server, solicit).options.find(59), text("tftp://[fd00::9]/snponly.efi"));
  EXPECT_EQ(ask(server, solicit.with(15, join({be16(4), text("iPXE")}))).options.find(59),
            text("http://[fd00::9]/boot.ipxe"));
  EXPECT_EQ(problems(), "");
}

TEST_F(DnsmasqFiles, AnExactMacBeatsAWildcardAndANarrowWildcardAWideOne) {
  write("hosts/unknown", "*:*:*:*:*:*,ignore\n");
  write("hosts/one", "52:54:00:00:00:01\n");
  write("hosts/block", "52:54:00:00:01:*,5m\n");
  EXPECT_EQ(offer(1, {}).number(51), 600);
  EXPECT_EQ(offer(0x101, {}).number(51), 300);
  EXPECT_EQ(silence_to(2), Drop::ignored);
  write("hosts/one", "52:54:00:00:00:01,ignore\n");
  remove("hosts/unknown");
  EXPECT_EQ(silence_to(1), Drop::ignored);
  EXPECT_EQ(offer(2, {}).type(), Type4::offer);
}

TEST_F(DnsmasqFiles, NeutronsLinesForEachFamilyAreOneHost) {
  write("host",
        "52:54:00:00:00:01,tag:dhcpv6,host-a.local.,[fd00::10],[fd00::11],set:port-1\n"
        "52:54:00:00:00:01,host-a.local.,10.0.0.10,set:port-1\n");
  write("opts/all",
        "tag:port-1,option:mtu,9000\noption:mtu,1400\noption:ntp-server,10.0.0.123\n"
        "tag:subnet-a,option:mtu,1450\ntag:subnet-a,option:router\n"
        "tag:port-1,option6:domain-search,a.example\n");
  const Reply4 own = offer(1, {3, 6, 12, 26, 42});
  EXPECT_EQ(own.yiaddr(), ip("10.0.0.10"));
  EXPECT_EQ(own.option(12), text("host-a"));
  EXPECT_EQ(own.option(26), be16(9000));
  EXPECT_EQ(own.address(42), ip("10.0.0.123"));
  EXPECT_EQ(own.address(6), ip("10.0.0.53"));
  EXPECT_FALSE(own.has(3));
  EXPECT_EQ(offer(2, {26}).option(26), be16(1450));
  EXPECT_EQ(Client6(server, 1).acquire(), ip("fd00::10"));
}

TEST_F(DnsmasqFiles, OfTwoLinesThatFitTheLaterWins) {
  write("hosts/one", "52:54:00:00:00:01,set:a,set:b\n");
  write("opts/one", "tag:a,15,first\ntag:b,15,second\ntag:b,17,/first\ntag:a,17,/second\n");
  EXPECT_EQ(offer(1, {15, 17}).option(15), text("second"));
  EXPECT_EQ(offer(1, {15, 17}).option(17), text("/second"));
}

TEST_F(DnsmasqFiles, ALeaseWhoseLineGoesDrainsToItsEnd) {
  write("host", "52:54:00:00:00:01,10.0.0.10\n");
  const Address address = Client4(server, 1).acquire();
  write("host.new", "# nobody\n");
  fs::rename(directory / "host.new", directory / "host");
  follower.step(0ms);
  server.advance(601);
  EXPECT_THAT(server.events_for(address),
              ElementsAre(Event::granted, Event::draining, Event::expired));
}

TEST_F(DnsmasqFiles, AFileThatIsBeingRewrittenKeepsItsOldLinesUntilItIsClosed) {
  write("hosts/one", "52:54:00:00:00:01,ignore\n");
  std::ofstream(directory / "hosts/one") << "52:54:00:00:00:01,ignore # again\n";
  std::ofstream emptied(directory / "hosts/one");
  follower.step(0ms);
  EXPECT_EQ(silence_to(1), Drop::ignored);
  emptied.close();
  follower.step(0ms);
  EXPECT_EQ(offer(1, {}).type(), Type4::offer);
}

TEST_F(DnsmasqFiles, ABadLineIsReportedAndSpoilsNothingElse) {
  write("host",
        "52:54:00:00:00:01,10.0.0.10\n52:54:00:00:00,10.0.0.11\n52:54:00:00:00:03,10.0.0.10\n"
        "52:54:00:00:00:04,10.0.0.1\n\n52:54:00:00:00:05,10.0.0.15\n");
  write("opts/bad", "option:rooter,10.0.0.1\n15,good\n");
  EXPECT_THAT(problems(), AllOf(HasSubstr("host:2: \"52:54:00:00:00\" is no MAC"),
                                HasSubstr("host:3: address 10.0.0.10 belongs to"),
                                HasSubstr("host:4: address 10.0.0.1 is the server's own"),
                                HasSubstr("bad:1: unknown option")));
  EXPECT_EQ(offer(1, {}).yiaddr(), ip("10.0.0.10"));
  EXPECT_EQ(offer(5, {15}).yiaddr(), ip("10.0.0.15"));
  EXPECT_EQ(offer(5, {15}).option(15), text("good"));
  write("host", "52:54:00:00:00:03,10.0.0.10\n");
  remove("opts/bad");
  EXPECT_EQ(problems(), "");
}

TEST_F(DnsmasqFiles, ALineThatClashedComesIntoForceWhenItsRivalGoes) {
  write("hosts/a", "52:54:00:00:00:01,10.0.0.10\n");
  write("hosts/b", "52:54:00:00:00:02,10.0.0.10\n");
  remove("hosts/a");
  EXPECT_EQ(offer(2, {}).yiaddr(), ip("10.0.0.10"));
}

TEST_F(DnsmasqFiles, AHostOfTheConfigurationWinsForAsLongAsItIsThere) {
  write("hosts/a", "52:54:00:00:00:01,10.0.0.10,node\n");
  EXPECT_THROW(server.change_hosts({.remove = {"node"}}), server::ChangeRejected);
  server.apply(site +
               "[[host]]\nname = 'node'\nmac = '52:54:00:00:00:01'\naddress = '10.0.0.20'\n");
  follower.step(0ms);
  EXPECT_EQ(offer(1, {}).yiaddr(), ip("10.0.0.20"));
  EXPECT_THAT(problems(), HasSubstr("a:1: MAC 52:54:00:00:00:01 belongs to host \"node\""));
  server.apply(site);
  follower.step(0ms);
  EXPECT_EQ(offer(1, {}).yiaddr(), ip("10.0.0.10"));
}

TEST_F(DnsmasqFiles, FilesAsPeopleSaveThemWorkAndEditorsLeftoversAreSkipped) {
  write("hosts/a",
        "\xef\xbb\xbf"
        "52-54-00-00-00-0A , 10.0.0.10 # rack 1\r\n10.0.0.11,5254.0000.000b,id:*,INFINITE");
  for (const std::string name : {".a.swp", "a~", "#a#"})
    write("hosts/" + name, "52:54:00:00:00:0a,ignore\n");
  EXPECT_EQ(offer(10, {}).yiaddr(), ip("10.0.0.10"));
  EXPECT_EQ(offer(11, {}).number(51), infinite);
  EXPECT_EQ(problems(), "");
}

TEST_F(DnsmasqFiles, ZerosSpoilOnlyTheirLineAndAMissingFileIsReported) {
  write("host", std::string(3, '\0') + "\n52:54:00:00:00:01,10.0.0.10\n");
  EXPECT_THAT(problems(), HasSubstr("host:1: the line has a zero byte"));
  EXPECT_EQ(offer(1, {}).yiaddr(), ip("10.0.0.10"));
  remove("host");
  EXPECT_THAT(problems(), HasSubstr("host: there is no such file"));
}

TEST_F(DnsmasqFiles, ADirectoryThatIsNamedAsAFileIsFollowedAsADirectory) {
  std::ofstream(directory / "hosts/a") << "52:54:00:00:00:01,ignore\n";
  services::HostFileService(server.get(), nullptr, {.hosts_files = {directory / "hosts"}})
      .step(0ms);
  EXPECT_EQ(silence_to(1), Drop::ignored);
}

TEST_F(DnsmasqFiles, ADirectoryMayGoAndComeBack) {
  write("hosts/a", "52:54:00:00:00:01,ignore\n");
  fs::rename(directory / "hosts", directory / "aside");
  follower.step(0ms);
  EXPECT_THAT(problems(), HasSubstr("hosts: No such file or directory"));
  EXPECT_EQ(offer(1, {}).type(), Type4::offer);
  fs::rename(directory / "aside", directory / "hosts");
  follower.step(0ms);
  EXPECT_EQ(silence_to(1), Drop::ignored);
}

TEST(DnsmasqOptionLine, ValuesAreEncodedAsDnsmasqDoes) {
  const std::pair<std::string, Buffer> cases[] = {
      {"option:classless-static-route,10.1.0.0/16,10.0.0.1,10.2.0.0/24,0.0.0.0",
       hex("100a010a000001180a020000000000")},
      {"249,0.0.0.0/0,10.0.0.1", hex("000a000001")},
      {"option6:dns-server,[fd00::53]", wire(ip("fd00::53"))},
      {"option:ip-forward-enable,1", {1}},
      {"43,1:02:ab", {1, 2, 0xab}},
      {"224,300", be16(300)},
      {"224,1i", be32(1)},
      {"211,30i", be32(30)},
      {"224,10.0.0.9", wire(ip("10.0.0.9"))},
      {R"(224,"10.0.0.9")", text("10.0.0.9")},
      {R"(17, "/a #b,c" # why)", text("/a #b,c")},
      {"67,boot#1", text("boot#1")},
  };
  for (const auto& [line, value] : cases)
    EXPECT_EQ(formats::dnsmasq::parse_option_line(line, 1).option.value, value) << line;
}

TEST(DnsmasqOptionLine, WhatCannotBeHonouredIsRefused) {
  for (const char* line :
       {"6,0.0.0.0", "51,600", "59,300", "encap:175,1,1", "tag:a", "3,10.0.0.300",
        "121,10.1.0.0/16", "17,\"open", "256,1", "26,70000", "router,10.0.0.1"})
    EXPECT_THROW(formats::dnsmasq::parse_option_line(line, 1), Error) << line;
}

}  // namespace
}  // namespace leasehold::test
