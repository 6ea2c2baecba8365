// The configurations of dhcpd, dnsmasq and Kea. Whatever one includes is the input again, or
// nothing.

#include <algorithm>

#include "base/error.h"
#include "base/text_file.h"
#include "control/config/parse.h"
#include "tests/fuzz/fuzzer.h"
#include "tools/leasectl/import/import.h"

namespace leasehold::fuzz {
namespace {

constexpr unsigned max_reads = 20;

std::optional<importer::ImportedConfig> imported_from(formats::FileFormat format, Bytes input) {
  unsigned reads = 0;
  const auto read = [&](const std::string& path) {
    if (path != "a" || ++reads > max_reads) throw Error("no such file");
    std::string text = decode_text(std::string(text_of(input)), path);
    refuse_zero_bytes(text, path);
    return text;
  };
  const auto list = [](const std::string&) { return std::vector<std::string>{"a~", "b"}; };
  const std::vector<importer::OwnAddress> own{{"eth0", {Address::v4(0x0a000001), 24}},
                                              {"eth0", {Address(Uint128{0xfd} << 120 | 1), 64}}};
  try {
    return importer::import_config({format, {"a"}, {}, own, {read, list}});
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

// No text of the input may break out of its note, and so out of its comment.
void run(Bytes input) {
  const auto format = formats::FileFormat(take_byte(input) % 3);
  const auto imported = imported_from(format, input);
  if (!imported) return;
  for (const std::string& note : imported->notes)
    require(std::ranges::none_of(note, [](uint8_t byte) { return byte < ' '; }));
}

std::vector<Buffer> seeds() {
  const auto sample = [](const std::string& name) {
    return read_source("tests/tools/import/" + name);
  };
  return {
      seed_for(formats::FileFormat::dhcpd, sample("maas.conf")),
      seed_for(formats::FileFormat::dhcpd, sample("maas6.conf")),
      seed_for(formats::FileFormat::dhcpd,
               R"(class "c" { match hardware; } subclass "c" 1:2:3:4:5:6:7 { deny booting; }
          subnet 10.0.0.0 netmask 255.0.0.0 { pool { allow members of "c"; deny known-clients;
          filename "\x41"; range 10.0.0.0 10.0.0.9; } group { use-host-decl-names on;
          host h { uid 1:2; if not known { next-server 10.0.0.2; } } } })"),
      seed_for(formats::FileFormat::dnsmasq, sample("dnsmasq.conf")),
      seed_for(formats::FileFormat::dnsmasq,
               "dhcp-range=tag:m,10.0.0.0,proxy\ndhcp-range=::1,::9,constructor:eth0,slaac\n"
               "dhcp-mac=m,1:2:*:*:*:*\ntag-if=set:t,tag:!m\ndhcp-ignore=tag:t\ndhcp-optsdir=/o\n"
               "pxe-service=x86PC,\"a\",b\ndhcp-option=vi-encap:9,1,x\nconf-file=a\nconf-dir=d,*c"),
      seed_for(formats::FileFormat::kea, sample("kea.json")),
  };
}

}  // namespace leasehold::fuzz
