// The configurations of dhcpd, dnsmasq and Kea. Whatever one includes is the input again, or
// nothing.

#include <algorithm>

#include "control/config/parse.h"
#include "lease-db/error.h"
#include "tests/fuzz/fuzzer.h"
#include "tools/import/import.h"

namespace leasehold::fuzz {
namespace {

using importer::Peer;

constexpr unsigned max_reads = 20;

std::optional<importer::Imported> imported_from(Peer peer, Bytes input) {
  unsigned reads = 0;
  const auto read = [&](const std::string& path) {
    if (path != "a" || ++reads > max_reads) throw Error("no such file");
    return config_text(std::string(text_of(input)), path);
  };
  const auto list = [](const std::string&) { return std::vector<std::string>{"a~", "b"}; };
  const std::vector<importer::OwnAddress> own{{"eth0", {Address::v4(0x0a000001), 24}},
                                              {"eth0", {Address(Uint128{0xfd} << 120 | 1), 64}}};
  try {
    return importer::import_config({peer, {"a"}, {}, own, {read, list}});
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

// No text of the input may break out of its note, and so out of its comment.
void run(Bytes input) {
  const auto peer = Peer(take_byte(input) % 3);
  const auto imported = imported_from(peer, input);
  if (!imported) return;
  for (const std::string& note : imported->notes)
    require(std::ranges::none_of(note, [](uint8_t byte) { return byte < ' '; }));
}

std::vector<Buffer> seeds() {
  const auto sample = [](const std::string& name) {
    return read_source("tests/tools/import/" + name);
  };
  return {
      seed_for(Peer::dhcpd, sample("maas.conf")),
      seed_for(Peer::dhcpd, sample("maas6.conf")),
      seed_for(Peer::dhcpd,
               R"(class "c" { match hardware; } subclass "c" 1:2:3:4:5:6:7 { deny booting; }
          subnet 10.0.0.0 netmask 255.0.0.0 { pool { allow members of "c"; deny known-clients;
          filename "\x41"; range 10.0.0.0 10.0.0.9; } group { use-host-decl-names on;
          host h { uid 1:2; if not known { next-server 10.0.0.2; } } } })"),
      seed_for(Peer::dnsmasq, sample("dnsmasq.conf")),
      seed_for(Peer::dnsmasq,
               "dhcp-range=tag:m,10.0.0.0,proxy\ndhcp-range=::1,::9,constructor:eth0,slaac\n"
               "dhcp-mac=m,1:2:*:*:*:*\ntag-if=set:t,tag:!m\ndhcp-ignore=tag:t\ndhcp-optsdir=/o\n"
               "pxe-service=x86PC,\"a\",b\ndhcp-option=vi-encap:9,1,x\nconf-file=a\nconf-dir=d,*c"),
      seed_for(Peer::kea, sample("kea.json")),
  };
}

}  // namespace leasehold::fuzz
