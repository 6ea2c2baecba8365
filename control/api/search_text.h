#pragma once

#include "base/address.h"

// What somebody types to find a thing, which is often only a piece of it.

namespace leasehold::api {

// The addresses that begin with these whole groups: 10.0.1, 10.0.1., 10.0.1.* or 2001:db8:7.
std::optional<Range> parse_partial_address(std::string_view text);

// Compares names without regard to case, to accents, and to how Unicode composes them. A name that
// is not UTF-8 is compared byte by byte.
class NamePiece {
 public:
  explicit NamePiece(std::string_view text);

  bool is_in(std::string_view name) const;
  // Whether it is all of the name, or all that precedes a domain.
  bool is_all_of(std::string_view name) const;

 private:
  std::string folded_;
};

}  // namespace leasehold::api
