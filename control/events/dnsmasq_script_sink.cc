#include <nlohmann/json.hpp>

#include "control/core/core.h"
#include "control/events/lease_news.h"
#include "control/events/program.h"
#include "control/events/sink.h"
#include "control/log/log.h"

namespace leasehold::events {
namespace {

using Variables = std::map<std::string, std::string>;

constexpr uint16_t domain_name_option = 15;
constexpr Seconds complaint_interval = 60;

const char* action_of(const LeaseNews& news) {
  if (news.has_ended()) return "del";
  return news.turn == LeaseNews::Turn::begins ? "add" : "old";
}

std::string holder_of(const LeaseNews& news, const Json& event) {
  if (!news.address.is_v4()) return field_text(event, "duid");
  return news.mac.empty() ? "00-" : news.mac;  // a hardware type, and no address
}

// As in dnsmasq, the configured name wins, and it comes without its domain.
std::string name_of(const Json& event) {
  std::string name = field_as_hostname(event, "host");
  if (name.empty()) name = field_as_hostname(event, "hostname");
  return name.substr(0, name.find('.'));
}

// Never the domain that a client claims.
std::string domain_of(Address address, const Json& event, const Snapshot& snapshot) {
  const std::string host = field_as_hostname(event, "host");
  if (const size_t dot = host.find('.'); dot != std::string::npos) return host.substr(dot + 1);
  if (!address.is_v4() || name_of(event).empty()) return "";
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

Variables variables_of(const LeaseNews& news, const Json& event, const Snapshot& snapshot,
                       int64_t now) {
  Variables variables;
  const auto set = [&](const std::string& name, std::string value) {
    if (!value.empty()) variables["DNSMASQ_" + name] = std::move(value);
  };
  set("LEASE_EXPIRES", std::to_string(news.ends.value_or(0)));
  if (news.ends && !news.has_ended())
    set("TIME_REMAINING", std::to_string(std::max<int64_t>(*news.ends - now, 1)));
  set("SUPPLIED_HOSTNAME", field_text(event, "hostname"));
  set("DOMAIN", domain_of(news.address, event, snapshot));
  set("INTERFACE", interface_of(news.address, *snapshot.topology));
  set("RELAY_ADDRESS", field_text(event, "relay"));
  if (news.address.is_v4()) {
    set("CLIENT_ID", field_text(event, "client-id"));
    set("VENDOR_CLASS", field_text(event, "vendor-class"));
    set("CIRCUIT_ID", field_text(event, "circuit-id"));
    set("REMOTE_ID", field_text(event, "remote-id"));
  } else {
    set("MAC", news.mac);
    set("IAID", field_text(event, "iaid"));
    set("SERVER_DUID", to_hex(snapshot.server_duid));
  }
  return variables;
}

class DnsmasqScriptSink final : public Sink {
 public:
  DnsmasqScriptSink(NotifyConfig config, const Core& core)
      : config_(std::move(config)), core_(core) {}

  void deliver(std::span<const Json> events, const std::stop_token& stop) override {
    const Json& event = events.front();
    const std::optional<LeaseNews> news = LeaseNews::from(event);
    if (!news) return;
    const auto edition = edition_in_force(core_, stop);
    Program script{
        .arguments = {config_.target, action_of(*news), holder_of(*news, event),
                      to_string(news->address)},
        .variables = variables_of(*news, event, edition->snapshot, core_.clock.wall_ms() / 1000)};
    if (std::string name = name_of(event); !name.empty())
      script.arguments.push_back(std::move(name));
    try {
      script.run(std::chrono::seconds(config_.timeout), stop);
    } catch (const Program::BadStatus& status) {
      complain(status);
    }
  }

 private:
  // dnsmasq only logs it, so scripts end with whatever their last test gave. To try again would
  // hold up every later event for ever.
  void complain(const Error& status) {
    if (core_.clock.now() < quiet_until_) return;
    quiet_until_ = core_.clock.now() + complaint_interval;
    log::warning("consumer {}: {}; as with dnsmasq, it is not run again for that event",
                 config_.name, status.what());
  }

  const NotifyConfig config_;
  const Core& core_;
  Seconds quiet_until_ = 0;
};

}  // namespace

std::unique_ptr<Sink> dnsmasq_script_sink(const NotifyConfig& config, const Core& core) {
  return std::make_unique<DnsmasqScriptSink>(config, core);
}

}  // namespace leasehold::events
