#pragma once

#include "tests/simulator/dice.h"
#include "tests/support/test_server.h"

namespace leasehold::test {

// A small configuration that changes at random, and the model of whom it gives which address.
// Rack 0 is the server's own wire. Pools are tiny, so that addresses change hands often.
struct Site {
  static constexpr unsigned rack_count = 3;
  static constexpr unsigned machine_count = 9;
  static constexpr unsigned pools_start = 100;

  struct Rack {
    bool has_v4 = true;
    bool has_v6 = true;
    bool wide = false;   // a /23 for a /24
    bool upper = false;  // the pool lies in the half that only the /23 has
    bool known_only = false;
    unsigned first = 0;
    unsigned size = 3;
    unsigned link = 0;               // 0 for no name
    unsigned delegated_length = 56;  // 0 for no prefix pool
    Seconds lease_time = 100;
  };
  struct Reservation {
    bool stored = false;  // through the API
    std::vector<Address> addresses;
    std::string name;
  };

  static unsigned rack_of(unsigned machine) { return machine % rack_count; }
  static Address address(Family family, unsigned rack, unsigned offset);

  // Without links, the last rack's lies in its pool.
  Address relay(Family family, unsigned rack) const;

  void edit_file(Dice& dice);
  // So that replace_board() can follow. False if a stored host is in the way.
  bool reserve(unsigned machine, Address address);
  void replace_board(unsigned machine);
  server::HostChange edit_stored_host(Dice& dice);
  std::string file() const;

  bool gives(Mac mac, Prefix leased) const;
  bool reserves(Address address) const;
  // Also if it gives the address, when a reservation may take its place.
  bool may_displace(Mac mac, Prefix leased) const;

  bool has_links = false;
  std::array<Rack, rack_count> racks;
  std::map<unsigned, Reservation> hosts;  // by machine
  unsigned hosts_named = 0;

 private:
  void trade_addresses(unsigned machine);
};

}  // namespace leasehold::test
