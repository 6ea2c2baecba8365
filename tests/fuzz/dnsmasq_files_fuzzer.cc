// The hosts and options files of [dnsmasq]: two texts of each kind come and go.

#include "control/services/host_files/host_file_contents.h"
#include "tests/fuzz/fuzzer.h"

namespace leasehold::fuzz {
namespace {

using services::WatchedFile;

void check_that_each_key_finds_its_host(const HostIndex& hosts) {
  hosts.for_each([&](const Host& host) {
    require(hosts.by_name(host.name) == &host);
    for (const Mac mac : host.macs) require(hosts.by_mac(mac) == &host);
    for (const Buffer& id : host.client_ids) require(hosts.by_client_id(digest(id)) == &host);
  });
}

}  // namespace

void run(Bytes input) {
  const auto kind = take_byte(input) % 2 == 0 ? services::WatchedFile::Kind::hosts
                                              : services::WatchedFile::Kind::options;
  const std::string_view text = text_of(input);
  Snapshot snapshot{.topology = std::make_shared<const Topology>(),
                    .hosts = std::make_shared<const HostIndex>()};
  services::HostFileContents parsed;
  const std::pair<const char*, std::string_view> steps[] = {
      {"a", text}, {"b", text.substr(text.size() / 2)}, {"a", ""}, {"b", ""}};
  for (const auto& [name, content] : steps) {
    parsed.put({kind, name}, content);
    parsed.apply_to(snapshot);
    check_that_each_key_finds_its_host(*snapshot.hosts);
  }
  require(snapshot.hosts->size() == 0 && !snapshot.hosts->has_other_selectors() &&
          parsed.problems().empty());
}

std::vector<Buffer> seeds() {
  return {
      seed_for(0,
               "52:54:00:00:00:01,set:a,10.0.0.10,node.lab,45m # first\n"
               "52:54:00:00:00:01,tag:dhcpv6,[fd00::10/126],[fd00::20]\n"
               "01-52:54:00:00:00:02,id:01:02:03,id:text,infinite\n52:54:*:*:*:*,ignore\n"),
      seed_for(
          1,
          "tag:a,tag:!ipxe,67,\"boot\\n.efi\"\ntag:a,255,10.0.0.9\ntag:ipxe6,59,http://[fd00::9]/\n"
          "option:classless-static-route,10.1.0.0/16,10.0.0.1\noption:router\n224,300s\n"
          "option6:domain-search,a.example,b.example\noption6:ntp-server,[fd00::1]\n43,01:02\n")};
}

}  // namespace leasehold::fuzz
