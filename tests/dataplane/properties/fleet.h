#pragma once

#include "tests/simulator/dice.h"
#include "tests/support/client4.h"
#include "tests/support/client6.h"

namespace leasehold::test {

// Machines of many kinds on a few links, and the configurations that serve them. Many machines are
// of one kind, and many links are alike but for their values, so that much can be shared wrongly.
class RandomFleet {
 public:
  explicit RandomFleet(Dice& dice) : dice_(dice) {}

  // Port 0, untagged and on VLAN 7.
  static Network network();
  std::string config();
  // One that the API could add, or change.
  std::string host();
  // A file of dnsmasq's tagged options.
  std::string tagged_options();

  // Some machine's next request, which may be damaged.
  Buffer request();
  // The machines learn their addresses from these.
  void hear(Bytes reply);

 private:
  Packet request4(uint32_t number);
  Packet request6(uint32_t number);
  Buffer damaged(Packet packet);

  Dice& dice_;
  std::map<uint32_t, Address> addresses4_;  // by machine
  std::map<uint32_t, std::vector<Ia6>> ias_;
};

}  // namespace leasehold::test
