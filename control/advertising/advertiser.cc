#include "control/advertising/advertiser.h"

#include "control/advertising/advertisement.h"
#include "control/advertising/router_socket.h"
#include "control/core/core.h"
#include "control/log/warnings.h"

namespace leasehold {
namespace {

using namespace std::chrono_literals;

using Advertised = std::map<Prefix, const SubnetConfig*>;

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

class Advertiser::Wire {
 public:
  explicit Wire(const Interface& interface) : socket_(interface) {}

  // RFC 4861 §6.2.5: hosts are told at once that their route has gone.
  ~Wire() {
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

Advertiser::Advertiser(const Core& core, Warnings& warnings) : core_(core), warnings_(warnings) {}

Advertiser::~Advertiser() = default;

std::chrono::microseconds Advertiser::step() {
  auto config = core_.configurator.config();
  auto topology = core_.publisher.current()->snapshot.topology;
  if (config != config_ || topology != topology_)
    follow(*(config_ = config), *(topology_ = topology));
  const auto now = std::chrono::duration_cast<AdvertisingSchedule::Time>(
      std::chrono::steady_clock::now().time_since_epoch());
  for (const auto& [index, wire] : wires_) wire->step(now);
  return wires_.empty() ? 500ms : 100ms;
}

void Advertiser::follow(const Config& config, const Topology& topology) {
  Advertised advertised;
  for (const SubnetConfig& subnet : config.subnets) {
    if (subnet.router_advertisements) advertised[subnet.cidr] = &subnet;
  }
  Advertised unheard = advertised;
  std::string trouble;
  std::map<unsigned, std::unique_ptr<Wire>> wires;
  for (const Attachment& attachment : topology.attachments) {
    Advertisement advertisement = advertisement_for(attachment, advertised, unheard);
    if (advertisement.on_link.empty()) continue;
    const unsigned index = attachment.interface.kernel_index;
    if (wires.contains(index)) continue;  // ports that are members of one bridge
    try {
      auto wire = wires_.contains(index) ? std::move(wires_[index])
                                         : std::make_unique<Wire>(attachment.interface);
      wire->advertisement = std::move(advertisement);
      wire->link_local = attachment.link_local;
      wires[index] = std::move(wire);
    } catch (const Error& failure) {
      trouble = failure.what();
    }
  }
  wires_ = std::move(wires);
  if (!unheard.empty()) {
    trouble =
        "subnet " + to_string(unheard.begin()->first) +
        " gets no router advertisements, as no served interface has a "
        "link-local address and one on its link; behind a relay they are the router's to send";
  }
  if (trouble.empty()) {
    warnings_.clear("advertising");
  } else {
    warnings_.raise("advertising", trouble);
  }
}

}  // namespace leasehold
