#include "tools/leasestorm/client_types.h"

namespace leasehold::storm {
namespace {

constexpr uint8_t plain_v4[] = {1, 28, 2, 3, 15, 6, 12};
constexpr uint8_t networkd_v4[] = {1, 3, 6, 12, 15, 26, 33, 42, 119, 120, 121};
constexpr uint8_t pxe_v4[] = {1,  2,  3,  4,   5,   6,   12,  13,  15,  17,  18, 22,
                              23, 28, 40, 41,  42,  43,  50,  51,  54,  58,  59, 60,
                              66, 67, 97, 128, 129, 130, 131, 132, 133, 134, 135};
constexpr Bytes http_v4 = Bytes(pxe_v4).first(27);
constexpr uint8_t ipxe_v4[] = {1,   3,   6,   7,   12,  15,  17,  26,  43,  60,  66, 67,
                               119, 128, 129, 130, 131, 132, 133, 134, 135, 175, 203};

constexpr uint8_t plain_v6[] = {0, 23, 0, 24};
constexpr uint8_t uefi_v6[] = {0, 59, 0, 60, 0, 23, 0, 16};
constexpr uint8_t ipxe_v6[] = {0, 23, 0, 24, 0, 59, 0, 60};

constexpr uint8_t duid_ll[] = {0, 3, 0, 1};
constexpr uint8_t duid_uuid[] = {0, 4, 0x4c, 0x53, 0x54, 0x4d, 0, 0, 0x10, 0, 0x80, 0};
constexpr uint8_t hardware_type[] = {1};
// RFC 4361: an IAID, then the DUID, which has systemd's enterprise number.
constexpr uint8_t iaid_and_duid[] = {255, 0, 0, 0, 1, 0, 2, 0, 0, 0xab, 0x11, 0x4c, 0x53};

constexpr ClientProfile plain{.duid_head = duid_ll, .wanted_v4 = plain_v4, .wanted_v6 = plain_v6};
constexpr ClientProfile networkd{.max_message_size = 1472,
                                 .client_id_head = iaid_and_duid,
                                 .duid_head = Bytes(iaid_and_duid).subspan(5),
                                 .wanted_v4 = networkd_v4,
                                 .wanted_v6 = plain_v6};
constexpr ClientProfile uefi_pxe{.vendor_class = "PXEClient:Arch:00007:UNDI:003000",
                                 .architecture = 7,
                                 .network_interface = {1, 3, 0},
                                 .wants_broadcast = true,
                                 .max_message_size = 1472,
                                 .duid_head = duid_uuid,
                                 .wanted_v4 = pxe_v4,
                                 .wanted_v6 = uefi_v6};
constexpr ClientProfile uefi_http{.vendor_class = "HTTPClient:Arch:00016:UNDI:003000",
                                  .architecture = 16,
                                  .network_interface = {1, 3, 0},
                                  .wants_broadcast = true,
                                  .max_message_size = 1472,
                                  .duid_head = duid_uuid,
                                  .wanted_v4 = http_v4,
                                  .wanted_v6 = uefi_v6};
constexpr ClientProfile ipxe{.vendor_class = "PXEClient:Arch:00007:UNDI:003010",
                             .user_class = "iPXE",
                             .architecture = 7,
                             .network_interface = {1, 3, 10},
                             .max_message_size = 1472,
                             .client_id_head = hardware_type,
                             .duid_head = duid_uuid,
                             .wanted_v4 = ipxe_v4,
                             .wanted_v6 = ipxe_v6};

// In the order of ClientType.
constexpr ClientProfile shapes[shape_count] = {plain, uefi_pxe, uefi_http, ipxe};

constexpr std::string_view longest_name_head = "computeworker";
constexpr CircuitFormat circuits[] = {
    {}, {"Eth"}, {"Ethernet"}, {"xe-0/", ".0:vlan-100"}, {"GigabitEthernet0/"}};

}  // namespace

Bytes uuid_head() { return Bytes(duid_uuid).subspan(2); }

SimulatedMachines::SimulatedMachines(const LoadPlan& plan) : plan_(plan) {
  static_assert(std::size(circuits) == circuit_formats);
  const auto add_behind_each_relay = [&](const ClientProfile& traits, std::string_view name_head) {
    for (const CircuitFormat& circuit : circuits) variants_.push_back({traits, name_head, circuit});
  };
  if (plan.shape == ClientType::varied) {
    for (const ClientProfile& firmware : {uefi_pxe, uefi_http, ipxe})
      add_behind_each_relay(firmware, {});
    for (const ClientProfile& system : {plain, networkd}) {
      for (size_t cut = 0; cut < name_sizes; ++cut)
        add_behind_each_relay(system, longest_name_head.substr(cut));
    }
  } else if (plan.shape == ClientType::mixed) {
    for (const ClientProfile& traits : shapes) variants_.push_back({traits});
  } else {
    variants_.push_back({shapes[static_cast<size_t>(plan.shape)]});
  }
}

}  // namespace leasehold::storm
