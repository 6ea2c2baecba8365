#pragma once

#include "dataplane/protocol/misplacement.h"

// What a worker tells control of one request and its answer: a head, and then texts end to end.

namespace leasehold {

enum class DecisionText : uint8_t {
  interface,
  host,
  hostname,    // what the client calls itself
  identifier,  // option 61 or the DUID
  machine_id,  // option 97
  circuit_id,
  remote_id,
  vendor_class,
  user_class,
  profile,
  boot_file,
  count_,
};

struct DecisionHead {
  static constexpr size_t text_count = static_cast<size_t>(DecisionText::count_);
  static constexpr size_t max_text_size = UINT8_MAX;  // a longer one is cut

  Address relay;
  Address link_address;  // that tells its link, mostly the relay's; none if the interface does
  Address subject;       // that the request names
  Prefix given;          // of length 0 for an address
  Prefix subnet;
  int64_t wall_ms = 0;
  uint64_t machine = 0;  // the bits of its MAC, or else the digest of its identifier
  Mac mac;
  BootClient boot;
  Family family = Family::v4;
  Stage stage = Stage::unknown;
  std::optional<uint8_t> request;  // a Type4 or a Type6, like the answer
  std::optional<uint8_t> answer;
  Drop reason = Drop::none;  // why it got no answer, no address or no boot file
  Misplacement misplacement = Misplacement::none;
  bool is_proxy = false;  // the answer tells what to boot, and is not meant to give an address
  bool boots_from_disk = false;
  bool asks_only_for_prefixes = false;
  std::array<uint8_t, text_count> text_sizes{};

  size_t size_of_texts() const {
    size_t size = 0;
    for (const uint8_t each : text_sizes) size += each;
    return size;
  }
};

}  // namespace leasehold
