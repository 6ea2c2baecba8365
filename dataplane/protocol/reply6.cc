#include "dataplane/protocol/reply6.h"

#include "dataplane/protocol/boot.h"
#include "dataplane/wire/dhcp6_writer.h"

namespace leasehold {
namespace {

// RFC 8415 §18.3.10, RFC 8357 §5.2.
Endpoint destination(const Request& request) {
  Endpoint to = request.datagram.from;
  const auto relays = request.v6.relays();
  if (relays.empty()) {
    to.port = udp_port::client6;
  } else if (relays.front().source_port.empty()) {
    to.port = udp_port::server6;
  }
  return to;
}

// RFC 8415 §18.3.2 and §21.4: one T1 and T2 for all, from the shortest lifetime.
void add_ias(Writer6& writer, std::span<const IaAnswer> answers) {
  Seconds shortest = infinite;
  for (const IaAnswer& answer : answers) {
    if (answer.leased.address) shortest = std::min(shortest, answer.lifetime);
  }
  const auto share = [&](uint64_t tenths) {
    return shortest == infinite
               ? infinite
               : std::max(static_cast<Seconds>(shortest * tenths / 10), Seconds{1});
  };
  const bool any =
      std::ranges::any_of(answers, [](const IaAnswer& each) { return bool(each.leased.address); });
  for (const IaAnswer& answer : answers) {
    const Ia& ia = *answer.ia;
    writer.open_ia(ia, any ? share(5) : 0, any ? share(8) : 0);
    if (answer.leased.address) writer.add_lease(ia, answer.leased, answer.lifetime);
    if (answer.withdraws_others) {
      ia.for_each_listed([&](Prefix listed) {
        if (listed != answer.leased) writer.add_lease(ia, listed, 0);
      });
    }
    if (answer.status != Status6::success) writer.add_status(answer.status);
    writer.close();
  }
}

// RFC 8415 §21.8 and §21.23.
bool belongs_in(uint16_t code, Type6 request, Type6 reply) {
  if (code == option6::preference) return reply == Type6::advertise;
  return code != option6::refresh_time || request == Type6::information_request;
}

// RFC 8415 §7.6: IRT_DEFAULT, a day.
constexpr std::array<uint8_t, 4> default_refresh_time{0x00, 0x01, 0x51, 0x80};

// RFC 5970, and what UEFI needs besides. Preference 255 spares it seconds of waiting for others.
void add_boot(Writer6& writer, const Request& request, const Answer6& answer,
              const OptionLayers& layers) {
  constexpr auto http_client = std::to_array<uint8_t>(
      {0, 0, 343 >> 8, 343 & 0xff, 0, 10, 'H', 'T', 'T', 'P', 'C', 'l', 'i', 'e', 'n', 't'});
  const BootProfile* profile = profile_for(request, *answer.place.subnet);
  const BootFile file(profile, request, *answer.place.subnet);
  const Bytes url = boot_name(file, profile, layers, option6::boot_url);
  if (url.empty() || !writer.fits(url.size() + 64)) return;
  writer.add(option6::boot_url, url);
  if (request.v6.architectures().size() >= 2) {
    std::array<uint8_t, 2> chosen{};
    store_be16(chosen.data(), request.client.boot.architecture);
    writer.add(option6::architectures, chosen);
  }
  if (request.client.boot.loader == BootClient::Loader::http &&
      !layers.find(option6::vendor_class)) {
    writer.add(option6::vendor_class, http_client);
  }
  const bool grants = std::ranges::any_of(
      answer.ias, [](const IaAnswer& each) { return bool(each.leased.address); });
  if (answer.type == Type6::advertise && grants && !layers.find(option6::preference)) {
    writer.add(option6::preference, std::array<uint8_t, 1>{255});
  }
}

// RFC 8415 §18.3: what the Option Request lists, once each.
void add_configured(Writer6& writer, const Request& request, const Answer6& answer) {
  OptionLayers layers(request, answer.place);
  if (request.client.boot) add_boot(writer, request, answer, layers);

  std::array<uint16_t, 64> sent;
  size_t sent_count = 0;
  const auto send = [&](uint16_t code) {
    if (!layers.has(code) && code != option6::refresh_time) return;
    if (sent_count == sent.size() || !belongs_in(code, request.v6.type(), answer.type)) return;
    if (code == option6::boot_url && request.client.boot) return;
    if (std::count(sent.begin(), sent.begin() + sent_count, code) != 0) return;
    std::optional<Bytes> value = layers.find(code);
    if (!value && code == option6::refresh_time) value = default_refresh_time;
    if (!value || !writer.fits(value->size())) return;
    writer.add(code, *value);
    sent[sent_count++] = code;
  };
  send(option6::preference);  // no client asks for it
  const Bytes asked = request.v6.option_request();
  for (size_t at = 0; at + 2 <= asked.size(); at += 2) send(load_be16(&asked[at]));
  layers.for_each_code(true, send);
}

}  // namespace

Address source_for(const Request& request) {
  if (request.unicast) return request.datagram.to.address;
  const Attachment& attachment = *request.attachment;
  const bool on_link = request.datagram.from.address.is_link_local();
  return (on_link && attachment.link_local) || !attachment.address6 ? attachment.link_local
                                                                    : attachment.address6;
}

[[gnu::flatten, gnu::noinline]] Verdict write_reply6(const Request& request, const Answer6& answer,
                                                     Bytes server_duid, uint8_t* out) {
  const Interface& interface = request.attachment->interface;
  Writer6 writer(out + payload_offset(Family::v6, interface.vlan),
                 payload_limit(Family::v6, interface.mtu), request.v6, answer.type);
  if (!request.v6.client_id().empty()) writer.add(option6::client_id, request.v6.client_id());
  writer.add(option6::server_id, server_duid);
  if (answer.rapid_commit) writer.add(option6::rapid_commit, {});
  if (answer.status) writer.add_status(*answer.status);
  add_ias(writer, answer.ias);
  if (answer.place.subnet != nullptr) add_configured(writer, request, answer);
  const size_t size = writer.finish();
  if (size == 0) return Drop::reply_too_large;

  const Envelope envelope{{source_for(request), interface.mac, udp_port::server6},
                          destination(request),
                          interface.vlan,
                          interface.checksum_offload};
  Verdict verdict;
  verdict.frame_size = static_cast<uint16_t>(seal_datagram(out, envelope, size));
  verdict.reply_type = static_cast<uint8_t>(answer.type);
  return verdict;
}

}  // namespace leasehold
