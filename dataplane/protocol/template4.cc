#include <utility>

#include "dataplane/protocol/reply4.h"
#include "dataplane/wire/dhcp4_writer.h"

namespace leasehold {
namespace {

using Loader = BootClient::Loader;

// RFC 2131 §2, RFC 2132 §9.10; the IP and UDP headers count (RFC 3442).
size_t size_limit(const Shape4& request, size_t mtu) {
  if (request.type() == Type4::bootp) return bootp::min_size;
  const Bytes wish = request.shared_option(option4::max_size);
  return payload_limit(Family::v4,
                       std::min<size_t>(wish.size() == 2 ? load_be16(wish.data()) : 0, mtu));
}

std::string_view text_of(Refusal refusal) {
  switch (refusal) {
    case Refusal::wrong_network: return "wrong network";
    case Refusal::wrong_address: return "address not available";
    default: return "lease has ended";
  }
}

class Template4 {
 public:
  Template4(TemplateDraft& draft, const Form4& form, const Shape4& request, BootClient client,
            TextForm texts, OptionLayers& layers)
      : form_(form),
        outcome_(form.outcome),
        boot_(form.common.boot(texts)),
        client_(client),
        tells_name_(texts.has_dns_name() && !form.outcome.is_proxy &&
                    !layers.mentions(option4::hostname)),
        request_(request),
        layers_(layers),
        writer_(draft, size_limit(request, form.common.mtu), request) {}

  ReplyTemplate write() {
    if (outcome_.type != Type4::bootp) add_essentials();
    if (outcome_.type == Type4::nak) {
      writer_.add(option4::message, bytes_of(text_of(outcome_.refusal)));
    } else {
      add_configuration();
    }
    return writer_.finish();
  }

 private:
  static Value variable(Variable4 which) { return Value::mark(which, 4); }

  // RFC 2131 table 3.
  void add_essentials() {
    writer_.add_u8(option4::message_type, static_cast<uint8_t>(outcome_.type));
    writer_.add(option4::server_id, variable(Variable4::server_id));
    if (outcome_.gives_address) writer_.add(option4::lease_time, variable(Variable4::lease_time));
    if (request_.has(option4::client_id)) writer_.echo(option4::client_id);  // RFC 6842 §3
    if (outcome_.rapid_commit) writer_.add(option4::rapid_commit, Value());
    if (form_.common.selects_subnet && outcome_.type != Type4::nak &&
        request_.has(option4::subnet_selection))
      writer_.echo(option4::subnet_selection);  // RFC 3011 §2
  }

  void add_configuration() {
    // Firmware reads neither overloaded fields nor split options.
    if (client_.loader != Loader::none) {
      add_boot();
    } else {
      writer_.allow_overload();
    }
    if (outcome_.has_timers) {
      writer_.add(option4::renewal_time, variable(Variable4::renewal_time));
      writer_.add(option4::rebinding_time, variable(Variable4::rebinding_time));
    }
    add_configured();
    if (outcome_.gives_address) add_fqdn();
  }

  void add_boot() {
    const BootFile file(boot_, client_, Family::v4, layers_, option4::boot_file);
    layers_.discard(option4::boot_file);
    if (file.empty() && outcome_.type != Type4::bootp && !outcome_.is_proxy) return;
    set_next_server();
    if (!file.empty()) add_file(file);
    if (outcome_.type != Type4::bootp) add_vendor_options();
  }

  void add_file(const BootFile& file) {
    // Old ROMs read only the file field, and UEFI writes a NUL behind option 67.
    const bool is_in_field = writer_.set_file(file.name());
    if (!is_in_field || request_.asks_for(option4::boot_file))
      writer_.add_with_pad(option4::boot_file, file.name());
  }

  void set_next_server() {
    const std::optional<Value> tagged = layers_.find(TaggedRule::next_server);
    const BootServer* named = boot_.named_server(Family::v4);
    if (tagged && tagged->size() == 4) return writer_.set_field(bootp::siaddr, *tagged);
    if (named != nullptr) {
      std::array<uint8_t, 4> address{};
      store_be32(address.data(), named->address().as_v4());
      return writer_.set_field(bootp::siaddr, address);
    }
    const bool has_server = boot_.profile != nullptr && boot_.server_size != 0;
    writer_.set_field(bootp::siaddr,
                      variable(has_server ? Variable4::boot_server : Variable4::own_address));
  }

  // "PXEClient" in an ordinary offer would send UEFI to port 4011.
  void add_vendor_options() {
    constexpr std::array<uint8_t, 3> no_proxy_to_wait_for{176, 1, 1};
    if (client_.loader == Loader::http) {
      writer_.add(option4::vendor_class, bytes_of("HTTPClient"));
      layers_.discard(option4::vendor_class);
    } else if (outcome_.is_proxy) {
      writer_.add(option4::vendor_class, bytes_of("PXEClient"));
      layers_.discard(option4::vendor_class);
      add_pxe_options();
    } else if (client_.loader == Loader::ipxe && !layers_.has(option4::ipxe)) {
      writer_.add(option4::ipxe, no_proxy_to_wait_for);
    }
    if (!request_.extent(option4::machine_id).empty()) {
      writer_.echo(option4::machine_id);  // RFC 4578 §2.3
      layers_.discard(option4::machine_id);
    }
  }

  // PXE 2.1 §2.4: the item that the client chose from a menu; else the configured menu; else "load
  // this file at once".
  void add_pxe_options() {
    constexpr uint8_t discovery_control = 6, use_boot_file = 8;
    if (outcome_.boot_item != 0) {
      constexpr std::array<uint8_t, 2> head{pxe_boot_item, 4};
      constexpr std::array end{option4::end};
      writer_.add(option4::vendor_specific,
                  std::array<Value, 3>{head, Value(Source::request, outcome_.boot_item, 4), end});
    } else if (!add_once(option4::vendor_specific) &&
               form_.common.architecture == architecture::bios) {
      writer_.add(option4::vendor_specific,
                  std::array<uint8_t, 4>{discovery_control, 1, use_boot_file, option4::end});
    }
    layers_.discard(option4::vendor_specific);
  }

  // RFC 2131 §4.3.1, RFC 2132 §9.8: what the client asks for, once each, in its order.
  void add_configured() {
    const auto send = [&](uint16_t code) { return layers_.has(code) && add_once(code); };
    const Bytes asked = request_.shared_option(option4::parameter_list);
    send(option4::subnet_mask);  // RFC 2132 §3.3: before the routers
    // RFC 3442: classless routes take the place of these two.
    if (layers_.has(option4::classless_routes) && request_.asks_for(option4::classless_routes) &&
        send(option4::classless_routes)) {
      layers_.discard(option4::routers);
      layers_.discard(option4::static_routes);
    }
    bool owes_name = tells_name_;
    for (const uint8_t code : asked) {
      if (code == option4::hostname && std::exchange(owes_name, false))
        writer_.add(code, boot_.texts.name());
      send(code);
    }
    layers_.for_each_code(!asked.empty(), send);
  }

  bool add_once(uint16_t code) {
    layers_.discard(code);
    auto value = layers_.find(code, boot_.texts, boot_.server(Family::v4));
    if (value && layers_.lacks_default_route(code)) add_default_route(*value);
    return value && writer_.add(static_cast<uint8_t>(code), parts_of(*value));
  }

  // RFC 3442: a client that takes classless routes ignores the routers.
  void add_default_route(ValueParts& routes) const {
    static constexpr std::array<uint8_t, 1> to_everywhere{0};
    const std::optional<Value> routers = layers_.find(option4::routers);
    if (routers && routers->size() >= 4)
      routes.insert(routes.end(), {to_everywhere, routers->first(4)});
  }

  // RFC 4702 §4: we update no DNS, and say so in the client's encoding. A host is told its name.
  void add_fqdn() {
    constexpr uint8_t server_updates = 0x01, overridden = 0x02, encoding = 0x04, no_updates = 0x08;
    const Extent asked = request_.extent(option4::fqdn);
    if (asked.size < 3 || asked.size > 3 + 255) return;
    const uint8_t wish = request_.fqdn_flags();
    const uint8_t flags =
        (wish & encoding) | no_updates | ((wish & server_updates) != 0 ? overridden : 0);
    const std::array<uint8_t, 3> head{flags, 255, 255};
    const TextForm& texts = boot_.texts;
    const Value name = (wish & encoding) != 0 ? texts.labels() : texts.name();
    writer_.add(option4::fqdn,
                std::array<Value, 2>{head, tells_name_ ? name : Value::echo(asked.after(3))});
  }

  const Form4& form_;
  const Outcome4& outcome_;
  const BootForm boot_;
  const BootClient client_;
  const bool tells_name_;
  const Shape4& request_;
  OptionLayers& layers_;
  Writer4 writer_;
};

}  // namespace

ReplyTemplate write_template4(TemplateDraft& draft, const Form4& form, const Shape4& request,
                              BootClient client, TextForm texts, OptionLayers layers) {
  return Template4(draft, form, request, client, texts, layers).write();
}

}  // namespace leasehold
