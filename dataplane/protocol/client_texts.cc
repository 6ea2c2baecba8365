#include "dataplane/protocol/client_texts.h"

namespace leasehold {

Value TextForm::value_of(Placeholder placeholder, Value server) const {
  switch (placeholder) {
    case Placeholder::server: return server;
    case Placeholder::mac: return {Source::mac, 0, mac_text_size};
    case Placeholder::name: return name();
    case Placeholder::address: return {Source::address, 0, address_size};
    default: return {};
  }
}

uint8_t ClientTexts::write_address(Address address, Sources& sources) {
  sources[Source::address] = &address_[vector_size];
  auto* const first = reinterpret_cast<char*>(&address_[vector_size]);
  return address ? static_cast<uint8_t>(write_text(first, address) - first) : 0;
}

// In one store, which the load that fills the hole need not wait for.
const uint8_t* ClientTexts::write_mac(uint64_t mac_bits) {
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
  vector_at(&mac_[vector_size]).lanes =
      reinterpret_cast<Vector>(digits + '0' + colons + ((digits > 9) & ('a' - '0' - 10)));
  return &mac_[mac_.size() - mac_text_size];
}

void ClientTexts::write_names(const Client& client, const ReplyTemplate& reply, Sources& sources) {
  uint8_t* const name = &name_[vector_size];
  sources[Source::name] = name;
  if (client.host == nullptr) {
    const uint8_t* const mac = write_mac(client.mac_bits);
    std::replace_copy(mac, mac + mac_text_size, name, uint8_t{':'}, uint8_t{'-'});
    return;
  }
  const Bytes text = bytes_of(client.host->name).first(client.host->name_form.size);
  copy_short(name, text);
  if (!reply.reads(Source::labels)) return;
  // RFC 1035 §3.1: each dot gives way to the length of the label behind it.
  uint8_t* const labels = &labels_[vector_size];
  sources[Source::labels] = labels;
  labels[text.size() + 1] = 0;
  uint8_t length = 0;
  for (size_t at = text.size(); at != 0; --at) {
    labels[at] = text[at - 1] == '.' ? length : text[at - 1];
    length = text[at - 1] == '.' ? 0 : length + 1;
  }
  labels[0] = length;
}

}  // namespace leasehold
