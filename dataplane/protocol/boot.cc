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
  if (client.loader == Loader::none && (asks_for_file || architectures.size() >= 2))
    client.loader = Loader::plain;
  return client;
}

// iPXE gets its script. Without one it gets what firmware would, unless that is iPXE again.
const BootName* name_for(const BootProfile& profile, const BootClient& client) {
  if (client.loader == Loader::ipxe && !profile.ipxe.empty()) return &profile.ipxe;
  const BootName* name = profile.file_for(client.architecture);
  if (name == nullptr && client.architecture == architecture::uefi_x64_by_rfc)
    name = profile.file_for(architecture::uefi_x64);
  return name != nullptr && client.loader == Loader::ipxe && name->is_ipxe_image() ? nullptr : name;
}

BootForm form_for(const Request& request, const Subnet& subnet) {
  return {profile_for(request, subnet), request.client.boot.architecture,
          static_cast<uint8_t>(own_boot_server(request, subnet, request.family()).text().size())};
}

}  // namespace

// iPXE's user class lacks the length byte of RFC 3004.
BootClient boot_client_of(const Shape4& message, Bytes vendor_class) {
  const bool is_ipxe =
      message.has(option4::ipxe) || text_of(message.shared_option(option4::user_class)) == "iPXE";
  const bool asks = message.type() == Type4::bootp ||
                    (!message.has(option4::architecture) && message.asks_for(option4::boot_file));
  return boot_client(vendor_class, message.shared_option(option4::architecture), is_ipxe, asks);
}

BootClient boot_client_of(const Shape6& message, Bytes vendor_class) {
  const bool is_ipxe =
      message.user_class().size() > 2 && text_of(message.user_class().subspan(2)) == "iPXE";
  const Bytes asked = message.option_request();
  bool asks = false;
  for (size_t at = 0; at + 2 <= asked.size(); at += 2)
    asks |= load_be16(&asked[at]) == option6::boot_url;
  return boot_client(vendor_class, message.architectures(), is_ipxe, asks);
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

BootFile::BootFile(const BootForm& form, Loader loader, Family family) {
  const BootName* name =
      form.profile != nullptr ? name_for(*form.profile, {loader, form.architecture}) : nullptr;
  if (name == nullptr) return;
  const BootServer* named = form.named_server(family);
  const Value server =
      named != nullptr ? Value(named->text()) : Value(Source::boot_server, 0, form.server_size);
  if (server.empty()) return;
  // RFC 5970 §3.1: DHCPv6 has URLs only. So has HTTP boot.
  const bool is_http = loader == Loader::http;
  if (!name->is_url && (is_http || family == Family::v6)) {
    parts_.push_back(bytes_of(is_http ? "http://" : "tftp://"));
    parts_.push_back(server);
    if (!name->pieces.front().text.starts_with('/')) parts_.push_back(bytes_of("/"));
  }
  for (const BootName::Piece& piece : name->pieces) {
    parts_.push_back(bytes_of(piece.text));
    if (piece.then == BootName::Hole::server) parts_.push_back(server);
    if (piece.then == BootName::Hole::mac) parts_.emplace_back(Source::mac, 0, mac_text_size);
  }
}

[[gnu::noinline]] BootFile::BootFile(const Request& request, const Subnet& subnet)
    : BootFile(form_for(request, subnet), request.client.boot.loader, request.family()) {}

BootFile::BootFile(const BootForm& form, Loader loader, Family family, const OptionLayers& layers,
                   uint16_t code)
    : BootFile(form, loader, family) {
  const bool is_disk = form.profile != nullptr && form.profile->is_disk;
  if (!is_disk && !empty() && !layers.is_clients_own(code)) return;
  parts_.clear();
  if (!is_disk) parts_.push_back(layers.find(code).value_or(Value()));
}

// In one store, which the load that fills the hole need not wait for.
const uint8_t* MacText::write(uint64_t mac_bits) {
  using Words = uint64_t __attribute__((vector_size(vector_size)));
  using Octets = int8_t __attribute__((vector_size(vector_size)));
  // Four copies: of the low nibbles, the high ones, and both again. Each ends in two zeros.
  const Words nibbles = (Words{} + mac_bits) >> Words{0, 4, 0, 4} & 0x0f0f0f0f0f0f0f0f;
  const auto all = reinterpret_cast<Octets>(nibbles);
  const Octets digits =
      __builtin_shufflevector(all, all, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 8, 16, 23, 25,
                              17, 23, 26, 18, 23, 27, 19, 23, 28, 20, 23, 29, 21);
  constexpr int8_t colon = ':' - '0';
  constexpr Octets colons{0, 0,     0, 0, 0,     0, 0, 0,     0, 0, 0,     0, 0, 0,     0, 0,
                          0, colon, 0, 0, colon, 0, 0, colon, 0, 0, colon, 0, 0, colon, 0, 0};
  vector_at(&text_[vector_size]).lanes =
      reinterpret_cast<Vector>(digits + '0' + colons + ((digits > 9) & ('a' - '0' - 10)));
  return &text_[text_.size() - mac_text_size];
}

}  // namespace leasehold
