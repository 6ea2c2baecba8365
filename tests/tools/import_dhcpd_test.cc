#include "tests/tools/import_fixture.h"

namespace leasehold::test {
namespace {

using ImportDhcpd = Importing<formats::FileFormat::dhcpd>;

std::string subnet(const std::string& body = "range 10.0.0.100 10.0.0.199;") {
  return "subnet 10.0.0.0 netmask 255.255.255.0 { " + body + " }\n";
}

const std::string phones =
    "class \"phones\" { match if substring(option vendor-class-identifier, 0, 5) = \"phone\"; }\n";
const std::vector<Option4> phone{{60, text("phone-7")}};

TEST_F(ImportDhcpd, EachArchitectureGetsWhatTheChainOfMaasGaveIt) {
  serve(sample("maas.conf"), sample("maas6.conf"));
  const std::map<uint16_t, std::string> by_architecture{
      {0, "lpxelinux.0"},    {7, "bootx64.efi"}, {9, "bootx64.efi"},    {11, "bootaa64.efi"},
      {12, "bootppc64.bin"}, {14, "pxelinux.0"}, {31, "boots390x.bin"}, {27, "lpxelinux.0"}};
  for (const auto& [number, file] : by_architecture) {
    EXPECT_EQ(file_for(firmware(number)), file) << number;
    EXPECT_EQ(file_for(ipxe(number)), "http://10.0.0.1:5248/ipxe.cfg") << number;
  }
  EXPECT_EQ(file_for(firmware(19, "HTTPClient")), "http://10.0.0.1:5248/images/bootaa64.efi");
  EXPECT_EQ(offer(1, firmware(16, "HTTPClient")).option(60), text("HTTPClient"));
  EXPECT_EQ(offer(1, firmware(7)).siaddr(), ip("10.0.0.9"));
  EXPECT_EQ(url_for(7), "tftp://[fd00::1]/bootx64.efi");
  EXPECT_EQ(url_for(11), "tftp://[fd00::1]/bootaa64.efi");
  EXPECT_EQ(url_for(11, true), "http://[fd00::1]:5248/ipxe.cfg");
}

TEST_F(ImportDhcpd, TheBranchesOfMaasKeepTheirOptionsAndItsClassItsLeaseTime) {
  serve(sample("maas.conf"));
  EXPECT_EQ(offer(1, firmware(0)).option(210), text("http://10.0.0.1:5248/"));
  EXPECT_EQ(option_for(1, 210, {{93, be16(14)}}), text("ppc64el/"));
  const Buffer installer = tlv(1, text("http://10.0.0.1:5248/nos"));
  EXPECT_EQ(option_for(1, 125, {{77, text("onie_dhcp_user_class")}}),
            join({be32(42623), {static_cast<uint8_t>(installer.size())}, installer}));
  EXPECT_EQ(offer(1, firmware(7)).number(51), 30U);
  EXPECT_EQ(offer(3).number(51), 600U);
}

TEST_F(ImportDhcpd, OneMacInSeveralBlocksAndFilesIsOneHost) {
  serve(sample("maas.conf"), sample("maas6.conf"));
  EXPECT_THAT(config, HasSubstr(R"(addresses = ["10.0.0.10", "10.0.0.11", "fd00::10"])"));
  EXPECT_EQ(offer(2).yiaddr(), ip("10.0.0.10"));
  EXPECT_EQ(Client6(*server, 2).acquire(), ip("fd00::10"));
}

TEST_F(ImportDhcpd, ARangeOfPrefixesBecomesJustThosePrefixes) {
  convert(sample("maas6.conf"));
  EXPECT_THAT(config, AllOf(HasSubstr("prefix = \"fd01:0:0:100::/56\"\ndelegated-length = 56"),
                            HasSubstr("prefix = \"fd01:0:0:200::/55\"\ndelegated-length = 56")));
}

TEST_F(ImportDhcpd, WhatIsLeftOutIsNamedInNotesAndCommentsButNoSecretIs) {
  convert(subnet() +
          "failover peer \"x\" { primary; }\nkey k { secret \"hunter2\"; }\non commit { }\n"
          "frobnicate hunter2;\noption space ipxe; option ipxe.password code 191 = string;\n"
          "option ipxe.password \"hunter2\";\n");
  EXPECT_THAT(notes, AllOf(has_note("a:2", "[cluster]"), has_note("a:3", "key"),
                           has_note("a:4", "[[notify]]"), has_note("a:5", "unknown"),
                           has_note("a:7", "secret")));
  for (const std::string& note : notes) EXPECT_THAT(config, HasSubstr("# - " + note + "\n"));
  EXPECT_THAT(config, Not(HasSubstr("hunter2")));
}

TEST_F(ImportDhcpd, TheInnermostScopeWins) {
  files["hosts"] = R"(group { use-host-decl-names on; option domain-name "group"; filename "g";
                        host two { hardware ethernet 52:54:00:00:00:02; } })";
  serve(R"(option domain-name "top"; option root-path "/top"; max-lease-time 900;
           shared-network n { option root-path "/shared"; )" +
        subnet(R"(pool { option domain-name "pool"; range 10.0.0.100; range 10.0.0.101; })") +
        "} include \"hosts\";");
  EXPECT_EQ(option_for(1, 15), text("pool"));
  EXPECT_EQ(option_for(1, 17), text("/shared"));
  EXPECT_EQ(offer(1).number(51), 900U);
  EXPECT_EQ(option_for(2, 15), text("group"));
  EXPECT_EQ(option_for(2, 12), text("two"));
  EXPECT_EQ(file_for(firmware(7), 2), "g");
  EXPECT_EQ(file_for(firmware(7), 1), "");
  EXPECT_THAT(notes, IsEmpty());
}

TEST_F(ImportDhcpd, ALeaseLastsTwelveHoursUnlessTheFileSaysOtherwise) {
  serve(subnet());
  EXPECT_EQ(offer(1).number(51), 43'200U);
}

TEST_F(ImportDhcpd, APoolForAClassAndOneForTheRestNeedNoNote) {
  serve(phones + subnet(R"(pool { deny members of "phones"; range 10.0.0.100; }
                           pool { allow members of "phones"; range 10.0.0.200; })"));
  EXPECT_EQ(offer(1, phone).yiaddr(), ip("10.0.0.200"));
  EXPECT_EQ(offer(2).yiaddr(), ip("10.0.0.100"));
  EXPECT_THAT(notes, IsEmpty());
}

TEST_F(ImportDhcpd, ADenialThatIsLostIsNoted) {
  convert(phones + subnet("pool { deny members of \"phones\"; range 10.0.0.100; }"));
  EXPECT_THAT(notes, has_note("a:2", "may serve clients that it refused before"));
}

TEST_F(ImportDhcpd, ThePoolOfAClassThatIsLostServesNobody) {
  serve("class \"odd\" { match if suffix(option host-name, 1) = \"1\"; }\n" +
        subnet("pool { allow members of \"odd\"; range 10.0.0.100; }"));
  EXPECT_FALSE(is_served(1));
  EXPECT_THAT(notes, AllOf(has_note("a:1", "suffix"), has_note("a:2", "the pool is left out")));
}

TEST_F(ImportDhcpd, SubclassesAdmitTheirMachinesAndKeepTheirOwnOptions) {
  serve(R"(class "lab" { match hardware; option root-path "/lab"; } subclass "lab" 1:52:54:0:0:0:1;
           subclass "lab" 1:52:54:0:0:0:2 { option root-path "/two"; })" +
        subnet("pool { allow members of \"lab\"; range 10.0.0.100 10.0.0.109; }"));
  EXPECT_EQ(option_for(1, 17), text("/lab"));
  EXPECT_EQ(option_for(2, 17), text("/two"));
  EXPECT_FALSE(is_served(3));
}

TEST_F(ImportDhcpd, UnknownClientsAndThoseDeniedBootingGetNothing) {
  serve("deny unknown-clients;" + subnet() + R"(host one { hardware ethernet 52:54:00:00:00:01; }
        host two { hardware ethernet 52:54:00:00:00:02; deny booting; })");
  EXPECT_TRUE(is_served(1));
  EXPECT_FALSE(is_served(2));
  EXPECT_FALSE(is_served(3));
}

TEST_F(ImportDhcpd, DefinedOptionsAreSentAsTheirDefinitionsSay) {
  serve(R"(option rack code 224 = { unsigned integer 16, ip-address, text };
           option rack 0x10, 10.0.0.7, "a\042"; option space ap; option ap.ac code 241 = ip-address;
           option routes code 121 = array of integer 8; option routes 8, 11, 10,0,0,9;
           class "ap" { match if option vendor-class-identifier = "AP"; vendor-option-space ap;
                        option ap.ac 10.0.0.8; })" +
        subnet());
  EXPECT_EQ(option_for(1, 224), hex("00100a0000076122"));
  EXPECT_EQ(option_for(1, 43, {{60, text("AP")}}), hex("f1040a000008"));
  EXPECT_THAT(option_for(1, 43), IsEmpty());
  EXPECT_THAT(config, HasSubstr(R"(classless-static-routes = ["11.0.0.0/8 via 10.0.0.9"])"));
}

TEST_F(ImportDhcpd, IpxeMayHaveAScriptForEachArchitecture) {
  serve("option arch code 93 = unsigned integer 16;" + subnet(R"(range 10.0.0.100 10.0.0.199;
      if exists user-class and option user-class = "iPXE" {
        if option arch = 00:0b { filename "arm.ipxe"; } else { filename "x86.ipxe"; }
      } else if option arch != 00:00 { filename "a.efi"; } else { filename "a.pxe"; })"));
  EXPECT_EQ(file_for(ipxe(11)), "arm.ipxe");
  EXPECT_EQ(file_for(ipxe(7)), "x86.ipxe");
  EXPECT_EQ(file_for(firmware(11)), "a.efi");
  EXPECT_EQ(file_for(firmware(0)), "a.pxe");
}

TEST_F(ImportDhcpd, ABranchInOneSubnetDoesNotSpreadToAnother) {
  serve(subnet() + R"(subnet 10.0.1.0 netmask 255.255.255.0 { range 10.0.1.9;
                        if option vendor-class-identifier = "x" { option root-path "/x"; } })");
  EXPECT_THAT(option_for(1, 17, {{60, text("x")}}), IsEmpty());
  EXPECT_THAT(notes, has_note("a:3", "both the client and its subnet"));
}

TEST_F(ImportDhcpd, WithNoInterfaceThePortIsAMarkedPlaceholder) {
  job.interfaces.clear();
  convert(subnet());
  EXPECT_THAT(config, HasSubstr("interface = \"CHANGE-ME\"  # A placeholder"));
  EXPECT_THAT(notes, ElementsAre(HasSubstr("--interface")));
}

TEST_F(ImportDhcpd, BracesInTextStayAndARoutersAddressIsLeftOut) {
  serve(subnet("range 10.0.0.100; option routers 10.0.0.254; option root-path \"/{mac}\";") +
        "\nhost r { hardware ethernet 52:54:00:00:00:01; fixed-address 10.0.0.254; }");
  EXPECT_EQ(option_for(1, 17), text("/{mac}"));
  EXPECT_EQ(offer(1).yiaddr(), ip("10.0.0.100"));
  EXPECT_THAT(notes, ElementsAre(HasSubstr("10.0.0.254 is left out")));
}

TEST_F(ImportDhcpd, FixedPrefixIsReserved) {
  serve(R"(subnet6 fd00::/64 { prefix6 fd77:: fd77:0:0:ff00:: /56; }
           host r { hardware ethernet 52:54:00:00:00:01; fixed-prefix6 fd77:0:0:700::/56; })");
  Client6 router(*server, 1);
  router.ias = {ia_pd(1)};
  EXPECT_EQ(router.acquire(), ip("fd77:0:0:700::"));
}

TEST_F(ImportDhcpd, WhatCheckRefusesIsReported) {
  convert(subnet("range 10.0.0.100 10.0.0.199; range 10.0.0.150 10.0.0.160;"));
  EXPECT_THAT(notes, ElementsAre(AllOf(StartsWith("check refuses"), HasSubstr("overlaps"))));
}

TEST_F(ImportDhcpd, ABrokenFileIsRefusedWithItsLine) {
  EXPECT_THAT(failure_of("\ngroup {\n"), StartsWith("a:2: this block is never closed"));
  EXPECT_THAT(failure_of("authoritative\n" + subnet()), HasSubstr("missing semicolon"));
  EXPECT_THAT(failure_of(subnet("range 10.0.0.300;")), StartsWith("a:1: \"10.0.0.300\" is no"));
  EXPECT_THAT(failure_of(subnet("range 10.0.1.1;")), HasSubstr("outside its subnet"));
  EXPECT_THAT(failure_of("include \"gone\";"), StartsWith("a:1: cannot include gone"));
  EXPECT_THAT(failure_of("include \"a\";"), HasSubstr("includes itself"));
  std::string deep;
  for (int i = 0; i < 100; ++i) deep += "group {";
  EXPECT_THAT(failure_of(deep), HasSubstr("64 deep"));
}

}  // namespace
}  // namespace leasehold::test
