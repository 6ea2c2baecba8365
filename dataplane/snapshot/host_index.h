#pragma once

#include <array>
#include <functional>
#include <memory>

#include "base/prefetch.h"
#include "dataplane/snapshot/hash.h"
#include "dataplane/snapshot/host.h"
#include "dataplane/snapshot/routers.h"

namespace leasehold {

HostId host_id(std::string_view name);

// The hosts that were read at this line of the file or a later one have since moved by so many.
struct LineShift {
  unsigned from = 0;
  int by = 0;
};

// A switch port, with 0 for a part that is not named.
struct PortDigests {
  static PortDigests of(Bytes circuit_id, Bytes remote_id) {
    return {digest(circuit_id), digest(remote_id)};
  }
  uint64_t both() const { return circuit ^ mix(remote); }

  uint64_t circuit = 0;
  uint64_t remote = 0;
};

// Every host, by each of its keys. It is immutable and cut into shards, and a changed copy shares
// the shards that the change does not touch: adding a host costs the same among ten or 100,000.
class HostIndex {
 public:
  HostIndex();

  HostIndex changed(std::span<const Host* const> removed, std::vector<Host> added) const;

  // For a file that has the same hosts at other lines. The shifts are sorted, and replace any
  // others.
  void move_lines(std::vector<LineShift> shifts) { shifts_ = std::move(shifts); }
  // In the configuration file; 0 for a host from elsewhere.
  unsigned line_of(const Host& host) const;

  // If not, by_mac() finds none. It reads a small filter, which stays in the cache.
  bool may_have_mac(uint64_t mac_bits) const {
    const uint64_t its_key = key(Tag::mac, mac_bits);
    const uint64_t word = filter_[its_key >> filter_shift];
    return (word >> first_bit(its_key) & word >> second_bit(its_key) & 1) != 0;
  }
  const Host* by_mac(Mac mac) const { return find(key(Tag::mac, mac.bits())); }
  const Host* by_address(Address address) const {
    return find(key(Tag::address, condense(address)));
  }
  const Host* by_prefix(Prefix prefix) const { return find(prefix_key(prefix)); }
  const Host* by_client_id(uint64_t id_digest) const {
    return find(key(Tag::client_id, id_digest));
  }
  const Host* by_uuid(Bytes uuid) const { return find(key(Tag::uuid, digest(uuid))); }
  // Of the ports with that scope. `within` has one of the host's relays or reservations, unless the
  // scope is `anywhere`. The host of the name `except` is passed over.
  const Host* by_port(PortDigests port, PortScope scope, Range within = {},
                      std::string_view except = {}) const;
  const Host* by_id(HostId id) const { return find(key(Tag::name, id)); }
  const Host* by_name(std::string_view name) const;
  // The narrowest wildcard that fits.
  const Host* by_pattern(Mac mac) const;

  void prefetch_filter(uint64_t mac_bits) const {
    prefetch_line(&filter_[key(Tag::mac, mac_bits) >> filter_shift]);
  }
  void prefetch(Mac mac) const { prefetch(key(Tag::mac, mac.bits())); }
  void prefetch(Address address) const { prefetch(key(Tag::address, condense(address))); }

  size_t size() const { return size_; }
  // If not, a lookup by MAC is the only one worth making.
  bool has_other_selectors() const { return with_other_selectors_ != 0; }
  // Those that the hosts' own options name.
  const Routers& routers() const { return routers_; }
  void for_each(const std::function<void(const Host&)>& visit) const;

 private:
  static constexpr unsigned shard_bits = 10;
  static constexpr size_t shard_count = size_t{1} << shard_bits;
  static constexpr unsigned filter_shift = 64 - shard_bits - 4;  // 16 words for each shard

  enum class Tag : uint64_t { mac, name, address, client_id, uuid, port, prefix };

  struct Entry {
    uint64_t key = 0;
    const Host* host = nullptr;
  };
  // Open addressing, at most half full.
  struct View {
    const Entry* entries;
    uint32_t mask;
    uint32_t shift;

    size_t home_of(uint64_t key) const { return key >> shift & mask; }
  };
  struct ScopedPort;
  struct Shard;
  struct Edit;

  static uint64_t key(Tag tag, uint64_t value) {
    return fibonacci(value ^ static_cast<uint64_t>(tag) << 56);
  }
  static uint64_t port_key(PortDigests port, PortScope scope) {
    return key(Tag::port, port.both() + static_cast<uint64_t>(scope));
  }
  static uint64_t prefix_key(Prefix prefix) {
    return key(Tag::prefix, mix(condense(prefix.address)) + prefix.length);
  }
  static size_t shard_of(uint64_t key) { return key >> (64 - shard_bits); }
  static unsigned first_bit(uint64_t key) { return key >> (filter_shift - 6) & 63; }
  static unsigned second_bit(uint64_t key) { return key >> (filter_shift - 12) & 63; }
  static std::vector<uint64_t> keys_of(const Host& host);
  static std::vector<ScopedPort> scoped_ports_of(const Host& host);

  const View& view_of(uint64_t key) const { return views_[shard_of(key)]; }
  void prefetch(uint64_t key) const {
    prefetch_line(&view_of(key).entries[view_of(key).home_of(key)]);
  }
  const Host* find(uint64_t key) const {
    const View& view = view_of(key);
    size_t at = view.home_of(key);
    while (view.entries[at].host != nullptr && view.entries[at].key != key) {
      at = (at + 1) & view.mask;
    }
    return view.entries[at].host;
  }
  void rebuild(size_t shard, Edit edit);
  void rebuild_filter(size_t shard, std::span<const Entry> entries);

  std::array<View, shard_count> views_;
  std::array<uint64_t, size_t{1} << (64 - filter_shift)> filter_{};  // a Bloom filter of the MACs
  std::array<std::shared_ptr<const Shard>, shard_count> shards_;
  std::vector<const Host*> wildcards_;  // the narrowest first
  Routers routers_;
  std::vector<LineShift> shifts_;
  size_t size_ = 0;
  size_t with_other_selectors_ = 0;
};

}  // namespace leasehold
