#pragma once

#include "base/address.h"

// Hashes for tables in memory. None of them is ever stored.

namespace leasehold {

// One to one, so two keys are equal if their mixes are.
constexpr uint64_t mix(uint64_t key) {
  key *= 0x9e3779b97f4a7c15;
  key ^= key >> 32;
  key *= 0xd6e8feb86659fd93;
  return key ^ key >> 32;
}

// One to one, and the cheapest. Only its top bits depend on all of the key.
constexpr uint64_t fibonacci(uint64_t key) { return key * 0x9e3779b97f4a7c15; }
constexpr uint64_t undo_fibonacci(uint64_t hash) { return hash * 0xf1de83e19937733d; }
static_assert(undo_fibonacci(fibonacci(1)) == 1);

// Cheaper than mix(), but not one to one.
constexpr uint64_t scatter(uint64_t key) {
  const Uint128 product = Uint128{key} * 0xa0761d6478bd642f;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

// An address in 64 bits, still to be mixed. One to one within IPv4 and within any /64.
constexpr uint64_t condense(Address address) { return scatter(address.high()) ^ address.low(); }

// Stands for a client-id or DUID. It is 0 for none, and never equals a MAC's bits.
uint64_t digest(Bytes identifier);

// A hash of one of dnsmasq's tags. Ironic makes a tag for each node, so they fit no bit mask.
using TagId = uint64_t;

inline TagId tag_id(std::string_view name) { return digest(bytes_of(name)); }

}  // namespace leasehold
