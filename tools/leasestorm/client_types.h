#pragma once

#include <string_view>

#include "tools/leasestorm/plan.h"
#include "tools/leasestorm/shuffle.h"

namespace leasehold::storm {

// What sets one kind of client apart. The firmware is as OVMF 2022.11 and iPXE show it.
struct ClientProfile {
  std::string_view vendor_class;  // Empty: not firmware.
  std::string_view user_class;
  uint16_t architecture = 0;
  std::array<uint8_t, 3> network_interface{};
  bool wants_broadcast = false;
  uint16_t max_message_size = 0;
  Bytes client_id_head;  // The MAC follows. Empty: it sends no DHCPv4 client-id.
  Bytes duid_head;       // The MAC follows.
  Bytes wanted_v4;
  Bytes wanted_v6;

  bool is_firmware() const { return !vendor_class.empty(); }
};

// A machine's UUID is this, then its MAC.
Bytes uuid_head();

// Whether a client-id or a DUID is `head`, then the MAC.
inline bool is_identifier(Bytes id, Bytes head, Mac mac) {
  return id.size() == head.size() + sizeof mac && Mac::from(&id[head.size()]) == mac &&
         equal(id.first(head.size()), head);
}

// How a relay names a switch port: four bytes that differ between ports, and text around them.
struct CircuitFormat {
  std::string_view head;
  std::string_view tail;

  bool is_text() const { return !head.empty(); }
  size_t size() const { return head.size() + sizeof(uint32_t) + tail.size(); }
  bool matches(Bytes id, uint32_t port) const {
    return id.size() == size() && load_be32(&id[head.size()]) == port &&
           (!is_text() || (text_of(id).starts_with(head) && text_of(id).ends_with(tail)));
  }
};

// Machines of one variant send the same bytes, but for the values of a SimulatedMachine.
struct Variant {
  ClientProfile traits;
  std::string_view name_head;  // Empty: it sends no host name.
  CircuitFormat circuit;
};

struct SimulatedMachine {
  Mac mac;
  uint32_t link = 0;
  uint32_t variant = 0;
  uint32_t port = 0;       // Within the circuit-id or the Interface-Id.
  uint32_t name_tail = 0;  // The last four letters of its host name.
};

// Who the plan's clients are. All follows from the MAC, so a machine is the same in every run.
class SimulatedMachines {
 public:
  explicit SimulatedMachines(const LoadPlan& plan);

  const std::vector<Variant>& variants() const { return variants_; }

  SimulatedMachine operator[](uint32_t client) const {
    SimulatedMachine machine{plan_.mac_of(client), plan_.relayed() ? plan_.link_of(client) : 0};
    machine.port = plan_.family == Family::v4 ? client : machine.link;
    if (plan_.shape == ClientType::mixed)
      machine.variant = (plan_.first_mac + client) % shape_count;
    if (plan_.shape == ClientType::varied) vary(machine, plan_.first_mac + client);
    return machine;
  }

 private:
  static constexpr uint32_t firmwares = 3, systems = 2, name_sizes = 12, circuit_formats = 5;

  static uint32_t word_of(std::string_view text) { return load_be32(bytes_of(text).data()); }

  // A quarter are of each firmware, and a quarter run an operating system.
  static void vary(SimulatedMachine& machine, uint64_t number) {
    const uint64_t dice = hash_of(number);
    const auto roll = [&](unsigned byte, uint32_t sides) {
      return static_cast<uint8_t>(dice >> 8 * byte) * sides >> 8;
    };
    const uint32_t kind = roll(0, firmwares + 1), format = machine.link % circuit_formats;
    const uint32_t client = kind + (kind / firmwares) * roll(1, systems * name_sizes);
    const uint32_t slot_and_port =
        word_of("1/10") + (roll(2, 4) << 24 | roll(3, 4) << 8 | roll(4, 10));
    machine.variant = client * circuit_formats + format;
    machine.port = format == 0 ? machine.port : slot_and_port;
    machine.name_tail = word_of("aaaa") + (dice >> 36 & 0x0f0f'0f0f);
  }

  const LoadPlan& plan_;
  std::vector<Variant> variants_;
};

}  // namespace leasehold::storm
