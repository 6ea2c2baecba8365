#pragma once

#include <gmock/gmock.h>

#include "tests/support/client6.h"

namespace leasehold::test {

// The server's own link, and a rack behind a relay. `settings` go into both subnets.
inline std::string links6(const std::string& settings = "",
                          const std::string& range = "fd00::1000-fd00::1fff") {
  return "[[subnet]]\ncidr = 'fd00::/64'\n" + settings + "\n[[subnet.pool]]\nrange = '" + range +
         "'\n[[subnet.pool]]\nprefix = 'fd77::/55'\ndelegated-length = 56\n"
         "[[subnet]]\ncidr = 'fd00:1::/64'\n" +
         settings + "\n[[subnet.pool]]\nrange = 'fd00:1::1000-fd00:1::1fff'\n";
}

class Dhcp6Test : public testing::Test {
 protected:
  using enum Type6;

  static bool in_own_pool(Address address) {
    return Range{ip("fd00::1000"), ip("fd00::1fff")}.contains(address);
  }
  static bool in_rack_pool(Address address) {
    return Range{ip("fd00:1::1000"), ip("fd00:1::1fff")}.contains(address);
  }
  static bool is_empty_with(const Ia6& ia, Status6 status) {
    return ia.leases.empty() && ia.status == status;
  }

  Dhcp6 answer(const Dhcp6& message) { return ask(server, message); }
  Drop dropped(const Dhcp6& message) { return silence(server, message); }

  const Relay6 rack{.link = ip("fd00:1::1")};
  TestServer server{links6()};
  Client6 a{server, 1};
  Client6 b{server, 2};
};

}  // namespace leasehold::test
