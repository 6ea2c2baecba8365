#pragma once

#include "dataplane/ports/port_spec.h"

namespace leasehold {

// What became of a PortSpec.
struct PortFacts {
  std::string name;  // as configured
  // The interface of that name, under a later name, or the bond that it has joined; or the twin.
  // Empty for rings, and while another port has its wire.
  std::string kernel_interface;
  std::string new_name;               // of the configured interface, if it was renamed
  std::string fault;                  // why it is out of service; empty while it receives
  std::string served_by;              // the port that has its wire, if that is why
  Driver driver = Driver::automatic;  // the one in use
  std::string_view driver_name;       // "af-xdp"
  std::string fallback_reason;        // why af-packet stands in for af-xdp; else empty
  unsigned queues = 0;
  unsigned queues_asked_for = 0;          // 0 for as many as suit
  bool zero_copy = false;                 // of af-xdp
  bool lends_buffers = false;             // each of its pools has max_borrowed to spare
  std::vector<std::string> socket_files;  // that the port made, and goes on using

  // What only a PCI device has.
  std::string device_driver;  // DPDK's: "net_ice"
  BondMode bond = BondMode::none;
  std::vector<unsigned> near_cores;  // those of its NUMA node
  bool rss = false;                  // it spreads frames over the queues
  bool checksum_offload = false;  // it finishes the UDP checksum of each frame that a handler sends
  bool interrupts = false;        // it claims to wake a sleeping worker
};

struct BondMember {
  enum class State : uint8_t { active, backup, no_link, no_partner, resetting };

  std::string address;
  State state = State::no_link;

  bool operator==(const BondMember&) const = default;
};

struct LinkState {
  bool up = true;
  unsigned megabits_per_s = 0;  // 0: unknown
  std::vector<BondMember> members;

  bool operator==(const LinkState&) const = default;
};

// Frames, by what became of them.
struct PortCounters {
  uint64_t received = 0;        // from the wire, for a handler
  uint64_t sent = 0;            // from a handler, to the wire
  uint64_t device_drops = 0;    // lost before a worker saw them
  uint64_t device_errors = 0;   // damaged, or failed in sending
  uint64_t transmit_full = 0;   // the device would not take them
  uint64_t no_buffer = 0;       // no buffer was free, or large enough
  uint64_t hand_over_full = 0;  // the queue to another worker was full
  uint64_t to_twin = 0;
  uint64_t from_twin = 0;
  uint64_t twin_drops = 0;  // the twin would not take them, or they were over its share
  uint64_t interrupts = 0;  // not frames, but the times that the device woke a worker
};

}  // namespace leasehold
