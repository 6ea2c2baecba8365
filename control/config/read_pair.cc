#include "control/config/readers.h"
#include "control/config/schema.h"

namespace leasehold::config {

Address as_pair_address(const Node& node) {
  const Address address = as_address(node);
  const bool is_loopback = address.is_v4() ? address.as_v4() >> 24 == 127 : address == Address(1);
  if (is_loopback || !address || address == Address::v4(0))
    reject(node, "is no one machine's address", "give an address that only that server has");
  return address;
}

// [server] and [cluster] are read before it.
void read_pair(ConfigTable& file, std::string_view key, Config& config) {
  const Node* node = file.find(key);
  if (node == nullptr) return;
  Diagnostics& diagnostics = file.diagnostics();
  ConfigTable table(*node, "[pair]", diagnostics);
  PairConfig& pair = config.server.pair.emplace();
  read_keys(table, pair_keys, pair);
  table.finish();
  if (pair.even && pair.even == pair.odd) {
    diagnostics.error(table.line(), "even and odd are both " + to_string(pair.even),
                      "give an address of each of the two servers");
  }
  if (config.server.cluster) {
    diagnostics.error(table.line(), "[pair] cannot be used together with [cluster]",
                      "remove one of them");
  }
  if (!config.server.duid.empty()) {
    diagnostics.error(table.line(), "duid in [server] would name both servers of the pair",
                      "remove it, and each server keeps a DUID of its own");
  }
}

}  // namespace leasehold::config
