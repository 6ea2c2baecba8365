#pragma once

#include <cerrno>
#include <string>
#include <system_error>

#include "base/error.h"

namespace leasehold {

// Reports a failed system call, with the remedy if it lacked a privilege.
[[noreturn]] inline void fail(const std::string& what, int error_number) {
  std::string text = what + ": " + std::generic_category().message(error_number);
  if (error_number == EPERM || error_number == EACCES) {
    text += "; run as root, or with CAP_NET_RAW, CAP_NET_ADMIN and CAP_NET_BIND_SERVICE";
  }
  throw Error(text);
}

}  // namespace leasehold
