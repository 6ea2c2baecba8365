#include "dataplane/engine/decision_recorder.h"

namespace leasehold {
namespace {

// A client that gives an address back does not say what it is.
bool tells_stage(const Request& request) {
  if (request.family() == Family::v4)
    return request.v4.type() != Type4::release && request.v4.type() != Type4::decline;
  return request.v6.type() != Type6::release && request.v6.type() != Type6::decline;
}

// As find_subnet4() and find_subnet6() have it. None if the interface tells the link.
Address link_address_of(const Request& request) {
  if (request.family() == Family::v6) {
    const Address sender = request.headers.from6();
    const bool is_remote = !request.v6.relays().empty() && !sender.is_link_local();
    return !request.origin && is_remote ? sender : request.origin;
  }
  if (const Address selected = request.v4.link_selection()) return selected;
  const bool is_routed = !request.origin && request.unicast && request.v4.type() != Type4::discover;
  return is_routed ? request.v4.usable_ciaddr() : request.origin;
}

// Of a reply to a client that boots, which has neither overloaded fields nor split options.
Bytes boot_file_in4(Bytes payload) {
  const Bytes field = payload.subspan(bootp::file, bootp::file_size);
  Bytes file = field.first(std::ranges::find(field, 0) - field.begin());
  if (!file.empty()) return file;
  walk_options4(payload.subspan(bootp::options), [&](uint8_t code, Bytes value) {
    if (code == option4::boot_file) file = without_trailing_nuls(value);
  });
  return file;
}

Bytes value_in6(Bytes options, uint16_t wanted) {
  Bytes found;
  walk_options6(options, [&](uint16_t code, Bytes value) {
    if (code == wanted) found = value;
  });
  return found;
}

Bytes boot_file_in6(Bytes message) {
  while (Type6{message[0]} == Type6::relay_reply)
    message = value_in6(message.subspan(RelayLayer::header_size), option6::relay_message);
  return value_in6(message.subspan(4), option6::boot_url);
}

}  // namespace

void DecisionRecorder::Draft::add(DecisionText which, Bytes text) {
  const size_t kept = std::min(text.size(), DecisionHead::max_text_size);
  std::copy_n(text.begin(), kept, texts.begin() + static_cast<ptrdiff_t>(size));
  head.text_sizes[static_cast<size_t>(which)] = static_cast<uint8_t>(kept);
  size += kept;
}

bool DecisionRecorder::admits(const Request& request, Known known, Drop reason, Seconds now) {
  if (room_ >= Channel::decision_bytes / 2) return true;
  const Host* host = request.client.host;
  if (host == nullptr && (reason == Drop::none || room_ < Channel::decision_bytes / 4))
    return false;
  // Relays with no subnet count as one link, since anybody can invent more of them.
  const void* sender = known == Known::link ? request.link : nullptr;
  if (host != nullptr) sender = host;
  return room_ >= room_for_burst &&
         !senders_.exceeds(mix(reinterpret_cast<uintptr_t>(sender)), few_a_second, now);
}

void DecisionRecorder::note_unanswered(const Request& request, Known known, Drop reason,
                                       Seconds now) {
  begin_burst();
  if (!admits(request, known, reason, now)) return miss(1);
  Draft draft;
  describe(draft, request, known, reason);
  if (reason == Drop::no_boot_file) add_profile(draft, request, *request.subnet);
  pass(draft);
}

[[gnu::noinline]] void DecisionRecorder::describe(Draft& draft, const Request& request, Known known,
                                                  Drop reason) const {
  const Client& client = request.client;
  const bool v4 = request.family() == Family::v4;
  draft.head = {.relay = request.origin,
                .link_address = link_address_of(request),
                .subject = request.subject,
                .wall_ms = clock_.wall_ms(),
                .machine = client.mac_bits != 0 ? client.mac_bits : client.id,
                .mac = client.mac,
                .boot = client.boot,
                .family = request.family(),
                .stage = tells_stage(request) ? client.stage() : Stage::unknown,
                .request = request.type(),
                .reason = reason};
  if (known == Known::link) {
    draft.head.subnet = request.subnet->cidr;
    draft.head.misplacement = misplacement_of(request);
  }
  constexpr Field user_class{Field::Kind::user_class};
  NameBuffer room;
  draft.size = 0;
  draft.add(DecisionText::interface, bytes_of(request.attachment->interface.name));
  if (client.host != nullptr) draft.add(DecisionText::host, bytes_of(client.host->name));
  draft.add(DecisionText::hostname, client.hostname(room));
  draft.add(DecisionText::identifier, client.identifier);
  if (v4) draft.add(DecisionText::machine_id, request.v4.option(option4::machine_id));
  draft.add(DecisionText::circuit_id, client.circuit_id());
  draft.add(DecisionText::remote_id, client.remote_id());
  draft.add(DecisionText::vendor_class, client.layout->vendor_class.in(client.message));
  draft.add(DecisionText::user_class,
            (v4 ? shared_field(request.v4, user_class) : shared_field(request.v6, user_class))
                .value_or(Bytes()));
}

[[gnu::noinline]] void DecisionRecorder::describe(Draft& draft, const Request& request,
                                                  const Answer4& answer, Drop reason) const {
  describe(draft, request, Known::link, reason);
  const Outcome4& outcome = answer.form.outcome;
  draft.head.answer = static_cast<uint8_t>(outcome.type);
  draft.head.is_proxy = outcome.is_proxy;
  if (outcome.gives_address) draft.head.given = answer.grant.leased;
  draft.head.subnet = answer.grant.place.subnet->cidr;
  add_profile(draft, request, *answer.grant.place.subnet);
}

[[gnu::noinline]] void DecisionRecorder::describe(Draft& draft, const Request& request,
                                                  const Answer6& answer, Drop reason) const {
  describe(draft, request, Known::link, reason);
  draft.head.answer = static_cast<uint8_t>(answer.form.outcome.type);
  Prefix& given = draft.head.given;
  // The first address, or else a prefix.
  for (size_t ia = 0; ia != request.v6.ias().size(); ++ia) {
    if (answer.form.outcome.ias.is_leased(ia) && (!given.address || given.length != 0))
      given = answer.bindings[ia].grant.leased;
  }
  draft.head.asks_only_for_prefixes =
      !request.v6.ias().empty() && std::ranges::all_of(request.v6.ias(), &Ia::is_prefix);
  draft.head.subnet = answer.place.subnet->cidr;
  add_profile(draft, request, *answer.place.subnet);
}

void DecisionRecorder::add_profile(Draft& draft, const Request& request, const Subnet& subnet) {
  const BootProfile* profile = request.client.boot ? profile_for(request, subnet) : nullptr;
  if (profile == nullptr) return;
  draft.add(DecisionText::profile, bytes_of(profile->name));
  draft.head.boots_from_disk = profile->is_disk;
  if (profile->is_disk && draft.head.reason == Drop::no_boot_file) draft.head.reason = Drop::none;
}

[[gnu::noinline]] void DecisionRecorder::finish(size_t number, Bytes reply_payload) {
  Draft& draft = drafts_[number];
  DecisionHead& head = draft.head;
  if (head.boot) {
    const Bytes file =
        head.family == Family::v4 ? boot_file_in4(reply_payload) : boot_file_in6(reply_payload);
    draft.add(DecisionText::boot_file, file);
    if (file.empty() && head.boot.is_firmware() && head.given.address && !head.boots_from_disk)
      head.reason = Drop::no_boot_file;
  }
  pass(draft);
}

// A record is pushed whole, so that control never sees a part of one.
void DecisionRecorder::pass(const Draft& draft) {
  static_assert(offsetof(Draft, texts) == sizeof(DecisionHead));
  const size_t size = sizeof(DecisionHead) + draft.size;
  if (channel_.decisions.write_available() < size) return miss(1);
  channel_.decisions.push(reinterpret_cast<const uint8_t*>(&draft), size);
  channel_.control.decisions.signal();
}

}  // namespace leasehold
