#include "dataplane/snapshot/host_index.h"

#include <algorithm>
#include <bit>
#include <map>

namespace leasehold {

// A host is owned by the shard that holds its name.
struct HostIndex::Shard {
  std::vector<Entry> table;
  std::vector<std::shared_ptr<const Host>> owned;
};

struct HostIndex::Edit {
  std::vector<const Host*> removed;
  std::vector<Entry> added;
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
  for (const SwitchPort& port : host.ports)
    keys.push_back(port_key(digest(port.circuit_id), digest(port.remote_id)));
  for (Uuid uuid : host.uuids) {
    keys.push_back(key(Tag::uuid, digest(uuid)));
    // UEFI, and everybody over IPv4, sends the first three fields with their bytes reversed.
    for (const auto& [from, to] : {std::pair{0, 4}, {4, 6}, {6, 8}})
      std::reverse(uuid.begin() + from, uuid.begin() + to);
    keys.push_back(key(Tag::uuid, digest(uuid)));
  }
  return keys;
}

HostIndex HostIndex::changed(std::span<const Host* const> removed, std::vector<Host> added) const {
  HostIndex next = *this;
  std::map<size_t, Edit> edits;
  for (const Host* host : removed) {
    for (const uint64_t each : keys_of(*host)) edits[shard_of(each)].removed.push_back(host);
    next.with_other_selectors_ -= host->has_other_selectors() || host->is_wildcard() ? 1 : 0;
    if (host->is_wildcard()) std::erase(next.wildcards_, host);
  }
  for (Host& value : added) {
    value.id = host_id(value.name);
    const auto host = std::make_shared<const Host>(std::move(value));
    for (const uint64_t each : keys_of(*host))
      edits[shard_of(each)].added.push_back({each, host.get()});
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
  shards_[shard] = std::make_shared<const Shard>(Shard{std::move(table), std::move(edit.owned)});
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
