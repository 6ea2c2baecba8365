#pragma once

#include <cstdint>
#include <string>

#include "base/descriptor.h"

namespace leasehold::http {

// `address` is numeric. Throws an Error that says what to do.
Descriptor listen_tcp(const std::string& address, uint16_t port);
uint16_t port_of(const Descriptor& socket);

}  // namespace leasehold::http
