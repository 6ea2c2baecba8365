#pragma once

#include "tests/dataplane/dhcp6_fixture.h"
#include "tests/dataplane/fixture4.h"

namespace leasehold::test {

inline const std::string profiles = R"(
[boot.default]
bios = 'undionly.kpxe'
uefi-ia32 = 'ia32.efi'
uefi-x64 = 'snponly.efi'
uefi-arm64 = 'arm64.efi'
http-ia32 = 'http-ia32.efi'
http-x64 = 'http://{server}:8080/snponly.efi'
http-arm64 = '/http-arm64.efi'
arch = { 27 = 'riscv.efi' }
ipxe = 'http://{server}/{mac}.ipxe?u=${uuid}'
[boot.rescue]
server = ['10.0.0.9', 'fd00::9']
uefi-x64 = 'rescue.efi'
firmware-lease-time = '1m'
)";

// 00112233-4455-6677-8899-aabbccddeeff, as iPXE sends it over IPv6 and as all others do.
inline const Buffer plain_uuid = hex("00112233445566778899aabbccddeeff");
inline const Buffer swapped_uuid = hex("33221100554477668899aabbccddeeff");

inline std::vector<Option4> firmware4(uint16_t architecture, const std::string& kind = "PXEClient",
                                      const Buffer& uuid = swapped_uuid) {
  const std::string digits = std::to_string(100000 + architecture).substr(1);
  return {{55, {1, 3, 6, 43, 60, 66, 67, 97, 128, 129, 130, 131, 132, 133, 134, 135}},
          {60, text(kind + ":Arch:" + digits + ":UNDI:003000")},
          {93, be16(architecture)},
          {94, {1, 3, 0}},
          {97, join({{0}, uuid})}};
}

inline std::string file_of(const Reply4& reply) {
  const Buffer field = reply.field(108, 128);
  return {field.begin(), std::ranges::find(field, 0)};
}

}  // namespace leasehold::test
