#pragma once

#include "control/config/compile.h"
#include "control/config/parse.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/support/client6.h"

namespace leasehold::fuzz {

// site.toml, on one port with one VLAN.
inline Snapshot compile_site() {
  using namespace test;
  config::ParsedConfig parsed =
      config::parse_config(read_source("tests/fuzz/site.toml"), "site.toml");
  if (!parsed.ok()) throw Error(parsed.errors.front());
  const Network network{
      {{.mac = server_mac,
        .addresses = {prefix("10.0.0.1/24"), prefix("fd00::1/64"), prefix("fe80::1/64")}},
       {.vlan = 7, .mtu = 576, .mac = server_mac, .addresses = {prefix("10.0.2.1/24")}}},
      {ip("10.0.0.1"), ip("10.0.2.1"), ip("fd00::1"), ip("fe80::1")}};
  return {.topology = config::compile_topology({parsed.config, network}),
          .hosts = std::make_shared<const HostIndex>(HostIndex().changed({}, parsed.config.hosts)),
          .server_duid = duid_ll(server_mac)};
}

}  // namespace leasehold::fuzz
