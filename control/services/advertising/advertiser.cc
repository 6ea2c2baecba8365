#include "control/services/advertising/advertiser.h"

#include "control/server/server_control.h"
#include "control/services/advertising/advertisement.h"
#include "control/services/advertising/router_socket.h"
#include "control/sys/warnings.h"

namespace leasehold::services {
namespace {

using namespace std::chrono_literals;

using Advertised = std::map<Prefix, const config::SubnetConfig*>;

// Takes the subnets that it announces out of `unheard`.
Advertisement advertisement_for(const Attachment& attachment, const Advertised& advertised,
                                Advertised& unheard) {
  Advertisement advertisement{attachment.interface.mac};
  if (attachment.link == nullptr || !attachment.link_local) return advertisement;
  for (const Subnet* subnet : attachment.link->subnets(Family::v6)) {
    const auto found = advertised.find(subnet->cidr);
    if (found == advertised.end()) continue;
    advertisement.on_link.push_back(subnet->cidr);
    advertisement.default_route |= found->second->default_route;
    unheard.erase(subnet->cidr);
  }
  return advertisement;
}

}  // namespace

class Advertiser::AdvertisingInterface {
 public:
  explicit AdvertisingInterface(const Interface& interface) : socket_(interface) {}

  // RFC 4861 §6.2.5: hosts are told at once that their route has gone.
  ~AdvertisingInterface() {
    if (!advertisement.default_route) return;
    advertisement.default_route = false;
    socket_.send(advertisement.encode(), link_local, {});
  }

  void step(AdvertisingSchedule::Time now) {
    for (const Address sender : socket_.read_solicitations()) schedule_.solicited(sender, now);
    for (const Address to : schedule_.take_due(now))
      socket_.send(advertisement.encode(), link_local, to);
  }

  Advertisement advertisement;
  Address link_local;

 private:
  RouterSocket socket_;
  AdvertisingSchedule schedule_{std::random_device()()};
};

Advertiser::Advertiser(const server::ServerView& server, sys::Warnings& warnings)
    : server_(server), warning_(warnings, "advertising") {}

Advertiser::~Advertiser() = default;

void Advertiser::start() {
  thread_.emplace("advertise", [this] { return step(); });
}

void Advertiser::stop() {
  thread_.reset();
  interfaces_.clear();
}

std::chrono::microseconds Advertiser::step() {
  auto config = server_.config();
  auto topology = server_.published()->snapshot.topology;
  if (config != config_ || topology != topology_)
    reconfigure(*(config_ = config), *(topology_ = topology));
  const auto now = std::chrono::duration_cast<AdvertisingSchedule::Time>(
      std::chrono::steady_clock::now().time_since_epoch());
  for (const auto& [index, advertising] : interfaces_) advertising->step(now);
  return interfaces_.empty() ? 500ms : 100ms;
}

void Advertiser::reconfigure(const config::Config& config, const Topology& topology) {
  Advertised advertised;
  for (const config::SubnetConfig& subnet : config.subnets) {
    if (subnet.router_advertisements) advertised[subnet.cidr] = &subnet;
  }
  Advertised unheard = advertised;
  std::string trouble;
  std::map<unsigned, std::unique_ptr<AdvertisingInterface>> interfaces;
  for (const Attachment& attachment : topology.attachments) {
    Advertisement advertisement = advertisement_for(attachment, advertised, unheard);
    if (advertisement.on_link.empty()) continue;
    const unsigned index = attachment.interface.kernel_index;
    if (interfaces.contains(index)) continue;  // ports that are members of one bridge
    try {
      auto advertising = interfaces_.contains(index)
                             ? std::move(interfaces_[index])
                             : std::make_unique<AdvertisingInterface>(attachment.interface);
      advertising->advertisement = std::move(advertisement);
      advertising->link_local = attachment.link_local;
      interfaces[index] = std::move(advertising);
    } catch (const Error& failure) {
      trouble = failure.what();
    }
  }
  interfaces_ = std::move(interfaces);
  if (!unheard.empty()) {
    trouble =
        "subnet " + to_string(unheard.begin()->first) +
        " gets no router advertisements, as no served interface has a "
        "link-local address and one on its link; behind a relay they are the router's to send";
  }
  warning_.set(std::move(trouble));
}

}  // namespace leasehold::services
