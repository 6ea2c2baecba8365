#pragma once

#include <bit>

#include "dataplane/protocol/boot.h"
#include "dataplane/wire/dhcp6.h"

// A form is all that a reply's template depends on. A writer is given the form, the request's shape
// and the layouts of the options and texts, and nothing else. So whatever a reply is to say is
// either in the form, which is the template's key in the cache, or in a hole.
//
// A form has no padding, and its bytes are the key. So a member that is added is in the key too.

namespace leasehold {

// The part that both families have.
struct ReplyForm {
  BootForm boot(TextForm texts) const { return {profile, architecture, server_size, texts}; }

  // What a writer's TextForm is made of. An address's size comes last, if a template needs it.
  void add_name(NameForm name) { layouts += std::bit_cast<uint16_t>(name); }
  void add_address_size(uint8_t size) { layouts += (size + 1U) << 16; }

  uint64_t layouts;  // a digest of the options' and the texts'
  const BootProfile* profile;
  uint16_t shape;
  uint16_t mtu;
  uint16_t architecture;
  uint8_t server_size;
  bool selects_subnet;
};

// The message of a NAK.
enum class Refusal : uint8_t { none, wrong_network, wrong_address, lease_ended };

// What the decisions tell the DHCPv4 writer.
struct Outcome4 {
  Type4 type;
  Refusal refusal = Refusal::none;
  bool has_timers = false;
  bool gives_address = false;
  bool rapid_commit = false;
  bool is_proxy = false;   // what to boot, and no address
  uint16_t boot_item = 0;  // where the request has its choice from a PXE menu; 0 for none
};

struct Form4 {
  static constexpr Family family = Family::v4;

  ReplyForm common;
  Outcome4 outcome;
};

// The marks of a DHCPv4 template. Each is four bytes.
enum class Variable4 : uint8_t {
  own_address,
  boot_server,
  server_id,
  lease_time,
  renewal_time,
  rebinding_time
};

// What a reply says of each IA of the request.
class IaOutcomes {
 public:
  void set_leased(size_t ia) { set(ia, leased); }
  void set_status(size_t ia, Status6 status) {
    set(ia, first_status + static_cast<unsigned>(status));
  }

  bool is_answered(size_t ia) const { return get(ia) != 0; }
  bool is_leased(size_t ia) const { return get(ia) == leased; }
  // Of one that is answered.
  Status6 status(size_t ia) const {
    return is_leased(ia) ? Status6::success : static_cast<Status6>(get(ia) - first_status);
  }
  bool empty() const { return nibbles_ == 0; }
  // Whether the first is leased, and no other is answered.
  bool is_one_lease() const { return nibbles_ == leased; }

 private:
  static constexpr unsigned leased = 1, first_status = 2;
  static_assert(Layout6::max_ias * 4 <= 64);

  void set(size_t ia, uint64_t outcome) { nibbles_ |= outcome << 4 * ia; }
  unsigned get(size_t ia) const { return nibbles_ >> 4 * ia & 0xf; }

  uint64_t nibbles_ = 0;
};

// What the decisions tell the DHCPv6 writer. The template has a mark for each IA, by its number.
struct Outcome6 {
  Type6 type = Type6::reply;
  bool rapid_commit = false;
  bool has_configuration = false;
  bool has_status = false;
  uint32_t status = 0;  // a Status6
  IaOutcomes ias;
  uint64_t withdrawn = 0;  // a bit for each of Layout6::listed that comes back with lifetimes of 0
};
static_assert(Layout6::max_listed <= 64 && Layout6::max_ias <= ReplyTemplate::max_marks);

struct Form6 {
  static constexpr Family family = Family::v6;

  ReplyForm common;
  Outcome6 outcome;
};

}  // namespace leasehold
