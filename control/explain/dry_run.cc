#include "control/explain/dry_run.h"

#include "dataplane/leases/conflict_marker.h"
#include "dataplane/protocol/exchange.h"
#include "dataplane/protocol/recognise.h"
#include "dataplane/protocol/reply4.h"
#include "dataplane/protocol/reply6.h"

namespace leasehold::explain {

DryRun::DryRun(Snapshot snapshot, Seconds now)
    : snapshot_(std::move(snapshot)), pool_states_(snapshot_.topology, nullptr, now) {
  lease_manager_.adopt(snapshot_, pool_states_);
  lease_manager_.set_time(now);
  make_room();
}

void DryRun::make_room() {
  LeaseTable& table = lease_manager_.table();
  if (table.room() > 2 * Layout6::max_ias) return;
  table.add_chunk(*chunks_.emplace_back(std::make_unique<Chunk>()));
  while (table.spread()) {
  }
}

void DryRun::review_leases() {
  for (SlotId id = 1; id < lease_manager_.table().end_id(); ++id) {
    Slot& slot = lease_manager_.table().at(id);
    if (slot.is_lease()) lease_manager_.review(slot, snapshot_.host_of(slot.mac, slot.host));
    lease_manager_.change_queue().clear();
  }
}

void DryRun::empty_table() {
  for (SlotId id = 1; id < lease_manager_.table().end_id(); ++id) {
    if (Slot& slot = lease_manager_.table().at(id); slot.use != Use::vacant)
      lease_manager_.table().erase(slot);
  }
}

Drop DryRun::admit(Frame frame) {
  request_ = {};
  verdict_ = {};
  questions_.clear();
  if (frame.bytes.size() > max_frame_size) return Drop::long_message;
  const Drop drop = parse_request(snapshot_, frame.bytes, frame.port, layout_, request_);
  return drop == Drop::none ? find_subnet_and_link(request_) : drop;
}

Verdict DryRun::decide() {
  constexpr unsigned max_turns = 100'000;  // a search goes in turns, and so do probes
  verdict_ = serve();
  for (unsigned turn = 0; is_passing(verdict_.reason) && turn < max_turns; ++turn) {
    answer_reports();
    verdict_ = serve();
  }
  return verdict_;
}

Verdict DryRun::serve() {
  lease_manager_.change_queue().clear();
  lease_manager_.reports().clear();
  make_room();
  request_.client.index_key = lease_manager_.table().key_of(request_.client.key());
  recognise_by_mac(snapshot_, request_);
  if (const Drop drop = recognise(lease_manager_, request_); failed(drop)) return drop;
  return request_.family() == Family::v4 ? serve<Answer4>() : serve<Answer6>();
}

template <class Answer>
Verdict DryRun::serve() {
  Answer answer;
  Verdict verdict = leasehold::serve({request_, lease_manager_, allocator_}, answer);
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

NeighbourUpdate DryRun::silence_to(const NeighbourReport& report) {
  const bool is_of_holder = report.kind == NeighbourReport::Kind::wants_holder_probe;
  return {.address = report.address,
          .kind = is_of_holder ? NeighbourUpdate::Kind::holder_gone : NeighbourUpdate::Kind::silent,
          .question = report.question};
}

// Those that the request waits for: not those that are probed ahead.
void DryRun::answer_reports() {
  using enum NeighbourReport::Kind;
  const std::span pending = lease_manager_.reports().pending();
  for (const NeighbourReport& report : std::vector(pending.begin(), pending.end())) {
    const Slot* slot = lease_manager_.table().find(report.address);
    const bool is_awaited = (slot != nullptr && !slot->is_unused()) ||
                            snapshot_.hosts->by_address(report.address) != nullptr;
    if (report.kind != wants_holder_probe && report.kind != wants_relay_data &&
        !(report.kind == wants_probe && is_awaited))
      continue;
    questions_.push_back({report, ask_control(report)});
    ConflictMarker(lease_manager_).take(questions_.back().answer);
  }
}

Buffer frame_of(const PacketHeaders& headers, Bytes payload) {
  const size_t offset = payload_offset(headers.family(), headers.vlan);
  Buffer frame(offset + payload.size());
  std::ranges::copy(payload, frame.begin() + static_cast<ptrdiff_t>(offset));
  finish_datagram(frame.data(), headers, payload.size());
  return frame;
}

}  // namespace leasehold::explain
