#include "tests/dataplane/boot_fixture.h"

namespace leasehold::test {
namespace {

const std::string script = "http://10.0.0.1/52:54:00:00:00:01.ipxe?u=${uuid}";

class Boot4 : public Fixture4 {
 protected:
  Boot4() {
    configure("");
    a.options = firmware4(7);
  }
  void configure(const std::string& more) { server.apply(profiles + direct() + relayed() + more); }
  Reply4 offer(std::vector<Option4> options) {
    a.options = std::move(options);
    return ask(a.discover());
  }
  Request4 to_boot_service(Type4 type, uint16_t from_port) const {
    Request4 request = a.message(type).unicast(at(77));
    request.ciaddr = at(77);
    request.headers.from.port = from_port;
    request.headers.to.port = 4011;
    return request;
  }
};

TEST_F(Boot4, Rule55OnlyTheMachineIdIsEchoed) {
  const Reply4 ack = a.acquire_ack();
  EXPECT_EQ(ack.option(97), join({{0}, swapped_uuid}));
  EXPECT_FALSE(ack.has(93) || ack.has(94));
}

TEST_F(Boot4, Rule55TheFirstArchitectureThatHasAFileCounts) {
  EXPECT_EQ(file_of(offer({{93, join({be16(28), be16(11), be16(0)})}})), "arm64.efi");
}

TEST_F(Boot4, Rule56EachArchitectureGetsItsFile) {
  const std::map<uint16_t, std::string> files{{0, "undionly.kpxe"},
                                              {6, "ia32.efi"},
                                              {7, "snponly.efi"},
                                              {9, "snponly.efi"},
                                              {11, "arm64.efi"},
                                              {27, "riscv.efi"},
                                              {28, ""}};
  for (const auto& [number, file] : files) EXPECT_EQ(file_of(offer(firmware4(number))), file);
}

TEST_F(Boot4, Rule57TheVendorClassTellsTheArchitectureAndOptions128To135GetNoAnswer) {
  const Reply4 reply = ask(a.discover().without(93));
  EXPECT_EQ(file_of(reply), "snponly.efi");
  for (uint8_t code = 128; code <= 135; ++code) EXPECT_FALSE(reply.has(code));
  EXPECT_EQ(file_of(offer({{60, text("PXEClient")}})), "undionly.kpxe");
  EXPECT_EQ(file_of(offer({{60, text("PXEClient:Arch:xxxxx")}})), "undionly.kpxe");
}

TEST_F(Boot4, Rule58OfferAndAckNameServerAndFileButNeverPxeClient) {
  for (const Reply4& reply : {ask(a.discover()), a.acquire_ack()}) {
    EXPECT_EQ(reply.yiaddr(), at(100));
    EXPECT_EQ(reply.siaddr(), at(1));
    EXPECT_EQ(file_of(reply), "snponly.efi");
    EXPECT_EQ(reply.option(67), text("snponly.efi"));
    EXPECT_TRUE(reply.has(1));
    EXPECT_FALSE(reply.has(60));
  }
}

TEST_F(Boot4, ARelayedClientIsSentToTheServerNotToItsRelay) {
  EXPECT_EQ(ask(a.discover().via(relay)).siaddr(), at(1));
}

TEST_F(Boot4, AnOperatingSystemGetsNoFile) {
  const Reply4 reply = offer({{55, {1, 3, 6}}});
  EXPECT_EQ(file_of(reply), "");
  EXPECT_FALSE(reply.siaddr());
}

TEST_F(Boot4, Rule62HttpBootGetsAUrlAndItsVendorClassUnasked) {
  configure(host(1, "address = '10.0.0.10'"));
  const std::map<uint16_t, std::string> urls{{15, "http://10.0.0.1/http-ia32.efi"},
                                             {16, "http://10.0.0.1:8080/snponly.efi"},
                                             {19, "http://10.0.0.1/http-arm64.efi"}};
  for (const auto& [number, url] : urls) {
    a.options = firmware4(number, "HTTPClient");
    const Reply4 reply = ask(a.discover().without(55).asking_for({1}));
    EXPECT_EQ(reply.yiaddr(), at(10));
    EXPECT_EQ(file_of(reply), url);
    EXPECT_EQ(reply.option(60), text("HTTPClient"));
  }
}

TEST_F(Boot4, Rule63AnOldRomFindsTheNameInTheHeaderAndAZeroBehindOption67) {
  const Reply4 reply = offer({{55, {67, 1}}, {60, text("PXEClient")}});
  EXPECT_EQ(file_of(reply), "undionly.kpxe");
  EXPECT_EQ(reply.siaddr(), at(1));
  EXPECT_FALSE(
      std::ranges::search(reply.payload, join({tlv(67, text("undionly.kpxe")), {0}})).empty());
}

TEST_F(Boot4, Rule63ALongNameIsWholeAndNoFieldIsOverloaded) {
  const std::string name(200, 'n');
  configure("[boot.long]\nuefi-x64 = '" + name + "'\n" +
            host(1, "boot = 'long'\noptions = { 224 = { type = 'text', always = true, value = '" +
                        std::string(100, 'x') + "' } }"));
  const Reply4 reply = ask(a.discover());
  EXPECT_EQ(reply.option(67), text(name));
  EXPECT_EQ(std::ranges::count(reply.codes(), 67), 1);
  EXPECT_FALSE(reply.has(52));
}

TEST_F(Boot4, Rule64IpxeGetsItsScriptByEitherSign) {
  EXPECT_EQ(file_of(ask(a.discover().with(77, text("iPXE")))), script);
  const Reply4 reply = ask(a.discover().with(175, tlv(19, {1})));
  EXPECT_EQ(file_of(reply), script);
  EXPECT_EQ(reply.option(175), tlv(176, {1}));  // it need not wait for a proxy
}

TEST_F(Boot4, Rule64IpxeWithNoScriptIsNotGivenItselfAgain) {
  server.apply("[boot.default]\nuefi-x64 = 'efi/snponly.efi'\nbios = 'pxelinux.0'\n" + direct());
  EXPECT_EQ(file_of(ask(a.discover())), "efi/snponly.efi");
  EXPECT_EQ(file_of(ask(a.discover().with(77, text("iPXE")))), "");
  a.options = firmware4(0);
  EXPECT_EQ(file_of(ask(a.discover().with(77, text("iPXE")))), "pxelinux.0");
}

TEST_F(Boot4, AHostsProfileBeatsItsClasssWhichBeatsTheSubnets) {
  const std::string lab =
      "[[class]]\nname = 'lab'\nmatch = { mac-prefix = '52:54' }\nboot = 'rescue'\n";
  configure(lab);
  EXPECT_EQ(file_of(ask(a.discover())), "rescue.efi");
  EXPECT_EQ(ask(a.discover()).siaddr(), at(9));
  configure(lab + host(1, "boot = 'default'"));
  EXPECT_EQ(file_of(ask(a.discover())), "snponly.efi");
  server.apply(profiles + direct("boot = 'rescue'"));
  EXPECT_EQ(file_of(ask(a.discover())), "rescue.efi");
}

TEST_F(Boot4, DiskGivesAnAddressAndNoFileEvenIfAnOptionNamesOne) {
  server.apply(profiles + direct("options = { 67 = 'other.efi' }") + host(1, "boot = 'disk'"));
  for (const Request4& request : {a.discover(), a.discover().with(77, text("iPXE"))}) {
    const Reply4 reply = ask(request);
    EXPECT_EQ(reply.yiaddr(), at(100));
    EXPECT_EQ(file_of(reply), "");
    EXPECT_FALSE(reply.has(67));
  }
}

TEST_F(Boot4, FirmwareGetsAShortLeaseAndItsSystemTheWholeTimeOnThatAddress) {
  configure(host(1, "boot = 'rescue'"));
  EXPECT_EQ(a.acquire_ack().number(51), 60U);
  a.options = {{61, hex("ff0000000100030001525400000001")}};
  EXPECT_EQ(a.acquire_ack().number(51), 600U);
  EXPECT_THAT(server.leased(), ElementsAre(at(100)));
}

TEST_F(Boot4, AKnownOnlySubnetTellsAStrangerNothingOnPort4011) {
  server.apply(profiles + direct("known-only = true"));
  EXPECT_EQ(silence(to_boot_service(Type4::request, 4011)), Drop::not_known);
}

class Proxy : public Boot4 {
 protected:
  Proxy() { configure(""); }
  void configure(const std::string& more) {
    server.apply(profiles + subnet("10.0.0.0/24", "proxy = true\n" + more) +
                 subnet("10.0.1.0/24", "proxy = true"));
  }
};

TEST_F(Proxy, Rule59TheOfferHasNoAddressAndNoLease) {
  const Reply4 reply = ask(a.discover());
  EXPECT_EQ(reply.type(), Type4::offer);
  EXPECT_FALSE(reply.yiaddr());
  EXPECT_EQ(reply.to.address, limited_broadcast);
  EXPECT_THAT(reply.codes(), testing::IsSupersetOf({53, 54, 60, 97}));
  EXPECT_EQ(reply.option(60), text("PXEClient"));
  EXPECT_FALSE(reply.has(51) || reply.has(1));
  EXPECT_THAT(server.rows(), IsEmpty());
}

TEST_F(Proxy, Rule59OnlyFirmwareIsAnsweredAndNeverItsRequestForTheAddress) {
  EXPECT_EQ(silence(b.discover()), Drop::proxy_only);
  EXPECT_EQ(silence(a.message(Type4::request).with(50, at(77)).with(54, at(1))), Drop::proxy_only);
  EXPECT_EQ(silence(a.init_reboot(ip("192.0.2.1"))), Drop::proxy_only);
}

TEST_F(Proxy, ARelayIsToldToBroadcastTheOffer) {
  const Reply4 reply = ask(a.discover().via(relay));
  EXPECT_EQ(reply.to.address, relay);
  EXPECT_EQ(reply.flags(), 0x8000);
}

TEST_F(Proxy, Rule60Port4011AnswersToTheSourcePortAndEchoesTheBootItem) {
  const Buffer item = join({tlv(71, {0x80, 0, 0, 0}), {255}});
  for (const auto& [type, port] :
       {std::pair{Type4::request, uint16_t{4011}}, {Type4::inform, 68}}) {
    const Reply4 reply = ask(to_boot_service(type, port).with(43, item));
    EXPECT_EQ(reply.type(), Type4::ack);
    EXPECT_EQ(reply.from.port, 4011);
    EXPECT_EQ(reply.to.port, port);
    EXPECT_EQ(reply.to.address, at(77));
    EXPECT_EQ(reply.siaddr(), at(1));
    EXPECT_EQ(file_of(reply), "snponly.efi");
    EXPECT_EQ(reply.option(60), text("PXEClient"));
    EXPECT_EQ(reply.option(43), item);
    EXPECT_TRUE(reply.has(97));
  }
  EXPECT_THAT(server.events(), IsEmpty());
}

TEST_F(Proxy, Rule61ABiosIsToldToLoadTheFileAtOnce) {
  EXPECT_EQ(offer(firmware4(0)).option(43), hex("060108ff"));
}

TEST_F(Proxy, Rule62HttpBootIsOfferedItsUrl) {
  const Reply4 reply = offer(firmware4(16, "HTTPClient"));
  EXPECT_FALSE(reply.yiaddr());
  EXPECT_EQ(reply.option(60), text("HTTPClient"));
  EXPECT_EQ(file_of(reply), "http://10.0.0.1:8080/snponly.efi");
}

TEST_F(Proxy, StrangersOnAKnownOnlySubnetAndHostsThatBootFromDiskHearNothing) {
  configure("known-only = true");
  EXPECT_EQ(silence(a.discover()), Drop::not_known);
  configure(host(1, "boot = 'disk'"));
  EXPECT_EQ(silence(a.discover()), Drop::no_boot_file);
}

class Boot6 : public Dhcp6Test {
 protected:
  Boot6() { server.apply(profiles + links6()); }
  Dhcp6 firmware(Type6 type, uint16_t architecture = 7, const std::string& kind = "PXEClient") {
    return a.message(type)
        .with(6, join({be16(59), be16(60), be16(23), be16(16)}))
        .with(16, join({be32(343), be16(static_cast<uint16_t>(kind.size())), text(kind)}))
        .with(61, be16(architecture))
        .with(62, {1, 3, 0});
  }
};

TEST_F(Boot6, Rule94AdvertiseAndReplyHaveTheUrlAndItsParameters) {
  server.apply(profiles + links6("options = { 60 = { type = 'texts', value = ['b', 'aa'] } }"));
  for (const Type6 type : {solicit, request}) {
    const Options6 options = answer(firmware(type)).options;
    EXPECT_EQ(options.find(59), text("tftp://[fd00::1]/snponly.efi"));
    EXPECT_EQ(options.count(59), 1U);
    EXPECT_EQ(options.find(60), hex("00016200026161"));
  }
}

TEST_F(Boot6, Rule95TheFilesArchitectureIsReturnedAndStaysOutOfRelayLayers) {
  const Dhcp6 offer =
      answer(firmware(solicit).without(61).with(61, join({be16(11), be16(7)})).via(rack));
  EXPECT_EQ(offer.options.find(59), text("tftp://[fd00::1]/arm64.efi"));
  EXPECT_EQ(offer.options.find(61), be16(11));
  EXPECT_TRUE(offer.relays.at(0).options.empty());
}

TEST_F(Boot6, Rule95TheFirstArchitectureThatHasAFileCounts) {
  const Buffer listed = join({be16(28), be16(9), be16(0)});
  const Dhcp6 offer = answer(firmware(solicit).without(61).with(61, listed));
  EXPECT_EQ(offer.options.find(59), text("tftp://[fd00::1]/snponly.efi"));
  EXPECT_EQ(offer.options.find(61), be16(9));
}

TEST_F(Boot6, Rule96HttpBootGetsItsVendorClassInAdvertiseAndReply) {
  for (const Type6 type : {solicit, request}) {
    const Options6 options = answer(firmware(type, 16, "HTTPClient")).options;
    EXPECT_EQ(options.find(59), text("http://[fd00::1]:8080/snponly.efi"));
    EXPECT_EQ(options.find(16), join({be32(343), be16(10), text("HTTPClient")}));
  }
}

TEST_F(Boot6, OnlyAnAdvertiseWithAFileHasTheHighestPreference) {
  EXPECT_EQ(answer(firmware(solicit)).options.find(7), Buffer{255});
  EXPECT_EQ(answer(firmware(request)).options.count(7), 0U);
  EXPECT_EQ(a.send(solicit).options.count(7), 0U);
}

TEST_F(Boot6, IpxeGetsItsScript) {
  EXPECT_EQ(answer(firmware(solicit).with(15, join({be16(4), text("iPXE")}))).options.find(59),
            text("http://[fd00::1]/52:54:00:00:00:01.ipxe?u=${uuid}"));
}

TEST_F(Boot6, AHostsProfileSetsServerFileAndLeaseTime) {
  server.apply(profiles + links6() + host(1, "boot = 'rescue'"));
  const Dhcp6 granted = answer(firmware(request));
  EXPECT_EQ(granted.options.find(59), text("tftp://[fd00::9]/rescue.efi"));
  EXPECT_EQ(granted.lease().valid, 60U);
  server.apply(profiles + links6() + host(1, "boot = 'disk'"));
  EXPECT_EQ(answer(firmware(solicit)).options.count(59), 0U);
}

}  // namespace
}  // namespace leasehold::test
