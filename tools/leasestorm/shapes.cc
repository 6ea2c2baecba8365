#include "tools/leasestorm/shapes.h"

namespace leasehold::storm {
namespace {

constexpr uint8_t plain_v4[] = {1, 28, 2, 3, 15, 6, 12};
constexpr uint8_t pxe_v4[] = {1,  2,  3,  4,   5,   6,   12,  13,  15,  17,  18, 22,
                              23, 28, 40, 41,  42,  43,  50,  51,  54,  58,  59, 60,
                              66, 67, 97, 128, 129, 130, 131, 132, 133, 134, 135};
constexpr Bytes http_v4 = Bytes(pxe_v4).first(27);
constexpr uint8_t ipxe_v4[] = {1,   3,   6,   7,   12,  15,  17,  26,  43,  60,  66, 67,
                               119, 128, 129, 130, 131, 132, 133, 134, 135, 175, 203};

constexpr uint8_t plain_v6[] = {0, 23, 0, 24};
constexpr uint8_t uefi_v6[] = {0, 59, 0, 60, 0, 23, 0, 16};
constexpr uint8_t ipxe_v6[] = {0, 23, 0, 24, 0, 59, 0, 60};

// In the order of Shape.
constexpr Traits traits[shape_count] = {
    {.wanted_v4 = plain_v4, .wanted_v6 = plain_v6},
    {.vendor_class = "PXEClient:Arch:00007:UNDI:003000",
     .architecture = 7,
     .network_interface = {1, 3, 0},
     .wants_broadcast = true,
     .wanted_v4 = pxe_v4,
     .wanted_v6 = uefi_v6},
    {.vendor_class = "HTTPClient:Arch:00016:UNDI:003000",
     .architecture = 16,
     .network_interface = {1, 3, 0},
     .wants_broadcast = true,
     .wanted_v4 = http_v4,
     .wanted_v6 = uefi_v6},
    {.vendor_class = "PXEClient:Arch:00007:UNDI:003010",
     .user_class = "iPXE",
     .architecture = 7,
     .network_interface = {1, 3, 10},
     .sends_client_id = true,
     .wanted_v4 = ipxe_v4,
     .wanted_v6 = ipxe_v6},
};

}  // namespace

const Traits& traits_of(unsigned shape) { return traits[shape]; }

}  // namespace leasehold::storm
