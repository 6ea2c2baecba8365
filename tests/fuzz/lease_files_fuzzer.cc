// The lease files of dhcpd, dnsmasq and Kea, and our own CSV. The first byte chooses.

#include <algorithm>

#include "base/error.h"
#include "control/formats/registry.h"
#include "tests/fuzz/fuzzer.h"

namespace leasehold::fuzz {
namespace {

using enum formats::FileFormat;

constexpr std::array formats{dhcpd, dnsmasq, kea, csv};

// Whatever a client put in it, a record is written as one record, for the same address and holder.
void write_and_read_back(const formats::LeaseRecord& record, formats::FileFormat format) {
  formats::LeaseFileWriter writer({format, record.address.family(), 1'800'000'000, {0, 4, 1}});
  formats::LeaseFileContents again;
  formats::read_lease_file(format, {"written", writer.opening() + writer.text_of(record)}, again);
  if (format == dnsmasq && (!record.is_lease() || record.prefix_length != 0))
    return require(again.records.size() == 0);
  require(again.records.size() == 1);
  const formats::LeaseRecord copy = again.records[0];
  require(formats::leased_text(copy) == formats::leased_text(record) &&
          copy.is_lease() == record.is_lease());
  if (record.is_lease() && record.address.is_v4()) require(copy.mac == record.mac);
  if (format == csv) require(copy == record);
}

}  // namespace

void run(Bytes input) {
  const uint8_t choice = take_byte(input);
  formats::LeaseFileContents findings;
  try {
    formats::read_lease_file(formats[choice % formats.size()],
                             {"fuzz", text_of(input), choice >= 128}, findings);
  } catch (const Error& error) {
    const auto is_control = [](uint8_t byte) { return byte < ' ' && byte != '\n'; };
    return require(std::ranges::none_of(std::string_view(error.what()), is_control));
  }
  findings.records.keep_latest();
  for (size_t i = 0; i < findings.records.size(); ++i) {
    const formats::LeaseRecord record = findings.records[i];
    if (record.state == State::ended) continue;
    for (const formats::FileFormat format : formats) write_and_read_back(record, format);
  }
}

std::vector<Buffer> seeds() {
  const Mac mac{{0x52, 0x54, 0, 1, 2, 3}};
  const std::array<formats::LeaseRecord, 4> records{{
      {Address::v4(0x0a000001),
       0,
       State::active,
       1'900'000'000,
       mac,
       {1, 2},
       0,
       "a",
       "b",
       "c",
       "d"},
      {Address::v4(0x0a000002), 0, State::declined, 1'900'000'000},
      {Address(Uint128{0xfd} << 120 | 1), 0, State::active, infinite, mac, {0, 4, 1}, 7},
      {Address(Uint128{0xfd} << 120), 56, State::active, 1'900'000'000, {}, {0, 4, 1}, 7},
  }};
  std::vector<Buffer> all{seed_for(dhcpd, R"(failover peer "a" state { my state normal at never; }
host a { dynamic; deleted; }
lease 10.0.0.1 { ends epoch 5; # comment
  uid 1:2; client-hostname "\x41\t"; on expiry { if a { execute ("}"); } } })")};
  for (const formats::FileFormat format : formats) {
    for (const formats::LeaseRecord& record : records) {
      formats::LeaseFileWriter writer({format, record.address.family(), 1'800'000'000, {0, 4, 1}});
      all.push_back(seed_for(format, writer.opening() + writer.text_of(record)));
    }
  }
  return all;
}

}  // namespace leasehold::fuzz
