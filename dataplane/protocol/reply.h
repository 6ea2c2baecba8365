#pragma once

#include "dataplane/protocol/template_cache.h"

namespace leasehold {

// What the decisions of both families say of their reply.
struct Answer {
  bool exists = false;
  bool waits_for_disk = false;
};

// A reply that is whole but for finish_checksum().
struct Written {
  std::span<uint8_t> udp;  // empty if it did not fit a frame
  bool omits_relay_information;
  bool is_remembered;  // its template was
};

// The steps of a reply that are the same in both families: its form is completed, its template is
// found or written, and the holes are filled. A worker has one, for all its replies.
class ReplyWriter {
 public:
  void forget() {
    templates4.clear();
    templates6.clear();
  }

  ReplyForm begin(const Request& request) {
    sources_[Source::request] = request.client.message;
    return {request.layout->shape, request.attachment->interface.mtu};
  }
  void add_options(const Request& request, const Place& place, Family family, ReplyForm& form) {
    form.option_layouts = locate_layers(request, place, family, sources_);
  }
  // For a client that boots. Returns its server, or null.
  const BootServer* add_boot(const Request& request, const Subnet& subnet, Family family,
                             ReplyForm& form) {
    form.boot = {profile_for(request, subnet), request.client.boot.architecture};
    if (form.boot.profile == nullptr) return nullptr;
    const BootServer& server = server_for(*form.boot.profile, request, subnet, family);
    form.boot.server_size = static_cast<uint8_t>(server.text().size());
    sources_[Source::boot_server] = server.text().data();
    return &server;
  }

  // Calls write(TemplateDraft&), which gives a ReplyTemplate, and remembers that if it can.
  template <class Form, class Write>
  const ReplyTemplate& write_template(TemplateCache<Form>& cache, const Form& form, Write write) {
    written_ = write(draft_);
    return form.common.shape != 0 ? cache.add(form.key(), written_) : written_;
  }

  void fill(const ReplyTemplate& reply, const Request& request, uint8_t* payload) {
    if (reply.reads_mac) sources_[Source::mac] = mac_text_.write(request.client.mac);
    reply.fill(payload, sources_);
  }

  const Sources& sources() const { return sources_; }

  TemplateCache<Form4> templates4;
  TemplateCache<Form6> templates6;

 private:
  Sources sources_;
  MacText mac_text_;
  ReplyTemplate written_;
  TemplateDraft draft_;
};

}  // namespace leasehold
