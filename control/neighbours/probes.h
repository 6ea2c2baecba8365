#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>

#include "control/neighbours/budget.h"
#include "lease-db/address.h"

namespace leasehold {

// The probes that are under way, one for an address: when each is sent, and when it is given up.
class Probes {
 public:
  enum class Purpose : uint8_t {
    client,   // one waits for the address
    decline,  // to learn who has it
    janitor,
    reclaim,
  };
  struct Unanswered {
    Address address;
    Purpose purpose;
    bool is_silent;  // if not, some try could not be sent, and nothing is known
  };
  using Send = std::function<bool(Address)>;

  static constexpr unsigned tries = 3;
  static constexpr int64_t for_clients_per_second = 10'000;
  static constexpr int64_t others_per_second = 500;

  bool has_room(Purpose purpose) const;
  // Does nothing if there is no room or the address is being probed, but a client's probe takes
  // the place of a slower one.
  void start(Address address, Purpose purpose, Instant now);
  std::optional<Purpose> purpose_of(Address address) const;
  void cancel(Address address);

  // Sends those that are due, and returns those whose last try has had its time.
  std::vector<Unanswered> advance(Instant now, const Send& send);
  Instant next_due() const;

 private:
  struct Probe {
    Purpose purpose;
    Instant due;
    unsigned tried = 0;
    unsigned sent = 0;
  };
  struct Lane {
    Instant patience;  // for each try
    Budget budget;
    std::set<std::pair<Instant, Address>> queue;
  };

  Lane& lane_of(Purpose purpose) { return lanes_[purpose == Purpose::client ? 0 : 1]; }
  void advance(Lane& lane, Instant now, const Send& send, std::vector<Unanswered>& unanswered);

  std::map<Address, Probe> probes_;
  std::array<size_t, 4> counts_{};  // by purpose
  std::array<Lane, 2> lanes_{
      {{Instant(160), {for_clients_per_second, 512}}, {Instant(1000), {others_per_second, 50}}}};
};

}  // namespace leasehold
