#include <gmock/gmock.h>

#include "base/error.h"
#include "control/formats/registry.h"

namespace leasehold {
namespace {

using enum formats::FileFormat;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;
using Records = std::vector<formats::LeaseRecord>;

constexpr Seconds now = 1'800'000'000;  // 2027-01-15 08:00:00
const Mac mac{{0x52, 0x54, 0, 0x13, 0x2c, 0x8d}};
const std::string kea4 = formats::LeaseFileWriter({kea, Family::v4}).opening();
const std::string kea6 = formats::LeaseFileWriter({kea, Family::v6}).opening();

Address ip(std::string_view text) { return Address::parse(text).value(); }

formats::LeaseFileContents findings_in(formats::FileFormat format, std::string_view text,
                                       bool truncated = false) {
  formats::LeaseFileContents findings;
  formats::read_lease_file(format, {"old", text, truncated}, findings);
  findings.records.keep_latest();
  return findings;
}

Records read(formats::FileFormat format, std::string_view text) {
  const formats::LeaseList list = findings_in(format, text).records;
  Records records;
  for (size_t i = 0; i < list.size(); ++i) records.push_back(list[i]);
  return records;
}

std::string fault_in(formats::FileFormat format, std::string_view text, bool truncated = false) {
  try {
    findings_in(format, text, truncated);
    return "none";
  } catch (const Error& error) {
    return error.what();
  }
}

std::string written(formats::FileFormat format, const Records& records) {
  formats::LeaseFileWriter writer({format, records.at(0).address.family(), now, {0, 4, 9}});
  std::string text = writer.opening();
  for (const formats::LeaseRecord& record : records) text += writer.text_of(record, 1);
  return text;
}

TEST(DhcpdFile, LeaseIsReadAmidWhatIsNotKept) {
  const formats::LeaseFileContents findings = findings_in(dhcpd, R"(# comment
    failover peer "pair" state {
      my state normal at 5 2027/01/15 07:00:00;
    }
    host omapi-1 { dynamic; hardware ethernet 2:0:0:0:0:1; fixed-address 10.0.0.9; }
    host gone { dynamic; }
    host gone { dynamic; deleted; }
    lease 10.0.0.100 {
      starts 5 2027/01/15 07:00:00;
      ends 5 2027/01/15 08:00:00;
      binding state active;
      next binding state free;
      rewind binding state free;
      hardware ethernet 52:54:0:13:2c:8d;
      uid "\001R\"\\;}#\377";
      set vendor-class-identifier = "PXEClient";
      set note = "binding state free; }";
      option agent.circuit-id "Ethernet1/7";
      option agent.remote-id 0:a;
      client-hostname "node-1";
      on expiry | release {
        set ends = binary-to-ascii (10, 8, ".", leased-address);
        if exists host-name { execute ("/bin/notify", "}"); } else { log (info, "x"); }
      }
    })");
  ASSERT_EQ(findings.records.size(), 1U);
  EXPECT_EQ(findings.records[0],
            (formats::LeaseRecord{.address = ip("10.0.0.100"),
                                  .ends = now,
                                  .mac = mac,
                                  .identifier = {1, 'R', '"', '\\', ';', '}', '#', 255},
                                  .hostname = "node-1",
                                  .circuit_id = "Ethernet1/7",
                                  .remote_id = {'\0', '\n'},
                                  .vendor_class = "PXEClient"}));
  EXPECT_THAT(findings.skips.at(formats::Skip::host).examples, ElementsAre("omapi-1"));
}

TEST(DhcpdFile, LastRecordWinsWithItsStateAndEnd) {
  EXPECT_THAT(read(dhcpd, R"(
    lease 10.0.0.3 { ends never; binding state active; }
    lease 10.0.0.1 { ends never; binding state active; uid 1:2; }
    lease 10.0.0.2 { ends epoch 1800000000; # Fri Jan 15 09:00:00 2027
      binding state abandoned; }
    lease 10.0.0.1 { binding state released; })"),
              ElementsAre(formats::LeaseRecord{ip("10.0.0.1"), 0, State::ended},
                          formats::LeaseRecord{ip("10.0.0.2"), 0, State::declined, now},
                          formats::LeaseRecord{ip("10.0.0.3"), 0, State::active, infinite}));
}

TEST(DhcpdFile, IaidIsInTheAuthorsByteOrder) {
  const std::string ia = R"(ia-na "\001\002\003\004\000\004x" { iaaddr fd00::1 { ends never; } })";
  EXPECT_EQ(read(dhcpd, ia).at(0).iaid, 0x04030201U);
  EXPECT_EQ(read(dhcpd, "authoring-byte-order big-endian;" + ia).at(0).iaid, 0x01020304U);
  EXPECT_THAT(read(dhcpd, ia).at(0).identifier, ElementsAre(0, 4, 'x'));
}

TEST(DhcpdFile, PrefixesAndTheServersDuidAreKeptAndTemporaryAddressesAreNot) {
  const formats::LeaseFileContents findings = findings_in(dhcpd, R"(server-duid "\000\003\001";
    ia-pd 1:0:0:0:0:4:1 { cltt 5 2027/01/15 07:00:00;
      iaprefix fd00:1::/56 { binding state active; max-life 4294967295; ends epoch 5; } }
    ia-ta 1:0:0:0:0:4:1 { iaaddr fd00::7 { binding state active; } })");
  ASSERT_EQ(findings.records.size(), 1U);
  EXPECT_EQ(formats::leased_text(findings.records[0]), "fd00:1::/56");
  EXPECT_EQ(findings.records[0].ends, infinite);
  EXPECT_THAT(findings.server_duid, ElementsAre(0, 3, 1));
  EXPECT_THAT(findings.skips.at(formats::Skip::not_a_lease).examples, ElementsAre("fd00::7"));
}

TEST(DhcpdFile, FaultIsNamedWithItsLine) {
  for (const auto& [statement, cause] :
       std::map<std::string, std::string>{{"ends 5 2027/02/30 08:00:00;", "2027/02/30"},
                                          {"binding state activ;", "activ"},
                                          {"bindin state free;", "bindin"},
                                          {"hardware ethernet 52:54:00;", "52:54:00"},
                                          {"uid \"\\777\";", "777"},
                                          {"uid \"open;", "closing quote"}}) {
    EXPECT_THAT(fault_in(dhcpd, "\nlease 10.0.0.1 {\n" + statement + "\n}\n", true),
                AllOf(StartsWith("old:3: "), HasSubstr(cause)));
  }
}

TEST(DhcpdFile, LostSemicolonOrBraceHidesNothing) {
  EXPECT_THAT(fault_in(dhcpd, "lease 10.0.0.1 {\nstarts never\nbinding state free;\n}\n"),
              StartsWith("old:3: "));
  EXPECT_THAT(fault_in(dhcpd, "lease 10.0.0.1 { on expiry {\nlease 10.0.0.2 { }\n", true),
              StartsWith("old:2: "));
}

TEST(DnsmasqFile, BothFamiliesAreRead) {
  const std::string text =
      "1800000000 52:54:00:13:2c:8d 10.0.0.1 node-1 01:02\n0 20-01:02:03 10.0.0.2 * *\n"
      "duid 00:03:01\n1800000000 4294967295 fd00::1 * 00:04:07\n0 T7 fd00::2 * 00:04:07\n";
  EXPECT_THAT(
      read(dnsmasq, text),
      ElementsAre(
          formats::LeaseRecord{ip("10.0.0.1"), 0, State::active, now, mac, {1, 2}, 0, "node-1"},
          formats::LeaseRecord{ip("10.0.0.2"), 0, State::active, infinite, {}, {1, 2, 3}},
          formats::LeaseRecord{ip("fd00::1"), 0, State::active, now, {}, {0, 4, 7}, 0xffffffff}));
  EXPECT_THAT(findings_in(dnsmasq, text).server_duid, ElementsAre(0, 3, 1));
}

TEST(DnsmasqFile, MayComeFromWindows) {
  EXPECT_EQ(read(dnsmasq,
                 "\xef\xbb\xbf"
                 "0 52-54-00-13-2C-8D 10.0.0.1 * *\r\n\r\n")
                .at(0)
                .mac,
            mac);
}

TEST(KeaFile, ColumnsAreFoundByTheirNames) {
  EXPECT_THAT(read(kea,
                   "state,pool_id,expire,valid_lifetime,hostname,client_id,hwaddr,Address\n"
                   "0,0,1800000000,600,a&#x2cb,01:02,52:54:00:13:2c:8d,10.0.0.1"),
              ElementsAre(formats::LeaseRecord{
                  ip("10.0.0.1"), 0, State::active, now, mac, {1, 2}, 0, "a,b"}));
}

TEST(KeaFile, RowsKeepTheirMeaningAcrossJoinedFiles) {
  std::vector<std::pair<State, Seconds>> found;
  for (const formats::LeaseRecord& record :
       read(kea, kea4 + "10.0.0.1,,01:02,600,1800000000,1,0,0,address,0,\n" + kea4 +
                     "10.0.0.1,,01:02,0,1799999400,1,0,0,,0,\n"
                     "10.0.0.2,,,600,1800000000,1,0,0,,1,\n"
                     "10.0.0.3,,01:02,600,1800000000,1,0,0,,2,\n"
                     "10.0.0.4,,01:02,4294967295,1799999999,1,0,0,,0,{ \"a\": 1&#x2c \"b\": 2 }\n"))
    found.emplace_back(record.state, record.ends);
  EXPECT_THAT(found,
              ElementsAre(std::pair(State::ended, now - 600), std::pair(State::declined, now),
                          std::pair(State::ended, now), std::pair(State::active, infinite)));
}

TEST(KeaFile, PrefixWithBitsBeyondItsLengthIsAFault) {
  EXPECT_THAT(fault_in(kea, kea6 + "fd00::1,00:04:07,9,9,1,9,2,1,56,0,0,,,0,,,\n"),
              AllOf(StartsWith("old:2: "), HasSubstr("fd00::1/56")));
}

TEST(CsvFile, MayComeFromASpreadsheetButHasNoUnknownColumn) {
  const std::string row = "\n\"10.0.0.1\";Active;2027-01-15 08:00:00+00:00;01:02\n;;;\n";
  EXPECT_THAT(read(csv, "Address;State;Ends;Client Id" + row),
              ElementsAre(formats::LeaseRecord{ip("10.0.0.1"), 0, State::active, now, {}, {1, 2}}));
  EXPECT_THAT(fault_in(csv, "address;state;ends;clientid" + row), HasSubstr("name it client-id"));
}

const std::map<formats::FileFormat, std::string> samples{
    {dhcpd,
     "lease 10.0.0.1 { ends never; }\nlease 10.0.0.2 {\n  ends never;\n  uid \"\\001a\";\n}"},
    {dnsmasq, "0 52:54:00:13:2c:8d 10.0.0.1 * *\n0 52:54:00:13:2c:8e 10.0.0.2 * *"},
    {kea, kea4 + "10.0.0.1,,01,600,1800000000,1,0,0,,0,\n10.0.0.2,,02,600,1800000000,1,0,0,,0,"}};

TEST(LeaseFiles, LastRecordThatIsCutAnywhereIsSkippedOnlyIfAllowed) {
  for (const auto& [format, whole] : samples) {
    EXPECT_EQ(read(format, whole).size(), 2U);
    const size_t last = whole.rfind('\n', whole.find("10.0.0.2")) + 1;
    for (size_t size = last + 1; size < whole.size(); ++size) {
      const std::string cut = whole.substr(0, size);
      EXPECT_THAT(fault_in(format, cut), HasSubstr("--allow-truncated")) << cut;
      const formats::LeaseFileContents findings = findings_in(format, cut, true);
      EXPECT_EQ(findings.records.size(), 1U) << cut;
      EXPECT_EQ(findings.skips.at(formats::Skip::truncated).count, 1U);
    }
  }
}

TEST(LeaseFiles, AnotherServersFileIsRefusedAtItsFirstLine) {
  for (const auto& [format, own] : samples) {
    EXPECT_EQ(read(format, "").size(), 0U);
    for (const auto& [other, text] : samples) {
      if (other == format) continue;
      EXPECT_THAT(fault_in(format, text, true), StartsWith("old:1: "));
    }
  }
}

TEST(LeaseFiles, WhatIsWrittenReadsBack) {
  const Records ipv4{{ip("10.0.0.1"), 0, State::active, now + 9, mac, {1, '"', 200}, 0, "node-1"},
                     {ip("10.0.0.2"), 0, State::active, infinite, {}, {7, 7}}};
  const Records ipv6{{ip("fd00::1"), 0, State::active, now + 9, {}, {0, 4, '\\'}, 0x80000001}};
  const Records beyond_dnsmasq{{ip("fd00::2"), 0, State::declined, now + 9},
                               {ip("fd00:1::"), 56, State::active, infinite, {}, {0, 4, 1}, 2}};
  for (const formats::FileFormat format : {dhcpd, dnsmasq, kea, csv}) {
    EXPECT_EQ(read(format, written(format, ipv4)), ipv4);
    EXPECT_EQ(read(format, written(format, ipv6)), ipv6);
    const Records rest = read(format, written(format, beyond_dnsmasq));
    ASSERT_EQ(rest.size(), format == dnsmasq ? 0U : 2U);
    if (format == dnsmasq) continue;
    EXPECT_EQ(rest[0].state, State::declined);
    EXPECT_EQ(rest[1], beyond_dnsmasq[1]);
  }
}

TEST(LeaseFiles, ClientsTextStaysText) {
  for (const std::string text : {"=1+1", "-2", "@a", "\t=1", "a,=1;b", "a\n0 b", "\";}\\x41"}) {
    const Records records{{ip("10.0.0.1"), 0, State::active, now, mac, {}, 0, text, text}};
    EXPECT_EQ(read(csv, written(csv, records)), records);
    EXPECT_THAT(written(csv, records), Not(testing::ContainsRegex("[,;][-=+@\t\"]")));
    EXPECT_EQ(read(dhcpd, written(dhcpd, records)).at(0).circuit_id, text);
    for (const formats::FileFormat format : {dhcpd, dnsmasq, kea}) {
      const Records again = read(format, written(format, records));
      ASSERT_EQ(again.size(), 1U);
      EXPECT_EQ(again[0].hostname, "");
    }
  }
}

}  // namespace
}  // namespace leasehold
