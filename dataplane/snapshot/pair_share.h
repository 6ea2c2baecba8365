#pragma once

#include <string_view>

#include "base/address.h"

namespace leasehold {

// Which addresses and prefixes of every pool a server gives out. One that is in no pair has all.
enum class PairShare : uint8_t { all, even, odd };

constexpr std::string_view name_of(PairShare share) {
  if (share == PairShare::all) return "all";
  return share == PairShare::even ? "even" : "odd";
}

// By the last bit of an address, or the last that a prefix fixes. No pool has a say in it, so no
// resizing can move an address from one server to the other.
constexpr PairShare share_of(Prefix leased) {
  const unsigned last_bit = leased.length == 0 ? 0 : 128U - leased.length;
  return (leased.address.bits() >> last_bit & 1) == 0 ? PairShare::even : PairShare::odd;
}

constexpr bool is_in_share(Prefix leased, PairShare share) {
  return share == PairShare::all || share == share_of(leased);
}

}  // namespace leasehold
