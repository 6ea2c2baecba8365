#include "dataplane/protocol/reply6.h"
#include "dataplane/wire/dhcp6_writer.h"

namespace leasehold {
namespace {

using Loader = BootClient::Loader;

// RFC 8415 §21.8 and §21.23.
bool belongs_in(uint16_t code, Type6 request, Type6 reply) {
  if (code == option6::preference) return reply == Type6::advertise;
  return code != option6::refresh_time || request == Type6::information_request;
}

// RFC 8415 §7.6: IRT_DEFAULT, a day.
constexpr std::array<uint8_t, 4> default_refresh_time{0x00, 0x01, 0x51, 0x80};

class Template6 {
 public:
  Template6(TemplateDraft& draft, const Form6& form, const Shape6& request, BootClient client,
            TextForm texts, const OptionLayers& layers)
      : boot_(form.common.boot(texts)),
        outcome_(form.outcome),
        client_(client),
        request_(request),
        layers_(layers),
        writer_(draft, payload_limit(Family::v6, form.common.mtu), request, form.outcome.type) {}

  ReplyTemplate write(Bytes server_duid) {
    if (const Extent id = request_.layout().known.client_id; !id.empty())
      writer_.add(option6::client_id, Value::echo(id));
    writer_.add(option6::server_id, server_duid);
    if (outcome_.rapid_commit) writer_.add(option6::rapid_commit, Value());
    if (outcome_.has_status) writer_.add_status(static_cast<Status6>(outcome_.status));
    for (size_t number = 0; number < request_.ias().size(); ++number) {
      if (outcome_.ias.is_answered(number)) add_ia(number);
    }
    if (outcome_.has_configuration) {
      if (client_.loader != Loader::none) add_boot();
      add_configured();
      add_fqdn();
    }
    return writer_.finish();
  }

 private:
  void add_ia(size_t number) {
    const Ia& ia = request_.ias()[number];
    writer_.open_ia(ia, Value::mark(number, 8));
    if (outcome_.ias.is_leased(number)) {
      static constexpr std::array<uint8_t, 32> to_be_written{};
      writer_.add(ia.lease_code(), Bytes(to_be_written).first(ia.lease_size()));
      grants_ = true;
    }
    for (size_t place = ia.first_listed; place != ia.end_of_listed; ++place) {
      if ((outcome_.withdrawn >> place & 1) != 0)
        writer_.withdraw(ia, request_.layout().listed[place]);
    }
    if (const Status6 status = outcome_.ias.status(number); status != Status6::success)
      writer_.add_status(status);
    writer_.close();
  }

  // RFC 5970, and what UEFI needs besides. Preference 255 spares it seconds of waiting for others.
  void add_boot() {
    constexpr auto http_client = std::to_array<uint8_t>(
        {0, 0, 343 >> 8, 343 & 0xff, 0, 10, 'H', 'T', 'T', 'P', 'C', 'l', 'i', 'e', 'n', 't'});
    const BootFile file(boot_, client_, Family::v6, layers_, option6::boot_url);
    if (file.empty() || !writer_.fits(size_of(file.name()) + 64)) return;
    writer_.add(option6::boot_url, file.name());
    if (request_.architectures().size() >= 2) {
      std::array<uint8_t, 2> chosen{};
      store_be16(chosen.data(), boot_.architecture);
      writer_.add(option6::architectures, chosen);
    }
    if (client_.loader == Loader::http && !layers_.find(option6::vendor_class))
      writer_.add(option6::vendor_class, http_client);
    if (outcome_.type == Type6::advertise && grants_ && !layers_.find(option6::preference))
      writer_.add(option6::preference, std::array<uint8_t, 1>{255});
  }

  // RFC 8415 §18.3: what the Option Request lists, once each.
  void add_configured() {
    const auto send = [&](uint16_t code) {
      if (layers_.has(code) || code == option6::refresh_time) add_once(code);
    };
    send(option6::preference);  // no client asks for it
    const Bytes asked = request_.option_request();
    for (size_t at = 0; at + 2 <= asked.size(); at += 2) send(load_be16(&asked[at]));
    layers_.for_each_code(true, send);
  }

  void add_once(uint16_t code) {
    if (sent_.size() == sent_.capacity() || !belongs_in(code, request_.type(), outcome_.type))
      return;
    if (code == option6::boot_url && client_.loader != Loader::none) return;
    if (std::count(sent_.begin(), sent_.end(), code) != 0) return;
    std::optional<ValueParts> value = layers_.find(code, boot_.texts, boot_.server(Family::v6));
    if (!value && code == option6::refresh_time) value = ValueParts{default_refresh_time};
    if (!value || !writer_.fits(size_of(parts_of(*value)))) return;
    writer_.add(code, parts_of(*value));
    sent_.push_back(code);
  }

  // RFC 4704 §6: a host is told its name, and that we update no DNS. Clients ask for it either by
  // sending the option or by listing it, seldom by both.
  void add_fqdn() {
    constexpr uint8_t server_updates = 0x01, overridden = 0x02, no_updates = 0x04;
    const Layout6::Known& known = request_.layout().known;
    if (!grants_ || !boot_.texts.has_dns_name() || layers_.mentions(option6::fqdn) ||
        (!known.fqdn.is_present() && !request_.asks_for(option6::fqdn)))
      return;
    const std::array<uint8_t, 1> flags{static_cast<uint8_t>(
        no_updates | ((known.fqdn_flags & server_updates) != 0 ? overridden : 0))};
    const std::array<Value, 2> value{flags, boot_.texts.labels()};
    if (writer_.fits(size_of(value))) writer_.add(option6::fqdn, value);
  }

  const BootForm boot_;
  const Outcome6& outcome_;
  const BootClient client_;
  const Shape6& request_;
  const OptionLayers& layers_;
  Writer6 writer_;
  bool grants_ = false;
  boost::container::static_vector<uint16_t, 64> sent_;
};

}  // namespace

ReplyTemplate write_template6(TemplateDraft& draft, const Form6& form, const Shape6& request,
                              BootClient client, TextForm texts, const OptionLayers& layers,
                              Bytes server_duid) {
  return Template6(draft, form, request, client, texts, layers).write(server_duid);
}

}  // namespace leasehold
