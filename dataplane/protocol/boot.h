#pragma once

#include "dataplane/protocol/option_layers.h"

namespace leasehold {

// Tells whether a message comes from firmware or a boot loader, and of what kind.
BootClient boot_client_of(const Shape4& message, Bytes vendor_class);
BootClient boot_client_of(const Shape6& message, Bytes vendor_class);
// What runs on the machine. It is only reported, and changes no answer.
Stage stage_of(const Shape4& message, BootClient client);
Stage stage_of(const Shape6& message, BootClient client);

// The host's profile, else that of its first class with one, else the subnet's. May be null.
const BootProfile* profile_for(const Request& request, const Subnet& subnet);
// This server, for a profile that names no other. It may have no address.
const BootServer& own_boot_server(const Request& request, const Subnet& subnet, Family family);

// What the name of a client's boot file depends on, besides its shape and the text in its holes.
struct BootForm {
  // Null if that is left to this server.
  const BootServer* named_server(Family family) const {
    if (profile == nullptr) return nullptr;
    const BootServer& server = profile->servers[static_cast<size_t>(family)];
    return server.text().empty() ? nullptr : &server;
  }
  // What {server} stands for.
  Value server(Family family) const {
    const BootServer* named = named_server(family);
    return named != nullptr ? Value(named->text()) : Value(Source::boot_server, 0, server_size);
  }

  const BootProfile* profile = nullptr;
  uint16_t architecture = 0;
  uint8_t server_size = 0;  // of this server's text; 0 if it has no address
  TextForm texts;
};

// With no {address}.
BootForm boot_form_of(const Request& request, const Subnet& subnet);

// What a client is to load.
class BootFile {
 public:
  // Empty unless the profile has a file for the client, and a server.
  BootFile(const BootForm& form, BootClient client, Family family);
  BootFile(const Request& request, const Subnet& subnet);

  // The file that is sent as the option `code`: the host's or a class's own value of that option,
  // else the profile's file, else the subnet's value.
  BootFile(const BootForm& form, BootClient client, Family family, const OptionLayers& layers,
           uint16_t code);

  bool empty() const { return size_of(name()) == 0; }
  Parts name() const { return parts_of(parts_); }

 private:
  static_assert(BootName::max_size / mac_text_size <= max_placeholders);

  ValueParts parts_;
};

}  // namespace leasehold
