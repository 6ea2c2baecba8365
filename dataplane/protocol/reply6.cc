#include "dataplane/protocol/reply6.h"

#include "dataplane/wire/dhcp6_writer.h"

namespace leasehold {
namespace {

// RFC 8415 §18.3.10, RFC 8357 §5.2.
uint16_t port_for(const Request& request) {
  const std::span relays = request.v6.relays();
  if (relays.empty()) return udp_port::client6;
  return relays.front().source_port.empty() ? udp_port::server6 : request.headers.from_port();
}

// RFC 8415 §18.3.2 and §21.4: one T1 and T2 for all, from the shortest lifetime.
uint64_t timers_for(Seconds shortest) {
  if (shortest == infinite) [[unlikely]]
    return ~uint64_t{0};
  const uint64_t time = std::max<Seconds>(shortest, 2);
  return time / 2 << 32 | time * 4 / 5;
}

void fill_ias(const ReplyTemplate& reply, uint8_t* payload, const Answer6& answer, size_t count) {
  const IaOutcomes outcomes = answer.form.outcome.ias;
  uint64_t timers = 0;
  Seconds shortest = infinite;
  for (size_t ia = 0; ia != count; ++ia) {
    if (!outcomes.is_leased(ia)) continue;
    const Answer6::Binding& binding = answer.bindings[ia];
    shortest = std::min(shortest, binding.lifetime);
    timers = timers_for(shortest);
    write_lease(payload + reply.mark(ia) + Writer6::lease_after_timers, binding.grant.leased,
                binding.lifetime);
  }
  for (size_t ia = 0; ia != count; ++ia) {
    if (outcomes.is_answered(ia)) store_be64(payload + reply.mark(ia), timers);
  }
}

Address first_address(const Request& request, const Answer6& answer) {
  for (size_t ia = 0; ia != request.v6.ias().size(); ++ia) {
    if (answer.form.outcome.ias.is_leased(ia) && !request.v6.ias()[ia].is_prefix)
      return answer.bindings[ia].grant.leased.address;
  }
  return {};
}

[[gnu::noinline]] const ReplyTemplate& new_template(const Request& request, const Place& place,
                                                    const Form6& form, uint8_t address_size,
                                                    Bytes server_duid, ReplyWriter& writer) {
  return writer.write_template(
      writer.templates6, form, udp_port::server6, [&](TemplateDraft& draft) {
        return write_template6(
            draft, form, request.v6, request.layout->boot,
            TextForm::of(request.client.host, address_size),
            form.outcome.has_configuration ? OptionLayers(request, place) : OptionLayers(),
            server_duid);
      });
}

[[gnu::noinline]] const ReplyTemplate& with_texts(const ReplyTemplate& first,
                                                  const Request& request, Answer6& answer,
                                                  Bytes server_duid, ReplyWriter& writer) {
  return writer.with_texts(
      first, writer.templates6, answer.form, request.client, first_address(request, answer),
      answer.sources, [&](const Form6& form, uint8_t size) -> auto& {
        return new_template(request, answer.place, form, size, server_duid, writer);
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

void find_form(const Request& request, Answer6& answer) {
  find_common_form(request, answer.place, answer.form.outcome.has_configuration, Family::v6,
                   answer.form.common, answer.sources);
}

Written write_reply(const Request& request, Answer6& answer, const Snapshot& snapshot,
                    ReplyWriter& writer, uint8_t* frame) {
  const ReplyTemplate* reply = writer.templates6.find(answer.form, answer.home);
  if (reply == nullptr) [[unlikely]]
    reply = &new_template(request, answer.place, answer.form, TextForm::unknown_size,
                          snapshot.server_duid, writer);
  if (reply->reads_texts()) {
    writer.write_mac(request.client, answer.sources);
    if (reply->reads_name_or_address()) [[unlikely]]
      reply = &with_texts(*reply, request, answer, snapshot.server_duid, writer);
  }
  if (reply->size == 0) [[unlikely]]
    return {};

  uint8_t* const payload = ReplyWriter::fill(*reply, request, Family::v6, answer.sources, frame);
  // With a constant count there is no loop.
  if (answer.form.outcome.ias.is_one_lease()) [[likely]] {
    fill_ias(*reply, payload, answer, 1);
  } else {
    fill_ias(*reply, payload, answer, request.v6.ias().size());
  }
  const Interface& interface = request.attachment->interface;
  address_headers(Family::v6, payload, {source_for(request), &interface.mac},
                  {request.headers.from6(), request.headers.from_mac(), port_for(request)},
                  interface.vlan);
  return {payload, reply->size, false};
}

}  // namespace leasehold
