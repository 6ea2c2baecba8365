#pragma once

#include <deque>
#include <functional>
#include <map>

#include "tools/leasestorm/acked_addresses.h"
#include "tools/leasestorm/dialect.h"
#include "tools/leasestorm/shuffle.h"

namespace leasehold::storm {

// Clients that take turns at a server and check what it says. There is no I/O and no clock in
// here: the caller moves the frames and tells the time.
class Fleet {
 public:
  using AckListener = std::function<void(Mac, Address, uint32_t lease_time_s)>;

  explicit Fleet(const LoadPlan& plan, AckListener on_ack = {});
  Fleet(const Fleet&) = delete;
  Fleet& operator=(const Fleet&) = delete;

  // Writes the next frame that is due and returns its size, or 0 if none is.
  size_t next_request(FrameSpace frame, Time now);
  // False if the frame is no reply to this fleet.
  bool receive(Bytes frame, UdpChecksum checksum, Time now);
  // The same for up to `batch_size` frames, and faster. Returns those that are no replies.
  std::span<const Bytes> receive(std::span<const Arrival> arrivals, Time now);
  // When `next_request` may have something again, if no reply comes first.
  Time next_due() const;

  // Where the relays send their frames.
  void set_next_hop(Mac mac) { next_hop_ = mac; }
  // Turns under way still run to their end.
  void start_no_more() { plan_.turns = tally_.started; }
  // Once finished: more turns, and a new tally that keeps only the violations. Leases stay.
  void start_afresh(uint64_t turns, Time now);
  bool finished() const { return tally_.started == plan_.turns && tally_.under_way() == 0; }

  std::optional<Mac> holder_of(Address address, Time now) const;
  const RunCounters& tally() const { return tally_; }

 private:
  // The MAC of each server, by its identifier.
  using Servers = std::map<std::string, Mac, std::less<>>;

  struct Client {
    Address address;  // Offered, or held until `lease_ends`.
    Time lease_ends{};
    Time asked_at{};  // The first transmission of the present message.
    const Servers::value_type* server = nullptr;
    uint32_t number = 0;
    uint32_t epoch = 0;  // Raised to void its tickets.
    Step step = Step::idle;
    uint8_t transaction = 0;
    uint8_t transmissions = 0;
  };

  // A place in a queue. It is void once the client has moved on.
  struct Ticket {
    Client* client;
    uint32_t epoch;
    Time due{};

    bool is_void() const { return client->epoch != epoch; }
  };

  // A sound reply, while its client's records come into the cache.
  struct Delivery {
    Reply reply;
    Client* client = nullptr;
    Mac server_mac;
  };

  bool may_start_turn() const;
  void start_turn(Time now);
  void begin(Client& client, Step step);
  void end_turn(Client& client, uint64_t& outcome);
  void expire(Time now);
  size_t transmit(Client& client, FrameSpace frame, Time now);
  uint32_t xid_of(const Client& client) const;

  void take(Client& client, const Reply& reply, Mac server_mac, Time now);
  bool is_awaited(const Client& client, const Reply& reply) const;
  void take_offer(Client& client, const Reply& reply, Mac server_mac, Time now);
  const Servers::value_type* note_server(Bytes id, Mac mac);
  void take_ack(Client& client, const Reply& reply, Time now);
  bool holds(uint32_t client, Address address, Time now) const;
  void record_lease(Client& client, const Reply& reply, Time now);
  bool belongs_elsewhere(const Reply& reply) const;
  void report(Violation violation, const Reply& reply, std::optional<Mac> holder = {});

  LoadPlan plan_;
  AckListener on_ack_;
  std::unique_ptr<Dialect> dialect_;
  Mac next_hop_;
  Servers servers_;
  Servers::value_type* last_server_ = nullptr;

  Shuffle order_;
  std::vector<Client, HugePages<Client>> clients_;  // In the order of their turns.
  size_t position_ = 0;
  std::chrono::duration<double, std::nano> next_turn_at_{};
  std::deque<Ticket> ready_;      // Clients with a message to send.
  std::deque<Ticket> deadlines_;  // In order, as every message has the same timeout.

  std::array<Delivery, batch_size> deliveries_;
  std::array<Bytes, batch_size> strangers_;

  AckedAddresses acked_;
  RunCounters tally_;
};

}  // namespace leasehold::storm
