#include "control/api/handlers/hosts.h"

#include <nlohmann/json.hpp>

#include "control/api/entity_tags.h"
#include "control/api/parameters.h"
#include "control/api/routes.h"
#include "control/server/versions/host_json.h"

namespace leasehold::api {
namespace {

// Whatever is set must match.
struct HostFilter {
  explicit HostFilter(const HttpRequest& request)
      : labels(selector_in(request)),
        mac(mac_in(request)),
        address(parsed<Address>(request, "address", "one address")),
        subnet(subnet_in(request)),
        boot(profile_id(request.parameter("boot").value_or(""))),
        source(request.parameter("source")) {
    if (source && source != "file" && source != "api" && source != "dnsmasq")
      throw invalid("source", *source, "file, api or dnsmasq");
  }

  bool passes(const Host& host) const {
    const auto is_in_subnet = [&](Address each) { return subnet->range().contains(each); };
    return (!labels || labels->selects(host)) &&
           (!mac || std::ranges::count(host.macs, mac) != 0) &&
           (!address || std::ranges::count(host.addresses, *address) != 0) &&
           (!subnet || std::ranges::any_of(host.addresses, is_in_subnet)) &&
           (boot == 0 || host.boot == boot) && (!source || server::host_source(host) == *source);
  }

  std::optional<config::LabelSelector> labels;
  Mac mac;
  std::optional<Address> address;
  std::optional<Prefix> subnet;
  ProfileId boot;
  std::optional<std::string_view> source;
};

// In the order of their names.
Json page_json(const Snapshot& snapshot, const Store& store, const HttpRequest& request) {
  const std::string_view after = request.parameter("after").value_or("");
  const size_t limit = request.number("limit", 1, 100'000).value_or(1000);
  const HostFilter filter(request);
  if (filter.boot != 0 && snapshot.topology->profile(filter.boot) == nullptr)
    throw invalid("boot", request.query.at("boot"), "the name of a boot profile, or disk");
  std::vector<const Host*> hosts;
  snapshot.hosts->for_each([&](const Host& host) {
    if (host.name > after && filter.passes(host)) hosts.push_back(&host);
  });
  const std::span page(hosts.data(), std::min(limit, hosts.size()));
  std::ranges::partial_sort(hosts, hosts.begin() + std::ssize(page), {}, &Host::name);
  Json list = Json::array();
  for (const Host* host : page) list.push_back(server::host_json(*host, *snapshot.topology, store));
  return {{"hosts", std::move(list)},
          {"next", hosts.size() > limit ? Json(page.back()->name) : Json()}};
}

}  // namespace

const Host& named_host(const HostIndex& index, const HttpRequest& request) {
  const std::string_view name = request.parameter("name").value();
  const Host* host = index.by_name(name);
  if (host == nullptr)
    throw HttpError(404, "there is no host \"" + to_printable(bytes_of(name)) +
                             "\"; `leasectl hosts` lists them");
  return *host;
}

std::optional<config::LabelSelector> selector_in(const HttpRequest& request) {
  return parsed<config::LabelSelector>(request, "label", "conditions such as rack=r7,role!=bmc");
}

HttpResponse get_hosts(const ServerView& server, const HttpRequest& request) {
  const auto published = published_by(server);
  return with_tag(json_response(page_json(published->snapshot, server.store(), request)),
                  version_tag(published->snapshot.version));
}

HttpResponse get_host(const ServerView& server, const HttpRequest& request) {
  const auto published = published_by(server);
  const Snapshot& snapshot = published->snapshot;
  const Json host =
      server::host_json(named_host(*snapshot.hosts, request), *snapshot.topology, server.store());
  return with_tag(json_response(host), content_tag(host));
}

}  // namespace leasehold::api
