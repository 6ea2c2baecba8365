#include "control/config/readers.h"

namespace leasehold {

DnsmasqConfig read_dnsmasq(Table& file) {
  DnsmasqConfig config;
  file.for_each_table("dnsmasq", "[dnsmasq]", [&](Table& table) {
    table.read_list("hosts-dir", config.hosts_dirs, as_line);
    table.read_list("hosts-file", config.hosts_files, as_line);
    table.read_list("opts-dir", config.opts_dirs, as_line);
    table.read_list("opts-file", config.opts_files, as_line);
    table.read("lease-file", config.lease_file, as_line);
  });
  return config;
}

}  // namespace leasehold
