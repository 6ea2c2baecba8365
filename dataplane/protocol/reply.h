#pragma once

#include "dataplane/protocol/template_cache.h"

namespace leasehold {

// What the decisions of both families say of their reply.
struct Answer {
  bool exists = false;
  bool waits_for_disk = false;
};

// The part of a form that is the same in both families. `place` has the reply's options, if it is
// to have any. Tells `sources` what is to fill the holes, and returns this server's boot address.
inline Address find_common_form(const Request& request, const Place& place, bool has_options,
                                Family family, ReplyForm& form, Sources& sources) {
  const BootServer& server = own_boot_server(request, *place.subnet, family);
  sources[Source::request] = request.client.message;
  sources[Source::boot_server] = server.text().data();
  form = {.layouts = has_options ? locate_layers(request, place, family, sources) : 0,
          .profile = profile_for(request, *place.subnet),
          .shape = request.layout->shape,
          .mtu = request.attachment->interface.mtu,
          .architecture = request.client.boot.architecture,
          .server_size = static_cast<uint8_t>(server.text().size()),
          .selects_subnet = request.subnet->policy.subnet_selection};
  if (request.client.host != nullptr) form.add_name(request.client.host->name_form);
  return server.address();
}

// A padded frame that is whole but for finish_checksum().
struct Written {
  uint8_t* payload;
  uint16_t size;  // 0 if it did not fit a frame
  bool omits_relay_information;
};

// Writes templates, remembers them and fills them. A worker has one, for all its replies.
class ReplyWriter {
 public:
  void forget() {
    templates4.clear();
    templates6.clear();
  }

  uint64_t templates_written() const { return templates_written_; }

  // Calls write(TemplateDraft&), which gives a ReplyTemplate, and remembers that if it can.
  template <class Form, class Write>
  const ReplyTemplate& write_template(TemplateCache<Form>& cache, const Form& form,
                                      uint16_t from_port, Write write) {
    ++templates_written_;
    written_ = write(draft_);
    draft_.add_headers(Form::family, written_.size, from_port);
    return form.common.shape != 0 ? cache.add(form, written_) : written_;
  }

  // Writes the name and the address that `first` reads, and returns the template for their sizes.
  // That comes from new_template(const Form&, uint8_t address_size) if it is not remembered.
  template <class Form, class NewTemplate>
  const ReplyTemplate& with_texts(const ReplyTemplate& first, const TemplateCache<Form>& cache,
                                  Form form, const Client& client, Address address,
                                  Sources& sources, NewTemplate new_template) {
    const ReplyTemplate* reply = &first;
    if (first.reads(Source::address)) {
      const uint8_t size = texts_.write_address(address, sources);
      form.common.add_address_size(size);
      reply = cache.find(form, cache.look_ahead(form));
      if (reply == nullptr) reply = &new_template(form, size);
    }
    texts_.write_names(client, *reply, sources);
    return *reply;
  }

  void write_mac(const Client& client, Sources& sources) {
    sources[Source::mac] = texts_.write_mac(client.mac_bits);
  }

  // Returns where the payload is.
  static uint8_t* fill(const ReplyTemplate& reply, const Request& request, Family family,
                       const Sources& sources, uint8_t* frame) {
    uint8_t* const payload = frame + payload_offset(family, request.attachment->interface.vlan);
    reply.fill_frame(family, payload, sources);
    return payload;
  }

  TemplateCache<Form4> templates4;
  TemplateCache<Form6> templates6;

 private:
  uint64_t templates_written_ = 0;
  ClientTexts texts_;
  ReplyTemplate written_;
  TemplateDraft draft_;
};

}  // namespace leasehold
