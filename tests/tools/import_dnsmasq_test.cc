#include "tests/tools/import_fixture.h"

namespace leasehold::test {
namespace {

using ImportDnsmasq = Importing<formats::FileFormat::dnsmasq>;

const std::string range = "dhcp-range=10.0.0.100,10.0.0.199\n";

TEST_F(ImportDnsmasq, AHostWithANameAndNoAddressDrawsANote) {
  convert(range + "dhcp-host=52:54:00:00:00:01,node-1\n");
  EXPECT_THAT(notes, has_note("a:2", "/etc/hosts"));
}

TEST_F(ImportDnsmasq, AFileThatIsNamedByTwoPathsIsReadOnce) {
  files["d/b"] = range;
  serve("conf-dir=d\n", range);
  EXPECT_EQ(offer(1).yiaddr(), ip("10.0.0.100"));
}

TEST_F(ImportDnsmasq, TagsChooseTheBootFile) {
  serve(sample("dnsmasq.conf"));
  EXPECT_EQ(file_for(firmware(0)), "/undionly.kpxe");
  EXPECT_EQ(file_for(firmware(7)), "snponly.efi");
  EXPECT_EQ(file_for(firmware(9)), "snponly.efi");
  EXPECT_EQ(file_for(firmware(16, "HTTPClient")), "http://10.0.0.1/shim.efi");
  EXPECT_EQ(file_for(ipxe(7)), "http://10.0.0.1/ipxe/${mac:hexhyp}?uuid=${uuid}");
  EXPECT_EQ(url_for(7), "tftp://[fd00::1]/snponly.efi");
  EXPECT_EQ(url_for(7, true), "http://[fd00::1]/boot.ipxe");
  EXPECT_THAT(notes, ElementsAre(AllOf(StartsWith("a:5: "), HasSubstr("TFTP"))));
}

TEST_F(ImportDnsmasq, ATaggedOptionBeatsAPlainOneAndAnEmptyOneIsNotSent) {
  serve(sample("dnsmasq.conf"));
  EXPECT_EQ(option_for(1, 42), wire(ip("10.0.0.5")));
  EXPECT_THAT(option_for(1, 6), IsEmpty());
  EXPECT_EQ(offer(1, {{55, {1}}}).option(26), be16(9000));
  EXPECT_EQ(option_for(1, 15), text("lab.example"));
  EXPECT_THAT(config, AllOf(HasSubstr("router-advertisements"), Not(HasSubstr("default-route"))));
}

TEST_F(ImportDnsmasq, AHostKeepsItsAddressesNameTimeAndTheOptionsOfItsTag) {
  serve(sample("dnsmasq.conf"));
  EXPECT_EQ(offer(2).yiaddr(), ip("10.0.0.10"));
  EXPECT_EQ(offer(2).number(51), infinite);
  EXPECT_EQ(option_for(2, 12), text("node-2"));
  EXPECT_EQ(option_for(2, 17), text("/srv/node-2"));
  EXPECT_THAT(option_for(1, 17), IsEmpty());
  EXPECT_EQ(Client6(*server, 2).acquire(), ip("fd00::10"));
  EXPECT_FALSE(is_served(3));
}

TEST_F(ImportDnsmasq, TheDefaultsComeFromTheInterface) {
  job.own_addresses = {{"eth0", prefix("10.0.0.1/22")}};
  serve(range + "dhcp-option=42,0.0.0.0");
  EXPECT_EQ(option_for(1, 1), wire(ip("255.255.252.0")));
  for (const uint8_t code : {3, 6, 42}) EXPECT_EQ(option_for(1, code), wire(ip("10.0.0.1")));
  EXPECT_EQ(offer(1).number(51), 3600U);
  EXPECT_THAT(notes, ElementsAre(HasSubstr("for DNS")));
}

TEST_F(ImportDnsmasq, OnAnotherMachineTheDefaultsAreNoted) {
  job.own_addresses.clear();
  convert(range);
  EXPECT_THAT(notes, AllOf(has_note("a:1", "/24 is a guess"), has_note("a:1", "option routers"),
                           has_note("a:1", "option dns-servers")));
}

TEST_F(ImportDnsmasq, IgnoringTheUnknownLeavesTheHosts) {
  serve(range + "dhcp-ignore=tag:!known\ndhcp-host=52:54:00:00:00:02");
  EXPECT_FALSE(is_served(1));
  EXPECT_TRUE(is_served(2));
}

TEST_F(ImportDnsmasq, ARangeWithATagServesOnlyThoseWhoHaveIt) {
  serve("dhcp-mac=set:one,52:54:00:00:00:01\ndhcp-range=tag:one,10.0.0.100,10.0.0.109,45m");
  EXPECT_EQ(offer(1).number(51), 2700U);
  EXPECT_FALSE(is_served(2));
}

TEST_F(ImportDnsmasq, AProxyOffersTheFirstServiceOfEachArchitecture) {
  serve(R"(dhcp-range=10.0.0.0,proxy
           pxe-service=x86PC,"Install, or not",pxelinux
           pxe-service=x86PC,"Disk"
           pxe-service=X86-64_EFI,"Install",grub.efi,10.0.0.9)");
  EXPECT_FALSE(offer(1, firmware(0)).yiaddr());
  EXPECT_EQ(file_for(firmware(0)), "pxelinux.0");
  EXPECT_EQ(file_for(firmware(7)), "grub.efi");
  EXPECT_THAT(notes, ElementsAre(AllOf(StartsWith("a:3: "), HasSubstr("menu"))));
  EXPECT_EQ(offer(1, firmware(7)).siaddr(), ip("10.0.0.9"));
  EXPECT_EQ(offer(1, firmware(0)).siaddr(), ip("10.0.0.1"));
}

TEST_F(ImportDnsmasq, SubOptionsAreJoined) {
  serve(range +
        "dhcp-option=vendor:AP,1,10.0.0.8\ndhcp-option=vendor:AP,2,\"x\"\n"
        "dhcp-option=encap:175,176,1b\ndhcp-option=encap:175,191,hunter2");
  EXPECT_EQ(option_for(1, 43, {{60, text("AP-3")}}), hex("01040a000008020178"));
  EXPECT_EQ(option_for(1, 175), hex("b00101"));
  EXPECT_THAT(notes, has_note("a:5", "secret"));
}

TEST_F(ImportDnsmasq, ItsFilesAreFollowedWithTheTagsThatTheyMayName) {
  convert(
      "dhcp-range=set:rack,10.0.0.0,static\ndhcp-hostsdir=/h\ndhcp-optsfile=/o\n"
      "dhcp-optsfile=/p\ndhcp-leasefile=/l\ndhcp-script=/s\ndhcp-match=set:efi,93,7");
  for (const char* line : {R"(hosts-dir = "/h")", R"(opts-file = ["/o", "/p"])",
                           R"(lease-file = "/l")", R"(dnsmasq-script = "/s")", R"(tags = ["rack"])",
                           "name = \"efi\"\nmatch.arch = \"uefi-x64\""})
    EXPECT_THAT(config, HasSubstr(line));
  EXPECT_THAT(notes, Not(Contains(StartsWith("check"))));
}

TEST_F(ImportDnsmasq, ADirectoryIsReadWithoutItsBackups) {
  files = {{"d/1.conf", range}, {"d/1.conf~", "?"}, {"d/2.bak", "?"}, {"d/3.conf", "\nfoo=1"}};
  serve("conf-dir=d,.bak");
  EXPECT_TRUE(is_served(1));
  EXPECT_THAT(notes, has_note("d/3.conf:2", "unknown"));
}

TEST_F(ImportDnsmasq, ABrokenFileIsRefusedWithItsLine) {
  EXPECT_THAT(failure_of("\ndhcp-range=10.0.0.100"), StartsWith("a:2: the range has no end"));
  EXPECT_THAT(failure_of("dhcp-boot=\"x"), StartsWith("a:1: a quote is not closed"));
  EXPECT_THAT(failure_of("subnet 10.0.0.0 {"), StartsWith("a:1: the line is no directive"));
}

}  // namespace
}  // namespace leasehold::test
