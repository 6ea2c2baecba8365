#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>

#include "base/address.h"
#include "control/server/neighbours/token_bucket.h"
#include "dataplane/snapshot/topology.h"

namespace leasehold::server {

// What came of trying to send a probe. `failed` says nothing of the address.
enum class Sending : uint8_t { sent, put_off, failed };

// Asks whether anybody has an address. An answer comes later, to the NeighbourMonitor; silence is
// the NeighbourMonitor's to conclude.
class Prober {
 public:
  virtual ~Prober() = default;
  // Sends one probe, and never blocks: ARP or a neighbour solicitation if the address is on one of
  // our wires, else an ICMP echo.
  virtual Sending send(Address address, const Topology& topology) = 0;
};

enum class Sending : uint8_t;

// The probes that are under way, one for an address: when each is sent, and when it is given up.
class Probes {
 public:
  enum class Purpose : uint8_t {
    client,  // one waits for the address, or soon will
    holder,  // one waits to hear whether its lease is still in use
    explain,
    decline,  // to learn who has it
    ageing,
    reclaim,
  };
  // For a holder's probe: who waits, and for the answer to what.
  struct Requester {
    Mac mac;
    uint64_t question;
  };

  struct Unanswered {
    Address address;
    Purpose purpose;
    bool is_silent;  // if not, some try could not be sent, and nothing is known
    Requester asker{};
  };
  using Send = std::function<Sending(Address)>;

  static constexpr unsigned tries = 3;
  static constexpr int64_t for_clients_per_second = 10'000;
  static constexpr int64_t others_per_second = 500;

  bool has_room(Purpose purpose) const;
  // Does nothing if there is no room or the address is being probed, but a probe that a client
  // waits for takes the place of another.
  void start(Address address, Purpose purpose, Instant now, Requester asker = {});
  std::optional<Purpose> purpose_of(Address address) const;
  // Of a probe that is under way.
  Requester asker_of(Address address) const { return probes_.at(address).asker; }
  void cancel(Address address);

  // Sends those that are due, and returns those whose last try has had its time.
  std::vector<Unanswered> advance(Instant now, const Send& send);
  Instant next_due() const;

 private:
  struct Probe {
    Purpose purpose;
    Instant due;
    Requester asker;
    unsigned tried = 0;
    unsigned sent = 0;
  };
  struct Lane {
    Instant timeout;  // for each try
    TokenBucket budget;
    std::set<std::pair<Instant, Address>> queue;
  };

  static bool is_awaited(Purpose purpose) { return purpose <= Purpose::holder; }
  Instant start_time(Purpose purpose, Instant now) const;
  Lane& lane_of(Purpose purpose) { return lanes_[purpose <= Purpose::explain ? 0 : 1]; }
  void advance(Lane& lane, Instant now, const Send& send, std::vector<Unanswered>& unanswered);

  std::map<Address, Probe> probes_;
  std::array<size_t, 6> counts_{};  // by purpose
  std::array<Lane, 2> lanes_{
      {{Instant(160), {for_clients_per_second, 512}}, {Instant(1000), {others_per_second, 50}}}};
};

}  // namespace leasehold::server
