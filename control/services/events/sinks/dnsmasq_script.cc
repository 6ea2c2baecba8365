
#include "control/server/server_control.h"
#include "control/services/events/lease_json.h"
#include "control/services/events/sink.h"
#include "control/services/events/sinks/hook_event.h"
#include "control/sys/log.h"
#include "control/sys/program.h"
#include "dataplane/leases/client.h"

namespace leasehold::services {
namespace {

using Variables = std::map<std::string, std::string>;

constexpr uint16_t domain_name_option = 15;
constexpr Seconds complaint_interval = 60;

const char* action_of(const HookEvent& lease) {
  if (lease.has_ended()) return "del";
  return lease.action == HookEvent::Action::begins ? "add" : "old";
}

std::string holder_of(const HookEvent& lease, const LeaseEvent& event) {
  if (!lease.address.is_v4()) return to_hex(event.change().attribute(Attribute::duid));
  return lease.mac ? to_string(lease.mac) : "00-";  // a hardware type, and no address
}

// As in dnsmasq, the configured name wins, and it comes without its domain.
std::string short_name_of(const LeaseEvent& event) {
  std::string name = hostname_in(event, Attribute::host);
  if (name.empty()) name = hostname_in(event, Attribute::hostname);
  return name.substr(0, name.find('.'));
}

// Never the domain that a client claims.
std::string domain_of(Address address, const LeaseEvent& event, const Snapshot& snapshot) {
  const std::string host = hostname_in(event, Attribute::host);
  if (const size_t dot = host.find('.'); dot != std::string::npos) return host.substr(dot + 1);
  if (!address.is_v4() || short_name_of(event).empty()) return "";
  const OptionSet& options = snapshot.place({address, 0}).options();
  const OptionSet::Entry* entry = options.find(domain_name_option);
  return entry != nullptr ? to_printable(options.value(*entry)) : "";
}

// Events do not say where a request came in, but its link does, and so does having no choice.
std::string interface_of(Address address, const Topology& topology) {
  const Link* link = topology.subnet_or_stray(address).link;
  for (const Attachment& attachment : topology.attachments) {
    if (attachment.link == link || topology.attachments.size() == 1)
      return attachment.interface.name;
  }
  return "";
}

Variables variables_of(const HookEvent& lease, const LeaseEvent& event, const Snapshot& snapshot,
                       int64_t now) {
  Variables variables;
  const auto set = [&](const std::string& name, std::string value) {
    if (!value.empty()) variables["DNSMASQ_" + name] = std::move(value);
  };
  set("LEASE_EXPIRES", std::to_string(lease.ends.value_or(0)));
  if (lease.ends && !lease.has_ended())
    set("TIME_REMAINING", std::to_string(std::max<int64_t>(*lease.ends - now, 1)));
  set("SUPPLIED_HOSTNAME", event.text(Attribute::hostname));
  set("DOMAIN", domain_of(lease.address, event, snapshot));
  set("INTERFACE", interface_of(lease.address, *snapshot.topology));
  if (const Address relay = relay_address(event.change().attribute(Attribute::relay)))
    set("RELAY_ADDRESS", to_string(relay));
  if (lease.address.is_v4()) {
    set("CLIENT_ID", to_hex(event.change().attribute(Attribute::client_id)));
    set("VENDOR_CLASS", event.text(Attribute::vendor_class));
    set("CIRCUIT_ID", event.text(Attribute::circuit_id));
    set("REMOTE_ID", event.text(Attribute::remote_id));
  } else {
    if (lease.mac) set("MAC", to_string(lease.mac));
    if (const auto iaid = latest_iaid(event.change().attribute(Attribute::iaids)))
      set("IAID", std::to_string(*iaid));
    set("SERVER_DUID", to_hex(snapshot.server_duid));
  }
  return variables;
}

class DnsmasqScriptSink final : public Sink {
 public:
  DnsmasqScriptSink(config::DnsmasqScriptConfig settings, SinkContext context)
      : settings_(std::move(settings)), context_(std::move(context)) {}

  void deliver(std::span<const LeaseEvent> events, const std::stop_token& stop) override {
    const LeaseEvent& event = events.front();
    const std::optional<HookEvent> lease = HookEvent::from(event);
    if (!lease) return;
    const auto published = context_.await_snapshot(stop);
    sys::Program script{
        .arguments = {settings_.script, action_of(*lease), holder_of(*lease, event),
                      to_string(lease->address)},
        .variables = variables_of(*lease, event, published->snapshot, clock_.wall_ms() / 1000)};
    if (std::string name = short_name_of(event); !name.empty())
      script.arguments.push_back(std::move(name));
    try {
      script.run(context_.timeout, stop);
    } catch (const sys::Program::BadStatus& status) {
      complain(status);
    }
  }

 private:
  // dnsmasq only logs it, so scripts end with whatever their last test gave. To try again would
  // hold up every later event for ever.
  void complain(const Error& status) {
    if (clock_.now() < quiet_until_) return;
    quiet_until_ = clock_.now() + complaint_interval;
    log::warning("consumer {}: {}; as with dnsmasq, it is not run again for that event",
                 context_.consumer, status.what());
  }

  const config::DnsmasqScriptConfig settings_;
  const SinkContext context_;
  const Clock& clock_ = context_.server.clock();
  Seconds quiet_until_ = 0;
};

}  // namespace

std::unique_ptr<Sink> new_sink(const config::DnsmasqScriptConfig& settings,
                               const SinkContext& context) {
  return std::make_unique<DnsmasqScriptSink>(settings, context);
}

}  // namespace leasehold::services
