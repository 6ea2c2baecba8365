#pragma once

#include "lease-db/change.h"

namespace leasehold::formats {

// What a lease file says of one address, whichever server wrote it.
struct LeaseRecord {
  Address address;
  uint8_t prefix_length = 0;  // of a delegated prefix; 0 for an address
  State state = State::active;
  Seconds ends = 0;  // in Unix time, or `infinite`
  Mac mac;
  Buffer identifier;  // option 61 or the DUID
  uint32_t iaid = 0;
  std::string hostname;
  std::string circuit_id;
  std::string remote_id;
  std::string vendor_class;

  // From a stored row. Of several IAIDs it takes the latest. See Clock::skew().
  static LeaseRecord from(Change row, int64_t skew);

  bool is_lease() const { return state == State::active || state == State::draining; }
  bool operator==(const LeaseRecord&) const = default;
};

// All of the record that a change's head has no place for.
void add_attributes(ChangeWriter& writer, const LeaseRecord& record);

// The address, or the prefix with its length.
std::string leased_text(const LeaseRecord& record);

// The host name if it has only letters, digits, dots, dashes and underscores, and else nothing.
std::string_view plain_hostname(const LeaseRecord& record);

}  // namespace leasehold::formats
