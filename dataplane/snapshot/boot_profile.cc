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

uint8_t scheme_of(std::string_view url) {
  if (url.starts_with("http://")) return scheme::http;
  return url.starts_with("https://") ? scheme::https : 0;
}

BootName BootName::parse(std::string_view text) {
  BootName name{{}, text.find("://") != std::string_view::npos};
  do {
    const TextPiece piece = take_piece(text);
    name.pieces.push_back({std::string(piece.text), piece.then});
  } while (!text.empty());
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
  constexpr std::array<size_t, 5> of_placeholder{0, max_server_text, mac_text_size, usual_name_size,
                                                 max_address_text};
  for (const Piece& piece : pieces)
    size += piece.text.size() + of_placeholder.at(static_cast<size_t>(piece.then));
  return size;
}

}  // namespace leasehold
