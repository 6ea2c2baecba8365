#include "dataplane/protocol/boot.h"

namespace leasehold {
namespace {

using Loader = BootClient::Loader;

// "PXEClient:Arch:00007:UNDI:003000"
Loader loader_in(Bytes vendor_class) {
  if (text_of(vendor_class).starts_with("PXEClient")) return Loader::pxe;
  return text_of(vendor_class).starts_with("HTTPClient") ? Loader::http : Loader::none;
}

// For firmware that leaves the option out.
std::optional<uint16_t> architecture_in(Bytes vendor_class) {
  const std::string_view text = text_of(vendor_class);
  const size_t at = text.find(":Arch:");
  if (at == std::string_view::npos || text.size() < at + 11) return std::nullopt;
  unsigned number = 0;
  for (const char digit : text.substr(at + 6, 5)) {
    if (digit < '0' || digit > '9') return std::nullopt;
    number = 10 * number + static_cast<unsigned>(digit - '0');
  }
  return static_cast<uint16_t>(std::min<unsigned>(number, UINT16_MAX));
}

BootClient boot_client(Bytes vendor_class, Bytes architectures, bool is_ipxe, bool asks_for_file) {
  BootClient client{is_ipxe ? Loader::ipxe : loader_in(vendor_class)};
  if (architectures.size() >= 2) {
    client.architecture = load_be16(architectures.data());
  } else if (client.loader != Loader::none) {
    client.architecture = architecture_in(vendor_class).value_or(architecture::bios);
  }
  if (client.loader != Loader::none || !(asks_for_file || architectures.size() >= 2)) return client;
  client.loader = Loader::plain;
  // A switch asks for a file too, in ONIE or for zero-touch provisioning, and is no PC.
  if (architectures.size() < 2) client.architecture = architecture::none;
  return client;
}

Stage stage_of_loader(Loader loader) {
  constexpr std::array stages{Stage::system, Stage::system, Stage::pxe, Stage::http, Stage::ipxe};
  return stages[static_cast<size_t>(loader)];
}

// Before it boots from the network, UEFI's IP stack takes an address with no sign of PXE. EDK2's
// client is known by its options: the client-id, the elapsed time, one IA and a request for the
// name servers alone, in that order. Its infinite T1 and T2 are only in the Solicit.
bool is_uefi_ip_stack(const Shape6& message) {
  constexpr size_t head = 4;  // of the message, and of each option
  const Layout6& layout = message.layout();
  const Layout6::Known& known = layout.known;
  return known.client_id.offset == layout.message.offset + 2 * head &&
         known.elapsed_time.offset == known.client_id.end() + head && layout.ia_count == 1 &&
         known.option_request.offset == layout.ias[0].options.end() + head &&
         known.option_request.size == 2 && message.asks_for(option6::dns_servers);
}

// iPXE gets its script, or the loader if it cannot fetch that. With no script it gets what firmware
// would, unless that is iPXE again.
const BootName* name_for(const BootProfile& profile, BootClient client, uint16_t architecture) {
  const bool is_ipxe = client.loader == Loader::ipxe;
  if (is_ipxe && !profile.ipxe.empty() && client.can_fetch(profile.ipxe.pieces.front().text))
    return &profile.ipxe;
  if (architecture == architecture::none) return nullptr;
  const BootName* name = profile.file_for(architecture);
  if (name == nullptr && architecture == architecture::uefi_x64_by_rfc)
    name = profile.file_for(architecture::uefi_x64);
  const bool would_loop = is_ipxe && profile.ipxe.empty() && (client.lacks & scheme::http) == 0;
  return name != nullptr && would_loop && name->is_ipxe_image() ? nullptr : name;
}

}  // namespace

// iPXE's user class lacks the length byte of RFC 3004.
BootClient boot_client_of(const Shape4& message, Bytes vendor_class) {
  const bool is_ipxe =
      message.has(option4::ipxe) || text_of(message.shared_option(option4::user_class)) == "iPXE";
  const bool asks = message.type() == Type4::bootp ||
                    (!message.has(option4::architecture) && message.asks_for(option4::boot_file));
  BootClient client =
      boot_client(vendor_class, message.shared_option(option4::architecture), is_ipxe, asks);
  if (message.type() == Type4::bootp && client.architecture == architecture::none)
    client.architecture = architecture::bios;
  if (message.lacks_ipxe_feature(ipxe_feature::http)) client.lacks |= scheme::http;
  if (message.lacks_ipxe_feature(ipxe_feature::https)) client.lacks |= scheme::https;
  return client;
}

BootClient boot_client_of(const Shape6& message, Bytes vendor_class) {
  const bool is_ipxe =
      message.user_class().size() > 2 && text_of(message.user_class().subspan(2)) == "iPXE";
  return boot_client(vendor_class, message.architectures(), is_ipxe,
                     message.asks_for(option6::boot_url));
}

Stage stage_of(const Shape4& /*message*/, BootClient client) {
  return stage_of_loader(client.loader);
}

Stage stage_of(const Shape6& message, BootClient client) {
  return !client && is_uefi_ip_stack(message) ? Stage::pxe : stage_of_loader(client.loader);
}

const BootProfile* profile_for(const Request& request, const Subnet& subnet) {
  const Client& client = request.client;
  if (client.host != nullptr && client.host->boot != 0) [[unlikely]]
    return request.topology->profile(client.host->boot);
  const BootProfile* of_subnet = subnet.boot;
  asm("" : "+r"(of_subnet));  // or GCC would branch around the load
  const BootProfile* of_class = client.classes->profile();
  return of_class != nullptr ? of_class : of_subnet;
}

const BootServer& own_boot_server(const Request& request, const Subnet& subnet, Family family) {
  return subnet.own_address ? subnet.boot_server
                            : request.attachment->boot_servers[static_cast<size_t>(family)];
}

BootForm boot_form_of(const Request& request, const Subnet& subnet) {
  return {profile_for(request, subnet), request.client.boot.architecture,
          static_cast<uint8_t>(own_boot_server(request, subnet, request.family()).text().size()),
          TextForm::of(request.client.host, 0)};
}

BootFile::BootFile(const BootForm& form, BootClient client, Family family) {
  const BootName* name =
      form.profile != nullptr ? name_for(*form.profile, client, form.architecture) : nullptr;
  const Value server = form.server(family);
  if (name == nullptr || server.empty()) return;
  // RFC 5970 §3.1: DHCPv6 has URLs only. So has HTTP boot.
  const bool is_http = client.loader == Loader::http;
  if (!name->is_url && (is_http || family == Family::v6)) {
    parts_.push_back(bytes_of(is_http ? "http://" : "tftp://"));
    parts_.push_back(server);
    if (!name->pieces.front().text.starts_with('/')) parts_.push_back(bytes_of("/"));
  }
  for (const BootName::Piece& piece : name->pieces) {
    parts_.push_back(bytes_of(piece.text));
    parts_.push_back(form.texts.value_of(piece.then, server));
  }
  if (size_of(parts_of(parts_)) > BootName::max_size) parts_.clear();  // for a very long {name}
}

[[gnu::noinline]] BootFile::BootFile(const Request& request, const Subnet& subnet)
    : BootFile(boot_form_of(request, subnet), request.client.boot, request.family()) {}

BootFile::BootFile(const BootForm& form, BootClient client, Family family,
                   const OptionLayers& layers, uint16_t code)
    : BootFile(form, client, family) {
  const bool is_disk = form.profile != nullptr && form.profile->is_disk;
  if (!is_disk && !empty() && !layers.is_clients_own(code, client)) return;
  parts_.clear();
  if (!is_disk)
    parts_ = layers.find(code, form.texts, form.server(family), client).value_or(ValueParts());
}

}  // namespace leasehold
