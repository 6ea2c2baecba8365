#pragma once

#include "dataplane/protocol/template_cache.h"

namespace leasehold {

// What the decisions of both families say of their reply.
struct Answer {
  bool exists = false;
  bool waits_for_disk = false;
};

// The steps towards a form that are the same in both families. They tell `sources` what is to fill
// the holes of its template.
inline ReplyForm begin_form(const Request& request, Sources& sources) {
  sources[Source::request] = request.client.message;
  return {request.layout->shape, request.attachment->interface.mtu};
}

// For a client that boots. Returns its server, or null.
inline const BootServer* add_boot(const Request& request, const Subnet& subnet, Family family,
                                  ReplyForm& form, Sources& sources) {
  form.boot = {profile_for(request, subnet), request.client.boot.architecture};
  if (form.boot.profile == nullptr) return nullptr;
  const BootServer& server = server_for(*form.boot.profile, request, subnet, family);
  form.boot.server_size = static_cast<uint8_t>(server.text().size());
  sources[Source::boot_server] = server.text().data();
  return &server;
}

// A reply that is whole but for finish_checksum().
struct Written {
  std::span<uint8_t> udp;  // empty if it did not fit a frame
  bool omits_relay_information;
  bool is_remembered;  // its template was
};

// Writes templates, remembers them and fills them. A worker has one, for all its replies.
class ReplyWriter {
 public:
  void forget() {
    templates4.clear();
    templates6.clear();
  }

  // Calls write(TemplateDraft&), which gives a ReplyTemplate, and remembers that if it can.
  template <class Form, class Write>
  const ReplyTemplate& write_template(TemplateCache<Form>& cache, const Form& form, Write write) {
    written_ = write(draft_);
    return form.common.shape != 0 ? cache.add(form.key(), written_) : written_;
  }

  void fill(const ReplyTemplate& reply, const Request& request, Sources& sources,
            uint8_t* payload) {
    if (reply.reads_mac) sources[Source::mac] = mac_text_.write(request.client.mac);
    reply.fill(payload, sources);
  }

  TemplateCache<Form4> templates4;
  TemplateCache<Form6> templates6;

 private:
  MacText mac_text_;
  ReplyTemplate written_;
  TemplateDraft draft_;
};

}  // namespace leasehold
