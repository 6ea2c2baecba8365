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

const BootServer& server_for(const BootProfile& profile, const Request& request,
                             const Subnet& subnet) {
  const auto family = static_cast<size_t>(request.family());
  if (profile.servers[family].address) return profile.servers[family];
  return subnet.boot_server.address ? subnet.boot_server : request.attachment->boot_servers[family];
}

}  // namespace

// iPXE's user class lacks the length byte of RFC 3004.
BootClient read_boot_client4(const Message4& message) {
  const bool is_ipxe =
      message.has(option4::ipxe) || text_of(message.option(option4::user_class)) == "iPXE";
  const Bytes vendor_class = message.option(option4::vendor_class);
  const bool asks = message.type() == Type4::bootp ||
                    (!message.has(option4::architecture) && message.asks_for(option4::boot_file));
  return boot_client(vendor_class, message.option(option4::architecture), is_ipxe, asks);
}

BootClient read_boot_client6(const Request& request) {
  const Message6& message = request.v6;
  const bool is_ipxe =
      message.user_class().size() > 2 && text_of(message.user_class().subspan(2)) == "iPXE";
  const Bytes asked = message.option_request();
  bool asks = false;
  for (size_t at = 0; at + 2 <= asked.size(); at += 2)
    asks |= load_be16(&asked[at]) == option6::boot_url;
  return boot_client(request.client.vendor_class, message.architectures(), is_ipxe, asks);
}

const BootProfile* profile_for(const Request& request, const Subnet& subnet) {
  const Client& client = request.client;
  ProfileId id = client.host != nullptr ? client.host->boot : 0;
  for (const ClientClass* each : client.classes) id = id != 0 ? id : each->boot;
  return id != 0 ? request.topology->profile(id) : subnet.boot;
}

BootFile::BootFile(const BootProfile* profile, const Request& request, const Subnet& subnet) {
  if (profile == nullptr) return;
  const BootServer& server = server_for(*profile, request, subnet);
  server_ = server.address;
  const BootName* name = name_for(*profile, request.client.boot);
  if (name == nullptr || !server_) return;
  // RFC 5970 §3.1: DHCPv6 has URLs only. So has HTTP boot.
  const bool is_http = request.client.boot.loader == Loader::http;
  if (!name->is_url && (is_http || request.family() == Family::v6)) {
    append(is_http ? "http://" : "tftp://");
    append(server.text);
    if (!name->pieces.front().text.starts_with('/')) append("/");
  }
  for (const BootName::Piece& piece : name->pieces) {
    append(piece.text);
    if (piece.then == BootName::Hole::server) append(server.text);
    if (piece.then == BootName::Hole::mac) append(request.client.mac);
  }
}

Bytes boot_name(const BootFile& file, const BootProfile* profile, const OptionLayers& layers,
                uint16_t code) {
  if (profile != nullptr && profile->is_disk) return {};
  if (!file.empty() && !layers.is_clients_own(code)) return file.name();
  return layers.find(code).value_or(Bytes());
}

// The configuration refuses a name that could outgrow the buffer.
void BootFile::append(std::string_view text) {
  const size_t size = std::min(text.size(), name_.size() - size_);
  copy_short(name_.data() + size_, bytes_of(text).first(size));
  size_ += size;
}

void BootFile::append(Mac mac) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::array<char, 18> text;
  for (size_t i = 0; i < mac.octets.size(); ++i) {
    text[3 * i] = digits[mac.octets[i] >> 4];
    text[3 * i + 1] = digits[mac.octets[i] & 0xf];
    text[3 * i + 2] = ':';
  }
  append({text.data(), text.size() - 1});
}

}  // namespace leasehold
