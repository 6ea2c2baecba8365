#include "dataplane/protocol/boot4.h"

#include "dataplane/protocol/boot.h"

namespace leasehold {
namespace {

using Loader = BootClient::Loader;

// Old ROMs read only the file field, and UEFI writes a NUL behind option 67.
void add_name(Writer4& writer, const Request& request, Bytes name) {
  const bool is_in_field = writer.set_file(name);
  if (!is_in_field || request.v4.asks_for(option4::boot_file))
    writer.add_with_pad(option4::boot_file, name);
}

// PXE 2.1 §2.4: the item that the client chose from a menu, or else "load this file at once".
void add_pxe_options(Writer4& writer, const Request& request) {
  constexpr uint8_t discovery_control = 6, use_boot_file = 8, boot_item = 71;
  std::array<uint8_t, 7> item{boot_item, 4, 0, 0, 0, 0, option4::end};
  bool has_item = false;
  walk_options4(request.v4.option(option4::vendor_specific), [&](uint8_t code, Bytes value) {
    if (code != boot_item || value.size() != 4) return;
    std::ranges::copy(value, &item[2]);
    has_item = true;
  });
  if (has_item) {
    writer.add(option4::vendor_specific, item);
  } else if (request.client.boot.architecture == architecture::bios) {
    writer.add(option4::vendor_specific,
               std::array<uint8_t, 4>{discovery_control, 1, use_boot_file, option4::end});
  }
}

// "PXEClient" in an ordinary offer would send UEFI to port 4011.
void add_vendor_options(Writer4& writer, const Request& request, const Answer4& answer,
                        OptionLayers& layers) {
  constexpr std::array<uint8_t, 3> no_proxy_to_wait_for{176, 1, 1};
  const Loader loader = request.client.boot.loader;
  if (loader == Loader::http) {
    writer.add(option4::vendor_class, bytes_of("HTTPClient"));
    layers.discard(option4::vendor_class);
  } else if (answer.is_proxy) {
    writer.add(option4::vendor_class, bytes_of("PXEClient"));
    add_pxe_options(writer, request);
  } else if (loader == Loader::ipxe && !layers.has(option4::ipxe)) {
    writer.add(option4::ipxe, no_proxy_to_wait_for);
  }
  if (const Bytes uuid = request.v4.option(option4::machine_id); !uuid.empty()) {
    writer.add(option4::machine_id, uuid);  // RFC 4578 §2.3
    layers.discard(option4::machine_id);
  }
}

Address next_server(const Request& request, const Subnet& subnet, const BootFile& file,
                    const OptionLayers& layers) {
  if (request.tagged != nullptr) {
    const Bytes given = layers.find(TaggedRule::next_server).value_or(Bytes());
    if (given.size() == 4) return Address::v4(load_be32(given.data()));
  }
  return file.server() ? file.server() : own_address_for(request, subnet);
}

}  // namespace

void add_boot4(Writer4& writer, const Request& request, const Answer4& answer,
               OptionLayers& layers) {
  const Subnet& subnet = *answer.place.subnet;
  const BootProfile* profile = profile_for(request, subnet);
  const BootFile file(profile, request, subnet);
  const Bytes name = boot_name(file, profile, layers, option4::boot_file);
  layers.discard(option4::boot_file);
  if (name.empty() && answer.type != Type4::bootp) return;
  writer.set_address(bootp::siaddr, next_server(request, subnet, file, layers));
  if (name.empty()) return;
  add_name(writer, request, name);
  if (answer.type != Type4::bootp) add_vendor_options(writer, request, answer, layers);
}

}  // namespace leasehold
