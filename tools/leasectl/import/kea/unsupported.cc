#include "tools/leasectl/import/kea/unsupported.h"

namespace leasehold::importer::kea {

namespace {

constexpr UnsupportedHint advice[] = {
    {"lease-database", remedy::lease_store},
    {"hosts-database* config-control", "export what it holds, and add the hosts through the API"},
    {"hooks-libraries",
     "use a [cluster] for high availability, [[notify]] for scripts, and the API for commands"},
    {"control-socket* Control-agent", "use leasectl or the API"},
    {"loggers Logging", remedy::logging},
    {"dhcp-ddns ddns-* hostname-char-* DhcpDdns", remedy::dns_updates},
    {"renew-timer rebind-timer calculate-tee-times t1-percent t2-percent preferred-lifetime "
     "min-preferred-lifetime max-preferred-lifetime",
     remedy::timers},
    {"min-valid-lifetime max-valid-lifetime", "each client gets lease-time, whatever it wishes"},
    {"server-id", "set duid in [server], or keep it with leasectl import-leases"},
    {"server-hostname", "clients find the server by the profile's address, or by tftp-server-name"},
    {"multi-threading", "set workers in [server]"},
    {"excluded-prefix*", "number the link to the client from a subnet of its own"},
    {"flex-id", "match the host by its MAC, client-id, UUID or switch port"},
    {"expired-leases-processing sanity-checks dhcp-queue-control cache-* store-extended-info "
     "dhcp-socket-type outbound-interface re-detect service-sockets-* server-tag "
     "host-reservation-identifiers mac-sources reservation* authoritative echo-client-id",
     remedy::own_way},
};

}  // namespace

// What config-get writes for a setting that is not in use needs no note.
void note_others(const KeaJson& map, std::string_view known, Notes& notes) {
  for (const KeaJson& member : map.members()) {
    if (is_among(member.key, known) || is_among(member.key, "comment user-context")) continue;
    if (member.scalar.empty() && member.children.empty()) continue;
    if (member.scalar == "true" && is_among(member.key, "authoritative echo-client-id")) continue;
    notes.attempt(member.place, [&] { leave_out(member.key, advice); });
  }
}

}  // namespace leasehold::importer::kea
