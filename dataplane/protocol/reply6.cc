#include "dataplane/protocol/reply6.h"

#include "dataplane/protocol/template6.h"
#include "dataplane/wire/dhcp6_writer.h"

namespace leasehold {
namespace {

// RFC 8415 §18.3.10, RFC 8357 §5.2.
uint16_t port_for(const Request& request) {
  const auto relays = request.v6.relays();
  if (relays.empty()) return udp_port::client6;
  return relays.front().source_port.empty() ? udp_port::server6 : request.headers.from_port();
}

// RFC 8415 §18.3.2 and §21.4: one T1 and T2 for all, from the shortest lifetime.
uint64_t timers_for(Seconds shortest) {
  if (shortest == infinite) [[unlikely]]
    return ~uint64_t{0};
  return std::max<uint64_t>(shortest / 2, 1) << 32 | std::max<uint64_t>(shortest * 4ULL / 5, 1);
}

void fill_ias(const ReplyTemplate& reply, uint8_t* payload, const Answer6& answer) {
  uint64_t timers = 0;
  Seconds shortest = infinite;
  for (const Answer6::Binding& binding : answer.answered()) {
    if (!answer.outcome.ias.is_leased(binding.ia)) [[unlikely]]
      continue;
    shortest = std::min(shortest, binding.lifetime);
    timers = timers_for(shortest);
    write_lease(payload + reply.mark(binding.ia) + Writer6::lease_after_timers,
                binding.grant.leased, binding.lifetime);
  }
  for (const Answer6::Binding& binding : answer.answered())
    store_be64(payload + reply.mark(binding.ia), timers);
}

Form6 form_of(const Request& request, Answer6& answer) {
  Form6 form{begin_form(request, answer.sources), answer.outcome};
  if (answer.outcome.has_configuration) [[likely]] {
    form.common.option_layouts = locate_layers(request, answer.place, Family::v6, answer.sources);
    if (request.client.boot)
      add_boot(request, *answer.place.subnet, Family::v6, form.common, answer.sources);
  }
  return form;
}

[[gnu::noinline]] const ReplyTemplate& new_template(const Request& request, Answer6& answer,
                                                    Bytes server_duid, ReplyWriter& writer) {
  const Form6 form = form_of(request, answer);
  return writer.write_template(writer.templates6, form, [&](TemplateDraft& draft) {
    return write_template6(
        draft, form, request.v6, request.layout->boot.loader,
        answer.outcome.has_configuration ? OptionLayers(request, answer.place) : OptionLayers(),
        server_duid);
  });
}

}  // namespace

Address source_for(const Request& request) {
  if (request.unicast) return request.headers.to6();
  const Attachment& attachment = *request.attachment;
  const bool on_link = request.headers.from6().is_link_local();
  return (on_link && attachment.link_local) || !attachment.address6 ? attachment.link_local
                                                                    : attachment.address6;
}

void find_form(const Request& request, Answer6& answer, const ReplyWriter& writer) {
  writer.templates6.begin(answer.lookup, form_of(request, answer).key());
}

Written write_reply(const Request& request, Answer6& answer, const Snapshot& snapshot,
                    ReplyWriter& writer, uint8_t* frame) {
  const ReplyTemplate* reply = writer.templates6.find(answer.lookup);
  const bool is_remembered = reply != nullptr;
  if (!is_remembered) [[unlikely]]
    reply = &new_template(request, answer, snapshot.server_duid, writer);
  if (reply->size == 0) [[unlikely]]
    return {{}, false, is_remembered};

  const Interface& interface = request.attachment->interface;
  uint8_t* const payload = frame + payload_offset(Family::v6, interface.vlan);
  writer.fill(*reply, request, answer.sources, payload);
  fill_ias(*reply, payload, answer);
  const Target from{source_for(request), &interface.mac, udp_port::server6};
  const Target to{request.headers.from6(), request.headers.from_mac(), port_for(request)};
  return {write_headers6(payload, reply->size, from, to, interface.vlan), false, is_remembered};
}

}  // namespace leasehold
