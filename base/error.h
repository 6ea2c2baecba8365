#pragma once

#include <stdexcept>

namespace leasehold {

// A failure that an operator can repair. Its text tells where, what, and what to do.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace leasehold
