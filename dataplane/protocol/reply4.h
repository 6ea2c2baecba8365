#pragma once

#include "dataplane/leases/lease_manager.h"
#include "dataplane/protocol/reply.h"
#include "dataplane/protocol/reply_form.h"

namespace leasehold {

// What a DHCPv4 reply is to say.
struct Answer4 : Answer {
  Seconds lease_time = 0;
  Grant grant;  // its address counts only if the outcome gives one
  uint32_t own_address;
  uint32_t server_id;
  Form4 form;  // the decisions set its outcome, and find_form() the rest

  uint32_t boot_server;
  const TemplateCache<Form4>::Cell* home;
  Sources sources;
};

// The address that the reply comes from. 0 if the interface has none.
uint32_t own_address_for(const Request& request, const Subnet& subnet);
// Sets the answer's own_address and server_id.
void name_server(const Request& request, const Subnet& subnet, Answer4& answer);

// A reply takes three steps, each of which prefetches for the next. `frame` has max_padded_size.
void find_form(const Request& request, Answer4& answer);
inline void look_ahead(Answer4& answer, const ReplyWriter& writer) {
  answer.home = writer.templates4.look_ahead(answer.form);
}
Written write_reply(const Request& request, Answer4& answer, const Snapshot& /*snapshot*/,
                    ReplyWriter& writer, uint8_t* frame);

// The one writer of a server's DHCPv4 replies.
ReplyTemplate write_template4(TemplateDraft& draft, const Form4& form, const Shape4& request,
                              BootClient client, TextForm texts, OptionLayers layers);

}  // namespace leasehold
