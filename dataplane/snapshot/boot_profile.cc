#include "dataplane/snapshot/boot_profile.h"

#include "dataplane/snapshot/hash.h"

namespace leasehold {

ProfileId profile_id(std::string_view name) { return digest(bytes_of(name)); }

BootServer::BootServer(Address server) : address_(server) {
  if (!server) return;
  const std::string text = server.is_v4() ? to_string(server) : '[' + to_string(server) + ']';
  text_size_ = static_cast<uint8_t>(
      text.copy(reinterpret_cast<char*>(&text_[text_offset]), max_server_text));
}

BootName BootName::parse(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, Hole>, 2> holes{
      {{"{server}", Hole::server}, {"{mac}", Hole::mac}}};
  BootName name{{{}}, text.find("://") != std::string_view::npos};
  while (!text.empty()) {
    Piece& piece = name.pieces.back();
    for (const auto& [spelling, hole] : holes) {
      if (piece.then != Hole::none || !text.starts_with(spelling) || piece.text.ends_with('$'))
        continue;
      piece.then = hole;
      text.remove_prefix(spelling.size());
    }
    if (piece.then == Hole::none) {
      piece.text += text.front();
      text.remove_prefix(1);
    } else if (!text.empty()) {
      name.pieces.emplace_back();
    }
  }
  return name;
}

// By the names that iPXE's own builds go by.
bool BootName::is_ipxe_image() const {
  const std::string_view path = pieces.back().text;
  const std::string_view file = path.substr(path.rfind('/') + 1);
  const bool is_image = file.ends_with(".efi") || file.ends_with("pxe") || file.ends_with(".lkrn");
  return is_image && !file.ends_with(".ipxe") &&
         (file.starts_with("ipxe") || file.starts_with("undionly") || file.starts_with("snp"));
}

size_t BootName::longest_size() const {
  size_t size = is_url ? 0 : std::string_view("tftp:///").size() + max_server_text;
  for (const Piece& piece : pieces) {
    size += piece.text.size() + (piece.then == Hole::server ? max_server_text
                                 : piece.then == Hole::mac  ? mac_text_size
                                                            : 0);
  }
  return size;
}

}  // namespace leasehold
