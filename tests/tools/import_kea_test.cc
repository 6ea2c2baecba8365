#include "tests/tools/import_fixture.h"

namespace leasehold::test {
namespace {

using ImportKea = Importing<formats::FileFormat::kea>;

std::string dhcp4(const std::string& global, const std::string& in_subnet = "") {
  return R"({"Dhcp4": {)" + global + R"(, "subnet4": [{"subnet": "10.0.0.0/24",
      "pools": [{"pool": "10.0.0.100-10.0.0.199"}], )" +
         in_subnet + "}]}}";
}

TEST_F(ImportKea, AnOptionOfOneOfAMachinesTwoReservationsDrawsANote) {
  convert(R"({"Dhcp4": {"subnet4": [
    {"subnet": "10.0.0.0/24", "reservations": [{"hw-address": "52:54:00:00:00:01",
      "option-data": [{"name": "routers", "data": "10.0.0.254"}]}]},
    {"subnet": "10.1.0.0/24", "reservations": [{"hw-address": "52:54:00:00:00:01"}]}]}})");
  EXPECT_THAT(notes, has_note("a:4", "every subnet"));
}

TEST_F(ImportKea, PortsOfOneNameInTwoSubnetsAreTwoHosts) {
  serve(R"({"Dhcp4": {"subnet4": [
    {"subnet": "10.1.0.0/24", "reservations": [{"circuit-id": "'swp1'", "ip-address": "10.1.0.5"}]},
    {"subnet": "10.2.0.0/24", "reservations": [{"circuit-id": "'swp1'", "ip-address": "10.2.0.5"}]}]}})");
  const Options port{{55, {12}}, {82, tlv(1, text("swp1"))}};
  EXPECT_EQ(ask(*server, discover(1, port).via(ip("10.1.0.1"))).yiaddr(), ip("10.1.0.5"));
  const Reply4 second = ask(*server, discover(2, port).via(ip("10.2.0.1")));
  EXPECT_EQ(second.yiaddr(), ip("10.2.0.5"));
  EXPECT_FALSE(second.has(12)) << "it is told a name that the import made up";
}

TEST_F(ImportKea, InterfaceIdAndReservedPrefixAreCarriedOver) {
  serve(R"({"Dhcp6": {"subnet6": [{"subnet": "fd00:7::/64", "interface-id": "vlan7",
    "pd-pools": [{"prefix": "fd77::", "prefix-len": 48, "delegated-len": 56}],
    "reservations": [{"duid": "01:02:03:04", "prefixes": ["fd77:0:0:100::/56"]}]}]}})");
  Client6 router(*server, 1, hex("01020304"));
  router.relay = Relay6{.options = {{18, text("vlan7")}}};
  router.ias = {ia_pd(1)};
  EXPECT_EQ(router.acquire(), ip("fd77:0:0:100::"));
  EXPECT_THAT(notes, IsEmpty());
}

TEST_F(ImportKea, TheFirstClassChoosesTheBootFile) {
  serve(sample("kea.json"));
  EXPECT_EQ(file_for(firmware(0)), "undionly.kpxe");
  EXPECT_EQ(file_for(firmware(7)), "snponly.efi");
  EXPECT_EQ(file_for(ipxe(7)), "http://10.0.0.1/boot.ipxe");
  EXPECT_EQ(offer(1, firmware(7)).siaddr(), ip("10.0.0.9"));
}

TEST_F(ImportKea, OptionsAreSentAsTheirDefinitionsSay) {
  serve(sample("kea.json"));
  EXPECT_EQ(option_for(1, 6), hex("0a0000020a000003"));
  EXPECT_EQ(offer(1, {{55, {1}}}).option(224), join({be16(7), text("north")}));
  EXPECT_EQ(option_for(1, 43), hex("f1040a000007"));
  EXPECT_EQ(offer(1).number(51), 4000U);
}

TEST_F(ImportKea, AClassKeepsItsPoolAndItsOptions) {
  serve(sample("kea.json"));
  EXPECT_EQ(offer(1, {{60, text("phone-7")}}).yiaddr(), ip("10.0.0.208"));
  EXPECT_EQ(option_for(1, 66, {{60, text("phone-7")}}), text("pbx.example"));
  EXPECT_EQ(offer(3).yiaddr(), ip("10.0.0.100"));
}

TEST_F(ImportKea, BothFamiliesMakeOneHost) {
  serve(sample("kea.json"));
  EXPECT_EQ(offer(2).yiaddr(), ip("10.0.0.10"));
  EXPECT_EQ(option_for(2, 12), text("node-2"));
  const Lease6 lease = Client6(*server, 2).acquire_reply().lease();
  EXPECT_EQ(lease.address, ip("fd00::10"));
  EXPECT_EQ(lease.valid, 7200U);
  Client6 router(*server, 4);
  router.ias = {ia_pd(1)};
  EXPECT_EQ(router.acquire_reply().lease().length, 56);
}

TEST_F(ImportKea, TheDatabaseIsNotedWithoutItsPassword) {
  job.interfaces.clear();
  convert(sample("kea.json"));
  EXPECT_THAT(notes, has_note("a:5", "import-leases"));
  EXPECT_THAT(config, AllOf(HasSubstr("interface = \"eth0\""), Not(HasSubstr("hunter2"))));
  EXPECT_THAT(failure_of(R"({"password": hunter2})"), Not(HasSubstr("hunter2")));
}

TEST_F(ImportKea, ASubnetsOptionBeatsAClasss) {
  serve(dhcp4(R"("client-classes": [{"name": "c", "test": "option[60].exists", "option-data": [
                   {"name": "domain-name", "data": "class"}, {"code": 17, "data": "/a\\,b"}]}])",
              R"("option-data": [{"name": "domain-name", "data": "subnet"}])"));
  EXPECT_EQ(option_for(1, 15, {{60, text("x")}}), text("subnet"));
  EXPECT_EQ(option_for(1, 17, {{60, text("x")}}), text("/a,b"));
}

TEST_F(ImportKea, AReservationGetsWhatItsClassesHaveAndTheDropClassNothing) {
  serve(dhcp4(
      R"("client-classes": [{"name": "gold", "valid-lifetime": 99},
                   {"name": "DROP", "test": "pkt4.mac == 0x525400000003"}])",
      R"("reservations": [{"hw-address": "52:54:00:00:00:02", "client-classes": ["gold"]}])"));
  EXPECT_EQ(offer(1).number(51), 7200U);
  EXPECT_EQ(offer(2).number(51), 99U);
  EXPECT_FALSE(is_served(3));
}

TEST_F(ImportKea, ASubnetForKnownClientsStaysClosed) {
  serve(dhcp4("", R"("client-class": "KNOWN", "reservations": [{"hw-address": "525400000002"}])"));
  EXPECT_FALSE(is_served(1));
  EXPECT_TRUE(is_served(2));
}

TEST_F(ImportKea, AnIncludedFileHasItsOwnLines) {
  files["more"] = "\n\"client-classes\": [{\"name\": \"c\", \"test\": \"pkt.len == 300\"}]";
  serve(dhcp4("<?include \"more\"?>", R"("client-class": "c")"));
  EXPECT_FALSE(is_served(1));
  EXPECT_THAT(notes, AllOf(has_note("more:2", "pkt"), has_note("a:2", "the pool is left out")));
}

TEST_F(ImportKea, ABrokenFileIsRefusedWithItsLine) {
  EXPECT_THAT(failure_of("{\"Dhcp4\": {}\n\"x\": 1}"), StartsWith("a:2: a comma or } is missing"));
  EXPECT_THAT(failure_of("{\"Dhcp4\": {\n\"subnet4\": {}}}"),
              StartsWith("a:2: \"subnet4\" is not"));
  EXPECT_THAT(failure_of("{\"DhcpDdns\": {}}"), HasSubstr("neither Dhcp4 nor Dhcp6"));
  EXPECT_THAT(failure_of(std::string(100, '[')), HasSubstr("64 deep"));
}

}  // namespace
}  // namespace leasehold::test
