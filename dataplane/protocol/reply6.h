#pragma once

#include "dataplane/leases/lease_manager.h"
#include "dataplane/protocol/reply.h"
#include "dataplane/protocol/reply_form.h"

namespace leasehold {

// What a DHCPv6 reply is to say.
struct Answer6 : Answer {
  // For one IA that the outcome says is leased.
  struct Binding {
    Grant grant;
    Seconds lifetime;
  };

  Form6 form;   // the decisions set its outcome, and find_form() the rest
  Place place;  // its options count only if the outcome has configuration
  const TemplateCache<Form6>::Cell* home;
  std::array<Binding, Layout6::max_ias> bindings;  // as the request has its IAs
  Sources sources;
};

// The address that the reply comes from. None if the interface has no IPv6 address.
Address source_for(const Request& request);

// A reply takes three steps, each of which prefetches for the next. `frame` has max_padded_size.
void find_form(const Request& request, Answer6& answer);
inline void look_ahead(Answer6& answer, const ReplyWriter& writer) {
  answer.home = writer.templates6.look_ahead(answer.form);
}
Written write_reply(const Request& request, Answer6& answer, const Snapshot& snapshot,
                    ReplyWriter& writer, uint8_t* frame);

// The one writer of a server's DHCPv6 replies.
ReplyTemplate write_template6(TemplateDraft& draft, const Form6& form, const Shape6& request,
                              BootClient client, TextForm texts, const OptionLayers& layers,
                              Bytes server_duid);

}  // namespace leasehold
