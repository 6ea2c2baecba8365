#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "control/config/parse.h"
#include "control/config/size_limits.h"
#include "control/core/config_desk.h"
#include "control/core/refused.h"
#include "control/routes/change_json.h"
#include "control/routes/config_routes.h"

namespace leasehold {
namespace {

using api::HttpError;
using api::Json;
using api::Request;

constexpr size_t max_errors_shown = 100;
constexpr size_t max_errors_sought = 2000;

template <class T, class Format>
Json texts(const std::vector<T>& values, Format format) {
  Json list = Json::array();
  for (const T& value : values) list.push_back(format(value));
  return list;
}

Json host_json(const Host& host, const Topology& topology) {
  const BootProfile* profile = topology.profile(host.boot);
  return {
      {"name", host.name},
      {"macs", texts(host.macs, [](Mac mac) { return to_string(mac); })},
      {"client-ids", texts(host.client_ids, to_hex)},
      {"addresses", texts(host.addresses, [](Address address) { return to_string(address); })},
      {"prefixes", texts(host.prefixes, [](Prefix prefix) { return to_string(prefix); })},
      {"uuids", texts(host.uuids, to_hex)},
      {"switch-ports", texts(host.ports, [](const SwitchPort& port) { return to_string(port); })},
      {"relays", texts(host.relays, [](Address relay) { return to_string(relay); })},
      {"boot", profile != nullptr ? Json(profile->name) : Json()},
      {"ignore", host.ignored},
      {"source", host.listing ? "dnsmasq" : (host.line != 0 ? "file" : "api")}};
}

std::shared_ptr<const Edition> edition_of(const Core& core) {
  auto edition = core.publisher.current();
  if (!edition) throw HttpError(503, "the server is still starting; try again in a moment");
  return edition;
}

std::shared_ptr<const HostIndex> hosts_of(const Core& core) {
  return edition_of(core)->snapshot.hosts;
}

// In the order of their names.
Json page_json(const Snapshot& snapshot, const Request& request) {
  request.allow_only({"after", "limit"});
  const std::string_view after = request.parameter("after").value_or("");
  const size_t limit = request.number("limit", 1, 100'000).value_or(1000);
  std::vector<const Host*> hosts;
  snapshot.hosts->for_each([&](const Host& host) {
    if (host.name > after) hosts.push_back(&host);
  });
  const std::span page(hosts.data(), std::min(limit, hosts.size()));
  std::ranges::partial_sort(hosts, hosts.begin() + std::ssize(page), {}, &Host::name);
  Json list = Json::array();
  for (const Host* host : page) list.push_back(host_json(*host, *snapshot.topology));
  return {{"hosts", std::move(list)},
          {"next", hosts.size() > limit ? Json(page.back()->name) : Json()}};
}

const Host& named_host(const HostIndex& index, const Request& request) {
  const std::string_view name = request.parameter("name").value();
  const Host* host = index.by_name(name);
  if (host == nullptr)
    throw HttpError(404, "there is no host \"" + to_printable(bytes_of(name)) +
                             "\"; `leasectl hosts` lists them");
  return *host;
}

HostChange single_put(const Request& request) {
  request.allow_only({"name", "on-removal"});
  Json host = api::object_in(request);
  const std::string name(request.parameter("name").value());
  if (Json::parse(api::to_text(name)) != name)
    throw HttpError(400, "the host's name is not UTF-8; percent-encode its UTF-8 bytes");
  if (host.value("name", Json(name)) != name)
    throw HttpError(400, "the body names another host than the path; leave its name out");
  host["name"] = name;
  return {.put = {api::to_text(host)}, .removal = removal_of(request)};
}

// The planner keeps every address and every error, and a few bytes can stand for many of either.
void check_expansion(const std::vector<std::string>& hosts) {
  size_t addresses = 0;
  std::vector<std::string> errors;
  for (size_t i = 0; i < hosts.size(); ++i) {
    const ParsedHost parsed = parse_host_json(hosts[i]);
    if ((addresses += parsed.host.addresses.size()) > limits::reserved_addresses) {
      throw HttpError(
          413, fmt::format("the hosts reserve more than {} addresses; give them longer prefixes",
                           limits::reserved_addresses));
    }
    for (const std::string& error : parsed.errors)
      errors.push_back(fmt::format("host {} of the request: {}", i + 1, error));
    if (errors.size() > max_errors_sought) {
      errors.resize(max_errors_shown);
      errors.push_back(fmt::format("and over {} more", max_errors_sought - max_errors_shown));
      throw Refused(std::move(errors));
    }
  }
}

HostChange bulk_change(const Request& request) {
  request.allow_only({"on-removal"});
  HostChange change{.removal = removal_of(request)};
  const Json body = api::object_in(request);
  for (const auto& [key, list] : body.items()) {
    if (list.size() > max_hosts)
      throw HttpError(
          413, "a request may add or remove at most " + std::to_string(max_hosts) + " hosts");
    const bool is_names = list.is_array() && std::ranges::all_of(list, &Json::is_string);
    if (key == "add" && list.is_array()) {
      for (const Json& host : list) change.put.push_back(api::to_text(host));
    } else if (key == "remove" && is_names) {
      change.remove = list;
    } else {
      throw HttpError(400,
                      R"(the body is not of the form {"add": [HOST, ...], "remove": [NAME, ...]})");
    }
  }
  check_expansion(change.put);
  return change;
}

std::optional<std::string> profile_in(const Request& request) {
  request.allow_only({"name"});
  const Json body = api::object_in(request);
  const Json profile = body.value("profile", Json(false));
  if (body.size() != 1 || !(profile.is_null() || profile.is_string())) {
    throw HttpError(
        400, R"(the body is not of the form {"profile": NAME}; null gives the host its own again)");
  }
  return profile.is_null() ? std::nullopt : std::optional(profile.get<std::string>());
}

// A script that syncs an inventory mostly has nothing to send, which must not make a version.
Applied unchanged(const Core& core, const HostChange& change) {
  return {.version = edition_of(core)->snapshot.version,
          .removal = change.removal.value_or(core.configurator.config()->server.on_removal)};
}

}  // namespace

void add_host_routes(api::Router& router, Core& core, ConfigDesk& desk) {
  const auto enact = [&](const HostChange& change) {
    const bool is_empty = change.put.empty() && change.remove.empty();
    return to_json(is_empty ? unchanged(core, change) : desk.change_hosts(change), core.clock);
  };
  router.add("GET", "/v1/hosts", [&](const Request& request) {
    return api::json_response(page_json(edition_of(core)->snapshot, request));
  });
  router.add("POST", "/v1/hosts",
             refusable([=](const Request& request) { return enact(bulk_change(request)); }));
  router.add("GET", "/v1/hosts/{name}", [&](const Request& request) {
    const auto edition = edition_of(core);
    return api::json_response(
        host_json(named_host(*edition->snapshot.hosts, request), *edition->snapshot.topology));
  });
  router.add("PUT", "/v1/hosts/{name}",
             refusable([=](const Request& request) { return enact(single_put(request)); }));
  router.add("PUT", "/v1/hosts/{name}/boot", refusable([&](const Request& request) {
               const std::string name = named_host(*hosts_of(core), request).name;
               return to_json(core.configurator.switch_boot(name, profile_in(request)), core.clock);
             }));
  router.add("DELETE", "/v1/hosts/{name}", refusable([=, &core](const Request& request) {
               request.allow_only({"name", "on-removal"});
               return enact({.remove = {named_host(*hosts_of(core), request).name},
                             .removal = removal_of(request)});
             }));
}

}  // namespace leasehold
