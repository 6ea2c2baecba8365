#include "dataplane/snapshot/host_index.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <map>
#include <ranges>

namespace leasehold {

namespace {

constexpr size_t max_dns_name = 253;  // a name that is made from a client-id may be longer

// RFC 1123 §2.1.
bool is_dns_name(std::string_view name) {
  const auto is_allowed = [](char letter) {
    return std::isalnum(static_cast<uint8_t>(letter)) != 0 || letter == '-';
  };
  const auto is_label = [&](const auto& label) {
    return !label.empty() && label.size() <= 63 && label.front() != '-' && label.back() != '-' &&
           std::ranges::all_of(label, is_allowed);
  };
  return !name.empty() && name.size() <= max_dns_name &&
         std::ranges::all_of(std::views::split(name, '.'), is_label);
}

// A wildcard stands for many machines, and so does a switch without a port.
bool is_one_machine(const Host& host) {
  const auto is_whole_switch = [](const SwitchPort& port) { return port.circuit_id.empty(); };
  return !host.is_wildcard() && std::ranges::none_of(host.ports, is_whole_switch);
}

NameForm name_form_of(const Host& host) {
  using enum NameForm::Dns;
  const auto size = static_cast<uint8_t>(std::min(host.name.size(), max_dns_name));
  if (!is_dns_name(host.name) || !is_one_machine(host)) return {size, unfit};
  return {size, host.name.find('.') != std::string::npos ? qualified : one_label};
}

}  // namespace

// Thousands of hosts may have a port of one name, so these are sorted by where they hold.
struct HostIndex::ScopedPort {
  std::pair<uint64_t, Address> place;  // the port's key, and a relay or a reservation
  const Host* host;
};

// A host is owned by the shard that holds its name.
struct HostIndex::Shard {
  std::vector<Entry> table;
  std::vector<ScopedPort> ports;
  std::vector<std::shared_ptr<const Host>> owned;
};

struct HostIndex::Edit {
  std::vector<const Host*> removed;
  std::vector<Entry> added;
  std::vector<ScopedPort> ports;
  std::vector<std::shared_ptr<const Host>> owned;
};

HostId host_id(std::string_view name) {
  return name.empty() ? 0 : static_cast<HostId>(digest(bytes_of(name))) | 1;
}

HostIndex::HostIndex() {
  static constexpr Entry vacant;
  views_.fill({&vacant, 0, 0});
}

std::vector<uint64_t> HostIndex::keys_of(const Host& host) {
  std::vector<uint64_t> keys{key(Tag::name, host.id)};
  for (const Mac mac : host.macs) keys.push_back(key(Tag::mac, mac.bits()));
  for (const Address address : host.addresses) keys.push_back(key(Tag::address, condense(address)));
  for (const Buffer& id : host.client_ids) keys.push_back(key(Tag::client_id, digest(id)));
  for (const Prefix prefix : host.prefixes) keys.push_back(prefix_key(prefix));
  for (const SwitchPort& port : host.ports) {
    if (host.scope_of(port) != PortScope::anywhere) continue;
    keys.push_back(port_key(PortDigests::of(port.circuit_id, port.remote_id), PortScope::anywhere));
  }
  for (Uuid uuid : host.uuids) {
    keys.push_back(key(Tag::uuid, digest(uuid)));
    // UEFI, and everybody over IPv4, sends the first three fields with their bytes reversed.
    for (const auto& [from, to] : {std::pair{0, 4}, {4, 6}, {6, 8}})
      std::reverse(uuid.begin() + from, uuid.begin() + to);
    keys.push_back(key(Tag::uuid, digest(uuid)));
  }
  return keys;
}

std::vector<HostIndex::ScopedPort> HostIndex::scoped_ports_of(const Host& host) {
  std::vector<ScopedPort> ports;
  for (const SwitchPort& port : host.ports) {
    const PortScope scope = host.scope_of(port);
    const uint64_t its_key = port_key(PortDigests::of(port.circuit_id, port.remote_id), scope);
    const auto add = [&](Address where) { ports.push_back({{its_key, where}, &host}); };
    std::ranges::for_each(host.relays, add);
    if (scope == PortScope::links)
      host.for_each_reservation([&](Prefix each) { add(each.address); });
  }
  return ports;
}

HostIndex HostIndex::changed(std::span<const Host* const> removed, std::vector<Host> added) const {
  HostIndex next = *this;
  std::map<size_t, Edit> edits;
  for (const Host* host : removed) {
    for (const uint64_t each : keys_of(*host)) edits[shard_of(each)].removed.push_back(host);
    for (const ScopedPort& port : scoped_ports_of(*host))
      edits[shard_of(port.place.first)].removed.push_back(host);
    next.routers_.remove(host->options4);
    next.with_other_selectors_ -= host->has_other_selectors() || host->is_wildcard() ? 1 : 0;
    if (host->is_wildcard()) std::erase(next.wildcards_, host);
  }
  for (Host& value : added) {
    value.id = host_id(value.name);
    value.name_form = name_form_of(value);
    const auto host = std::make_shared<const Host>(std::move(value));
    for (const uint64_t each : keys_of(*host))
      edits[shard_of(each)].added.push_back({each, host.get()});
    for (const ScopedPort& port : scoped_ports_of(*host))
      edits[shard_of(port.place.first)].ports.push_back(port);
    next.routers_.add(host->options4);
    edits[shard_of(key(Tag::name, host->id))].owned.push_back(host);
    next.with_other_selectors_ += host->has_other_selectors() || host->is_wildcard() ? 1 : 0;
    if (host->is_wildcard()) next.wildcards_.push_back(host.get());
  }
  std::ranges::sort(next.wildcards_, {}, [](const Host* host) {
    const MacPattern pattern = host->listing->pattern.value_or(MacPattern());
    return std::pair(-std::popcount(pattern.mask), pattern);
  });
  next.size_ = size_ - removed.size() + added.size();
  for (auto& [shard, edit] : edits) next.rebuild(shard, std::move(edit));
  return next;
}

void HostIndex::rebuild(size_t shard, Edit edit) {
  std::ranges::sort(edit.removed);
  const auto stays = [&](const Host* host) {
    return host != nullptr && !std::ranges::binary_search(edit.removed, host);
  };
  if (const auto& old = shards_[shard]) {
    for (const Entry& entry : old->table) {
      if (stays(entry.host)) edit.added.push_back(entry);
    }
    for (const ScopedPort& port : old->ports) {
      if (stays(port.host)) edit.ports.push_back(port);
    }
    for (const auto& host : old->owned) {
      if (stays(host.get())) edit.owned.push_back(host);
    }
  }
  std::vector<Entry> table(std::bit_ceil(2 * edit.added.size() + 1));
  const View view{table.data(), static_cast<uint32_t>(table.size() - 1),
                  64 - shard_bits - std::countr_zero(table.size())};
  for (const Entry& entry : edit.added) {
    size_t at = view.home_of(entry.key);
    while (table[at].host != nullptr) at = (at + 1) & view.mask;
    table[at] = entry;
  }
  std::ranges::sort(edit.ports, {}, &ScopedPort::place);
  shards_[shard] = std::make_shared<const Shard>(
      Shard{std::move(table), std::move(edit.ports), std::move(edit.owned)});
  views_[shard] = view;
  rebuild_filter(shard, edit.added);
}

void HostIndex::rebuild_filter(size_t shard, std::span<const Entry> entries) {
  constexpr size_t words = std::tuple_size_v<decltype(filter_)> / shard_count;
  std::fill_n(&filter_[shard * words], words, 0);
  for (const Entry& entry : entries) {
    if (undo_fibonacci(entry.key) >> 48 != 0) continue;  // it is no MAC's
    filter_[entry.key >> filter_shift] |=
        uint64_t{1} << first_bit(entry.key) | uint64_t{1} << second_bit(entry.key);
  }
}

unsigned HostIndex::line_of(const Host& host) const {
  const auto later = std::ranges::upper_bound(shifts_, host.line, {}, &LineShift::from);
  return later == shifts_.begin() ? host.line : host.line + std::prev(later)->by;
}

// Two names may share an id, so this looks past the first match.
const Host* HostIndex::by_name(std::string_view name) const {
  const uint64_t wanted = key(Tag::name, host_id(name));
  const View& view = view_of(wanted);
  for (size_t at = view.home_of(wanted); view.entries[at].host != nullptr;
       at = (at + 1) & view.mask) {
    const Entry& entry = view.entries[at];
    if (entry.key == wanted && entry.host->name == name) return entry.host;
  }
  return nullptr;
}

const Host* HostIndex::by_port(PortDigests port, PortScope scope, Range within,
                               std::string_view except) const {
  const uint64_t wanted = port_key(port, scope);
  if (scope == PortScope::anywhere) return find(wanted);
  const Shard* shard = shards_[shard_of(wanted)].get();
  if (shard == nullptr) return nullptr;
  for (auto each = std::ranges::lower_bound(shard->ports, std::pair(wanted, within.first), {},
                                            &ScopedPort::place);
       each != shard->ports.end() && each->place <= std::pair(wanted, within.last); ++each) {
    if (each->host->name != except) return each->host;
  }
  return nullptr;
}

const Host* HostIndex::by_pattern(Mac mac) const {
  for (const Host* host : wildcards_) {
    const std::optional<MacPattern>& pattern = host->listing->pattern;
    if (mac && pattern && pattern->fits(mac)) return host;
  }
  return nullptr;
}

void HostIndex::for_each(const std::function<void(const Host&)>& visit) const {
  for (const auto& shard : shards_) {
    if (!shard) continue;
    for (const auto& host : shard->owned) visit(*host);
  }
}

}  // namespace leasehold
