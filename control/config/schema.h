#pragma once

#include <variant>

#include "control/config/config.h"
#include "control/config/key.h"

namespace leasehold::config {

// The keys of the file, and of the tables that have a reader of their own in read_*.cc.
extern const Keys<Config> file_keys;
extern const Keys<ServerConfig> server_keys;
extern const Keys<ApiConfig> api_keys;
extern const Keys<ApiCredentialFiles> credential_keys;
extern const Keys<TokenConfig> token_keys;
extern const Keys<ClusterConfig> cluster_keys;
extern const Keys<PairConfig> pair_keys;
extern const Keys<PortSpec> port_keys;
extern const Keys<TapVlan> vlan_keys;
extern const Keys<SubnetConfig> subnet_keys;
extern const Keys<PoolConfig> pool_keys;
extern const Keys<Host> host_keys;
extern const Keys<BootProfile> boot_keys;
extern const Keys<ClientClass> class_keys;
extern const Keys<ClientClass> match_keys;
extern const Keys<NotifyConfig> notify_keys;

extern const Keys<NotifyConfig> destination_keys;  // of which a [[notify]] has one

// A setting that goes on holding for the leases that drain in a removed subnet, and so is stored.
struct RetainedSetting {
  std::string_view stored_name;
  std::variant<bool SubnetPolicy::*, uint32_t SubnetPolicy::*, Address SubnetPolicy::*> member;
};
extern const std::span<const RetainedSetting> retained_settings;

// The settings of `wanted` that a server which started with `running` takes up only at a restart.
std::vector<std::string> needs_restart(const Config& running, const Config& wanted);

}  // namespace leasehold::config
