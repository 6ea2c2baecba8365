#pragma once

#include <map>

#include "control/core/committer.h"

namespace leasehold::events {

// What a consumer has taken: every event of `stream` up to `seq`.
struct Cursor {
  std::string stream;
  Seq seq = 0;
  // After a gap, it is still owed the state of the addresses from this one on.
  std::optional<Address> states_from;

  bool operator==(const Cursor&) const = default;
};

// By the consumer's name.
std::map<std::string, Cursor> stored_cursors(const Store& store);
void put_cursor(Submission& submission, std::string_view name, const Cursor& cursor);
void erase_cursor(Submission& submission, std::string_view name);

}  // namespace leasehold::events
