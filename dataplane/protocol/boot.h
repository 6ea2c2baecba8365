#pragma once

#include "dataplane/protocol/option_layers.h"

namespace leasehold {

// Tells from a parsed request whether it comes from firmware or a boot loader, and of what kind.
BootClient read_boot_client4(const Message4& message);
BootClient read_boot_client6(const Request& request);

// The host's profile, else that of its first class with one, else the subnet's. May be null.
const BootProfile* profile_for(const Request& request, const Subnet& subnet);

// What a client is to load.
class BootFile {
 public:
  // Empty unless the client boots, and its profile has a file for it.
  BootFile(const BootProfile* profile, const Request& request, const Subnet& subnet);

  bool empty() const { return size_ == 0; }
  Bytes name() const { return {name_.data(), size_}; }
  Address server() const { return server_; }

 private:
  void append(std::string_view text);
  void append(Mac mac);

  Address server_;
  size_t size_ = 0;
  std::array<uint8_t, BootName::max_size> name_;
};

// The name to send as the option `code`: the host's or a class's own value of that option, else the
// profile's file, else the subnet's value. Empty for none.
Bytes boot_name(const BootFile& file, const BootProfile* profile, const OptionLayers& layers,
                uint16_t code);

}  // namespace leasehold
