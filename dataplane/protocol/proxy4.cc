#include "dataplane/protocol/proxy4.h"

namespace leasehold {
namespace {

bool serves_strangers(const Subnet& subnet) {
  if (subnet.pools.empty()) return !subnet.policy.known_only;
  return !std::ranges::all_of(subnet.pools, &Pool::known_only);
}

uint16_t find_boot_item(const Message4& message) {
  uint16_t offset = 0;
  walk_options4(message.option(option4::vendor_specific), [&](uint8_t code, Bytes value) {
    if (code == pxe_boot_item && value.size() == 4)
      offset = static_cast<uint16_t>(value.data() - message.header());
  });
  return offset;
}

// A Raspberry Pi's ROM wants the menu in option 43, and no file.
bool has_something_to_boot(const Request& request, const Subnet& subnet) {
  const OptionLayers layers =
      subnet.policy.proxy ? OptionLayers(request, {&subnet}) : OptionLayers();
  const BootForm form = boot_form_of(request, subnet);
  if (form.profile != nullptr && form.profile->is_disk) return false;
  return layers.find(option4::vendor_specific) ||
         !BootFile(form, request.client.boot, Family::v4, layers, option4::boot_file).empty();
}

}  // namespace

// PXE 2.1 §2.2: another server gives the address. We offer what to boot, and confirm it on
// port 4011. No lease is read or changed, and the request for the address is never answered.
[[gnu::cold, gnu::noinline]] Drop serve_proxy4(const Request& request, Answer4& answer) {
  const Type4 type = request.v4.type();
  const bool is_boot_service = request.to_port() == udp_port::boot_service;
  const bool is_expected =
      is_boot_service ? type == Type4::request || type == Type4::inform : type == Type4::discover;
  if (!is_expected || !request.client.boot.is_firmware()) return Drop::proxy_only;

  const Subnet& subnet = *request.subnet;
  if (!subnet.cidr.address) return Drop::unknown_link;
  if (request.client.host == nullptr && !serves_strangers(subnet)) return Drop::not_known;
  if (!has_something_to_boot(request, subnet)) return Drop::no_boot_file;
  answer.exists = true;
  answer.grant.place = {&subnet};
  answer.form.outcome = {.type = is_boot_service ? Type4::ack : Type4::offer,
                         .is_proxy = true,
                         .boot_item = find_boot_item(request.v4)};
  return Drop::none;
}

}  // namespace leasehold
