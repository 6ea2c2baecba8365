#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace leasehold::http {

// What a client may do. Each role may do all that those before it may.
enum class AccessRole : uint8_t { read, hosts, admin };

inline constexpr std::array<std::string_view, 3> role_names{"read", "hosts", "admin"};

constexpr std::string_view name_of(AccessRole role) {
  return role_names.at(static_cast<size_t>(role));
}

}  // namespace leasehold::http
