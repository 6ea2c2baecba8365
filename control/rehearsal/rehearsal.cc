#include "control/rehearsal/rehearsal.h"

#include "dataplane/protocol/exchange.h"
#include "dataplane/protocol/recognise.h"
#include "dataplane/protocol/reply4.h"
#include "dataplane/protocol/reply6.h"

namespace leasehold {

Rehearsal::Rehearsal(Snapshot snapshot, Seconds now)
    : snapshot_(std::move(snapshot)), stock_(snapshot_.topology, nullptr, now) {
  ledger_.adopt(snapshot_, stock_);
  ledger_.set_time(now);
  make_room();
}

void Rehearsal::make_room() {
  LeaseTable& table = ledger_.table();
  if (table.room() > 2 * Layout6::max_ias) return;
  table.add_chunk(*chunks_.emplace_back(std::make_unique<Chunk>()));
  while (table.spread()) {
  }
}

void Rehearsal::review_leases() {
  for (SlotId id = 1; id < ledger_.table().end_id(); ++id) {
    Slot& slot = ledger_.table().at(id);
    if (slot.is_lease()) ledger_.review(slot, snapshot_.host_of(slot.mac, slot.host));
    ledger_.outbox().clear();
  }
}

void Rehearsal::empty_table() {
  for (SlotId id = 1; id < ledger_.table().end_id(); ++id) {
    if (Slot& slot = ledger_.table().at(id); slot.use != Use::vacant) ledger_.table().erase(slot);
  }
}

Drop Rehearsal::admit(Frame frame) {
  request_ = {};
  verdict_ = {};
  has_probed_ = false;
  if (frame.bytes.size() > max_frame_size) return Drop::long_message;
  const Drop drop = parse_request(snapshot_, frame.bytes, frame.port, layout_, request_);
  return drop == Drop::none ? find_subnet_and_link(request_) : drop;
}

Verdict Rehearsal::decide() {
  constexpr unsigned max_turns = 100'000;  // a search goes in turns, and so do probes
  request_.client.index_key = ledger_.table().key_of(request_.client.key());
  recognise_by_mac(snapshot_, request_);
  verdict_ = recognise(snapshot_, ledger_.table(), request_);
  if (verdict_.reason != Drop::none) return verdict_;
  verdict_ = serve();
  for (unsigned turn = 0; is_passing(verdict_.reason) && turn < max_turns; ++turn) {
    if (verdict_.reason == Drop::probing) clear_probed_offers();
    verdict_ = serve();
  }
  return verdict_;
}

Verdict Rehearsal::serve() {
  ledger_.outbox().clear();
  ledger_.reports().clear();
  return request_.family() == Family::v4 ? serve<Answer4>() : serve<Answer6>();
}

template <class Answer>
Verdict Rehearsal::serve() {
  Answer answer;
  Verdict verdict = leasehold::serve({request_, ledger_, allocator_}, answer);
  if (!answer.exists) return verdict;
  find_form(request_, answer);
  look_ahead(answer, *writer_);
  const Written written = write_reply(request_, answer, snapshot_, *writer_, reply_.data());
  if (written.size == 0) return Drop::reply_too_large;
  finish_checksum(request_.family(), written.payload, written.size,
                  request_.attachment->interface.checksum_offload);
  verdict.frame_size = static_cast<uint16_t>(written.payload + written.size - reply_.data());
  verdict.reply_type = static_cast<uint8_t>(answer.form.outcome.type);
  return verdict;
}

void Rehearsal::clear_probed_offers() {
  has_probed_ = true;
  ledger_.table().for_each_of_client(request_.client.key(), [](Slot& slot) {
    if (slot.use == Use::offered) slot.flags &= ~change_flag::unverified;
  });
}

Buffer frame_of(const Envelope& envelope, Bytes payload) {
  const size_t offset = payload_offset(envelope.family(), envelope.vlan);
  Buffer frame(offset + payload.size());
  std::ranges::copy(payload, frame.begin() + static_cast<ptrdiff_t>(offset));
  seal_datagram(frame.data(), envelope, payload.size());
  return frame;
}

}  // namespace leasehold
