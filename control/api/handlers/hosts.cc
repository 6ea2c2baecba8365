#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "control/api/json/change.h"
#include "control/api/parameters.h"
#include "control/api/routes.h"
#include "control/config/parse.h"
#include "control/config/size_limits.h"
#include "control/server/change_rejected.h"

namespace leasehold::api {
namespace {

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

// In the order of their names.
Json page_json(const Snapshot& snapshot, const HttpRequest& request) {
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

const Host& named_host(const HostIndex& index, const HttpRequest& request) {
  const std::string_view name = request.parameter("name").value();
  const Host* host = index.by_name(name);
  if (host == nullptr)
    throw HttpError(404, "there is no host \"" + to_printable(bytes_of(name)) +
                             "\"; `leasectl hosts` lists them");
  return *host;
}

server::HostChange single_put(const HttpRequest& request) {
  Json host = http::object_in(request);
  const std::string name(request.parameter("name").value());
  if (Json::parse(to_text(name)) != name)
    throw HttpError(400, "the host's name is not UTF-8; percent-encode its UTF-8 bytes");
  if (host.value("name", Json(name)) != name)
    throw HttpError(400, "the body names another host than the path; leave its name out");
  host["name"] = name;
  return {.put = {to_text(host)}, .removal = removal_of(request)};
}

// The planner keeps every address and every error, and a few bytes can stand for many of either.
void check_expansion(const std::vector<std::string>& hosts) {
  size_t addresses = 0;
  std::vector<std::string> errors;
  for (size_t i = 0; i < hosts.size(); ++i) {
    const config::ParsedHost parsed = config::parse_host_json(hosts[i]);
    if ((addresses += parsed.host.addresses.size()) > config::limits::reserved_addresses) {
      throw HttpError(
          413, fmt::format("the hosts reserve more than {} addresses; give them longer prefixes",
                           config::limits::reserved_addresses));
    }
    for (const std::string& error : parsed.errors)
      errors.push_back(fmt::format("host {} of the request: {}", i + 1, error));
    if (errors.size() > max_errors_sought) {
      errors.resize(max_errors_shown);
      errors.push_back(fmt::format("and over {} more", max_errors_sought - max_errors_shown));
      throw server::ChangeRejected(std::move(errors));
    }
  }
}

server::HostChange bulk_change(const HttpRequest& request) {
  server::HostChange change{.removal = removal_of(request)};
  const Json body = http::object_in(request);
  for (const auto& [key, list] : body.items()) {
    if (list.size() > server::max_hosts)
      throw HttpError(413, "a request may add or remove at most " +
                               std::to_string(server::max_hosts) + " hosts");
    const bool is_names = list.is_array() && std::ranges::all_of(list, &Json::is_string);
    if (key == "add" && list.is_array()) {
      for (const Json& host : list) change.put.push_back(to_text(host));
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

std::optional<std::string> profile_in(const HttpRequest& request) {
  const Json body = http::object_in(request);
  const Json profile = body.value("profile", Json(false));
  if (body.size() != 1 || !(profile.is_null() || profile.is_string())) {
    throw HttpError(
        400, R"(the body is not of the form {"profile": NAME}; null gives the host its own again)");
  }
  return profile.is_null() ? std::nullopt : std::optional(profile.get<std::string>());
}

// A script that syncs an inventory mostly has nothing to send, which must not make a version.
server::ApplyResult unchanged(const ServerView& server, const server::HostChange& change) {
  return {.version = published_by(server)->snapshot.version,
          .removal = change.removal.value_or(server.config()->server.on_removal)};
}

HttpResponse change_hosts(ServerControl& server, const server::HostChange& change) {
  const bool is_empty = change.put.empty() && change.remove.empty();
  return json_response(
      to_json(is_empty ? unchanged(server, change) : server.change_hosts(change), server.clock()));
}

std::string existing_name(const ServerView& server, const HttpRequest& request) {
  return named_host(*published_by(server)->snapshot.hosts, request).name;
}

}  // namespace

HttpResponse get_hosts(const ServerView& server, const HttpRequest& request) {
  return json_response(page_json(published_by(server)->snapshot, request));
}

HttpResponse get_host(const ServerView& server, const HttpRequest& request) {
  const auto published = published_by(server);
  const Snapshot& snapshot = published->snapshot;
  return json_response(host_json(named_host(*snapshot.hosts, request), *snapshot.topology));
}

HttpResponse post_hosts(ServerControl& server, const HttpRequest& request) {
  return change_hosts(server, bulk_change(request));
}

HttpResponse put_host(ServerControl& server, const HttpRequest& request) {
  return change_hosts(server, single_put(request));
}

HttpResponse put_host_boot(ServerControl& server, const HttpRequest& request) {
  const std::string name = existing_name(server, request);
  return json_response(to_json(server.switch_boot(name, profile_in(request)), server.clock()));
}

HttpResponse delete_host(ServerControl& server, const HttpRequest& request) {
  return change_hosts(server,
                      {.remove = {existing_name(server, request)}, .removal = removal_of(request)});
}

}  // namespace leasehold::api
