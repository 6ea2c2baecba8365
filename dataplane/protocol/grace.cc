#include "dataplane/protocol/grace.h"

namespace leasehold {

// A BOOTP client keeps its address beyond any grace. A single boot is over only once a version says
// so, and each node would otherwise start it anew.
[[gnu::cold, gnu::noinline]] bool needs_agreement(const Request& request) {
  if (request.family() == Family::v4 && request.v4.type() == Type4::bootp) return true;
  const Host* host = request.client.host;
  return host != nullptr && host->switched.once != 0 && request.client.stage() != Stage::system;
}

bool is_refusal(const Request& /*request*/, const Answer4& answer) {
  return answer.form.outcome.type == Type4::nak;
}

[[gnu::cold, gnu::noinline]] bool is_refusal(const Request& request, const Answer6& answer) {
  const Outcome6& outcome = answer.form.outcome;
  if (outcome.has_status) return outcome.status != static_cast<uint32_t>(Status6::success);
  if (outcome.withdrawn != 0) return true;
  for (size_t ia = 0; ia < request.v6.ias().size(); ++ia) {
    if (outcome.ias.is_leased(ia)) return false;
  }
  return !outcome.ias.empty();
}

[[gnu::cold, gnu::noinline]] bool may_be_renewed_by_dead_node(const Request& request,
                                                              LeaseTable& table) {
  const Slot* slot = request.subject ? table.find(request.subject) : nullptr;
  return slot != nullptr && slot->use == Use::withheld && slot->is_pinned && slot->has_expired &&
         request.client.is_machine_of(*slot);
}

}  // namespace leasehold
