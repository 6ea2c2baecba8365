#pragma once

#include <string_view>

#include "tools/leasestorm/plan.h"

namespace leasehold::storm {

// What sets one kind of client apart, as OVMF 2022.11 and iPXE show it.
struct Traits {
  std::string_view vendor_class;  // Empty: not firmware.
  std::string_view user_class;
  uint16_t architecture = 0;
  std::array<uint8_t, 3> network_interface{};
  bool wants_broadcast = false;
  bool sends_client_id = false;
  Bytes wanted_v4;
  Bytes wanted_v6;

  bool is_firmware() const { return !vendor_class.empty(); }
};

const Traits& traits_of(unsigned shape);

// A machine's UUID is this, then its MAC.
inline constexpr uint8_t uuid_head[10] = {0x4c, 0x53, 0x54, 0x4d, 0, 0, 0x10, 0, 0x80, 0};

}  // namespace leasehold::storm
