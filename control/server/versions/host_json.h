#pragma once

#include "base/json.h"
#include "dataplane/snapshot/snapshot.h"
#include "lease-db/store.h"

// A host as the API gives and takes it: the keys of [[host]], and a few that only inform.

namespace leasehold::server {

// "file", "api" or "dnsmasq"
std::string_view host_source(const Host& host);

Json host_json(const Host& host, const Topology& topology, const Store& store);
Json switch_ports_json(const Host& host);

// Without what only informs, and what is null or empty.
Json settings_in(Json host);

// RFC 7396, with all the spellings of a key as one key.
Json patched_host(Json host, const Json& patch);

// The keys whose values differ.
std::vector<std::string_view> differing_keys(const Host& a, const Host& b);

}  // namespace leasehold::server
