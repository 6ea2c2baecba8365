#include "control/server/decisions/refused_list.h"

#include <algorithm>

namespace leasehold::server {
namespace {

uint64_t key_of_machine(const Decision& decision, Family family) {
  return mix(decision.machine) + static_cast<uint64_t>(family);
}

// Of the address, or else of the interface, that tells the request's link.
uint64_t key_of_link(const Decision& decision) {
  const uint64_t place = decision.link_address ? condense(decision.link_address)
                                               : digest(decision.text(DecisionText::interface));
  return mix(~mix(place)) + static_cast<uint64_t>(decision.family);
}

// The others are not meant for this server, or ask it for nothing.
bool turns_away(Drop reason) {
  constexpr std::array harmless{Drop::none, Drop::other_server, Drop::proxy_only, Drop::not_holder,
                                Drop::nothing_to_confirm};
  return std::ranges::count(harmless, reason) == 0;
}

std::optional<Refused::Kind> kind_of_trouble(const Decision& decision) {
  if (decision.misplacement != Misplacement::none) return Refused::Kind::wrong_rack;
  if (decision.reason == Drop::no_boot_file) return Refused::Kind::no_boot_file;
  // A DHCPv6 client that gets one of its IAs is on the network.
  if (turns_away(decision.reason) && !decision.given.address) return Refused::Kind::refused;
  return std::nullopt;
}

bool has_what_to_boot(const Decision& decision) {
  return decision.boot.is_firmware() && (decision.boots_from_disk || decision.is_proxy ||
                                         !decision.text(DecisionText::boot_file).empty());
}

bool names_port(const Decision& decision) {
  return !decision.text(DecisionText::circuit_id).empty() ||
         !decision.text(DecisionText::remote_id).empty();
}

// Firmware that got no file falls back on its disk, and that system's lease settles nothing.
bool settles(const Decision& decision, const Refused& entry) {
  if (entry.kind == Refused::Kind::no_boot_file) return has_what_to_boot(decision);
  if (decision.family != entry.latest->family) return false;
  if (entry.latest->misplacement == Misplacement::port && !names_port(decision)) return false;
  return decision.given.address || decision.is_proxy;
}

}  // namespace

std::string_view to_string(Refused::Kind kind) {
  constexpr auto names = std::to_array<std::string_view>({"refused", "no-boot-file", "wrong-rack"});
  return names.at(static_cast<size_t>(kind));
}

uint64_t group_of(const Decision& decision) {
  const Bytes host = decision.text(DecisionText::host);
  return host.empty() ? mix(condense(decision.subnet.address)) >> 1
                      : group_of(host_id(text_of(host)));
}

void RefusedList::note(const SharedDecision& decision) {
  if (decision->reason == Drop::unknown_link)
    return add(key_of_link(*decision), decision, Refused::Kind::refused);
  if (const auto kind = kind_of_trouble(*decision))
    add(key_of_machine(*decision, decision->family), decision, *kind);
  if (table_.size() != 0) remove_settled(*decision);
}

void RefusedList::add(uint64_t key, const SharedDecision& decision, Refused::Kind kind) {
  Refused entry{decision, kind, 1, decision->wall_ms};
  if (const Refused* earlier = table_.find(key);
      earlier != nullptr && earlier->kind == kind &&
      decision->wall_ms - earlier->latest->wall_ms <= max_age_ms) {
    entry.count += earlier->count;
    entry.first_seen_ms = earlier->first_seen_ms;
  }
  table_.put(key, group_of(*decision), std::move(entry), sizeof(Decision) + decision->texts.size());
}

void RefusedList::remove_settled(const Decision& decision) {
  if (decision.subnet.address) table_.erase(key_of_link(decision));
  for (const Family family : {Family::v4, Family::v6}) {
    const uint64_t key = key_of_machine(decision, family);
    const Refused* entry = table_.find(key);
    if (entry != nullptr && entry->latest.get() != &decision && settles(decision, *entry))
      table_.erase(key);
  }
}

std::vector<Refused> RefusedList::entries(int64_t now_ms) const {
  std::vector<Refused> all;
  table_.for_each([&](const Refused& entry) {
    if (now_ms - entry.latest->wall_ms <= max_age_ms) all.push_back(entry);
  });
  std::ranges::sort(all, std::greater(), [](const Refused& entry) { return entry.latest->number; });
  return all;
}

}  // namespace leasehold::server
