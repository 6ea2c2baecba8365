#pragma once

#include <array>

#include "base/address.h"
#include "base/seconds.h"
#include "dataplane/snapshot/placeholder.h"

namespace leasehold {

// A hash of a profile's name, so that a host need not be compiled again when profiles change.
// 0 is none: an outer level decides.
using ProfileId = uint64_t;

ProfileId profile_id(std::string_view name);

// The profile that is always there and names no file, so that firmware goes on to its disk.
inline constexpr std::string_view disk_profile = "disk";

// RFC 4578 §2.1, as firmware uses it.
namespace architecture {
inline constexpr uint16_t bios = 0, uefi_ia32 = 6, uefi_x64 = 7, uefi_x64_by_rfc = 9,
                          uefi_arm64 = 11, http_ia32 = 15, http_x64 = 16, http_arm64 = 19;
// Of a client that names none, and is no firmware.
inline constexpr uint16_t none = UINT16_MAX;
}  // namespace architecture

inline constexpr size_t max_server_text = 41;  // an IPv6 address in brackets
inline constexpr size_t mac_text_size = 17;

// An address with its text, as a URL has it, since workers format nothing.
class BootServer {
 public:
  BootServer() = default;
  explicit BootServer(Address server);

  Address address() const { return address_; }
  // It has the room of a vector before it, and is empty if there is no address.
  Bytes text() const { return {&text_[text_offset], text_size_}; }

 private:
  static constexpr size_t text_offset = 32;

  Address address_;
  uint8_t text_size_ = 0;
  std::array<uint8_t, text_offset + max_server_text> text_{};
};

// The schemes of URLs that a build of iPXE may lack, as bits.
namespace scheme {
inline constexpr uint8_t http = 1, https = 2;
}  // namespace scheme
// 0 for any other.
uint8_t scheme_of(std::string_view url);

// A file name or URL, cut at its placeholders.
struct BootName {
  static constexpr size_t max_size = 255;  // firmware reads only one instance of an option

  static constexpr size_t usual_name_size = 63;  // what {name} counts as

  struct Piece {
    std::string text;
    Placeholder then = Placeholder::none;
  };

  static BootName parse(std::string_view text);

  bool empty() const { return pieces.empty(); }
  size_t longest_size() const;
  bool is_ipxe_image() const;

  std::vector<Piece> pieces;
  bool is_url = false;
};

// One [boot.NAME] table.
struct BootProfile {
  struct File {
    uint16_t architecture;
    BootName name;
  };

  ProfileId id = 0;
  std::array<BootServer, 2> servers;  // by family; none for the server's own address
  std::vector<File> files;
  BootName ipxe;
  Seconds firmware_lease_time = 0;  // 0 for the usual time
  bool is_disk = false;
  std::string name;
  unsigned line = 0;

  const BootName* file_for(uint16_t wanted) const {
    for (const File& file : files) {
      if (file.architecture == wanted) return &file.name;
    }
    return nullptr;
  }
};

}  // namespace leasehold
