#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "control/api/entity_tags.h"
#include "control/api/handlers/hosts.h"
#include "control/api/json/change.h"
#include "control/api/parameters.h"
#include "control/api/routes.h"
#include "control/server/versions/host_json.h"

namespace leasehold::api {
namespace {

// That of the host in the path, or else of all hosts.
std::optional<std::string> tag_of_target(const ServerView& server, const HttpRequest& request) {
  const auto published = published_by(server);
  const Snapshot& snapshot = published->snapshot;
  const std::optional<std::string_view> name = request.parameter("name");
  if (!name) return version_tag(snapshot.version);
  const Host* host = snapshot.hosts->by_name(*name);
  if (host == nullptr) return std::nullopt;
  return content_tag(server::host_json(*host, *snapshot.topology, server.store()));
}

enum class Existence : uint8_t { optional, required };

server::ChangeTerms host_terms(const ServerView& server, const HttpRequest& request,
                               Existence existence) {
  server::ChangeTerms terms = terms_of(request);
  terms.precondition = [&server, &request, existence] {
    if (existence == Existence::required)
      named_host(*published_by(server)->snapshot.hosts, request);
    if (is_conditional(request)) check_conditions(request, tag_of_target(server, request));
  };
  return terms;
}

HttpResponse host_outcome(const server::ApplyResult& result, const ServerView& server,
                          const HttpRequest& request) {
  Json json = outcome_json(result, server.clock(), request);
  json.update({{"added", result.hosts.added},
               {"updated", result.hosts.updated},
               {"removed", result.hosts.removed},
               {"unchanged", result.hosts.unchanged}});
  return json_response(json);
}

HttpResponse change_hosts(ServerControl& server, const HttpRequest& request,
                          server::HostChange change, Existence existence = Existence::optional) {
  change.removal = removal_of(request);
  change.terms = host_terms(server, request, existence);
  return host_outcome(server.change_hosts(change), server, request);
}

// The body, with the name that the path gives.
std::string single_host_in(const HttpRequest& request) {
  Json host = http::object_in(request);
  const std::string name(request.parameter("name").value());
  if (Json::parse(to_text(name)) != name)
    throw HttpError(400, "the host's name is not UTF-8; percent-encode its UTF-8 bytes");
  if (host.value("name", Json(name)) != name)
    throw HttpError(400, "the body names another host than the path; leave its name out");
  host["name"] = name;
  return to_text(host);
}

std::vector<std::string> texts_of_hosts(const Json& list) {
  if (list.size() > server::max_hosts) {
    throw HttpError(413,
                    fmt::format("a request may add or remove at most {} hosts", server::max_hosts));
  }
  std::vector<std::string> texts;
  for (const Json& each : list)
    texts.push_back(each.is_string() ? each.get<std::string>() : to_text(each));
  return texts;
}

server::HostChange bulk_change(const HttpRequest& request) {
  server::HostChange change{.selector = selector_in(request)};
  const Json body = http::object_in(request);
  for (const auto& [key, value] : body.items()) {
    const bool is_hosts = value.is_array() && std::ranges::none_of(value, &Json::is_string);
    if (key == "add" && is_hosts) {
      change.put = texts_of_hosts(value);
    } else if (key == "update" && is_hosts) {
      change.update = texts_of_hosts(value);
    } else if (key == "remove" && value.is_array() &&
               std::ranges::all_of(value, &Json::is_string)) {
      change.remove = texts_of_hosts(value);
    } else if (key == "exactly" && value.is_boolean()) {
      change.removes_others = value;
    } else {
      throw HttpError(400, R"(the body is not of the form {"add": [HOST, ...], )"
                           R"("update": [HOST, ...], "remove": [NAME, ...], "exactly": false})");
    }
  }
  if (change.selector && !change.removes_others)
    throw HttpError(400, R"(label only limits "exactly", which the body lacks; leave it out)");
  return change;
}

config::LabelSelector required_selector(const HttpRequest& request) {
  std::optional<config::LabelSelector> selector = selector_in(request);
  if (!selector) throw HttpError(400, "label is missing; give conditions such as rack=r7");
  return std::move(*selector);
}

server::BootChange::Target boot_target_in(const HttpRequest& request) {
  const Json body = http::object_in(request);
  const Json profile = body.value("profile", Json(false));
  const Json once = body.value("once", Json(false));
  const Json then = body.value("then", Json());
  const auto is_name = [](const Json& value) { return value.is_string() && value != ""; };
  if (body.size() == 1 + body.count("once") + body.count("then")) {
    if (once == false && then.is_null() && profile.is_null()) return {.lasting = ""};
    if (once == false && then.is_null() && is_name(profile))
      return {.lasting = profile.get<std::string>()};
    if (once == true && is_name(profile) && then.is_null()) return {.once = profile};
    if (once == true && is_name(profile) && is_name(then))
      return {.lasting = then.get<std::string>(), .once = profile};
  }
  throw HttpError(400, R"(the body is not of the form {"profile": NAME} or {"profile": NAME, )"
                       R"("once": true, "then": NAME}; null gives a host its own profile again)");
}

}  // namespace

HttpResponse post_hosts(ServerControl& server, const HttpRequest& request) {
  return change_hosts(server, request, bulk_change(request));
}

// One page of a longer list would remove the hosts of the other pages.
HttpResponse put_hosts(ServerControl& server, const HttpRequest& request) {
  const Json body = http::object_in(request);
  const auto hosts = body.find("hosts");
  if (hosts == body.end() || !hosts->is_array() || std::ranges::any_of(*hosts, &Json::is_string) ||
      body.size() != 1 + body.count("next"))
    throw HttpError(400, R"(the body is not of the form {"hosts": [HOST, ...]})");
  if (!body.value("next", Json()).is_null())
    throw HttpError(400, "the body is one page of a longer list; send the hosts of all pages");
  return change_hosts(
      server, request,
      {.put = texts_of_hosts(*hosts), .selector = selector_in(request), .removes_others = true});
}

HttpResponse patch_hosts(ServerControl& server, const HttpRequest& request) {
  const Json patch = http::object_in(request);
  if (patch.contains("name")) throw HttpError(400, "the body has a name; leave it out");
  return change_hosts(server, request,
                      {.selector = required_selector(request),
                       .update_selected = to_text(patch),
                       .insists_on_boot = true});
}

HttpResponse delete_hosts(ServerControl& server, const HttpRequest& request) {
  return change_hosts(server, request,
                      {.selector = required_selector(request), .removes_others = true});
}

HttpResponse put_host(ServerControl& server, const HttpRequest& request) {
  return change_hosts(server, request, {.put = {single_host_in(request)}});
}

HttpResponse patch_host(ServerControl& server, const HttpRequest& request) {
  return change_hosts(server, request,
                      {.update = {single_host_in(request)}, .insists_on_boot = true},
                      Existence::required);
}

HttpResponse delete_host(ServerControl& server, const HttpRequest& request) {
  return change_hosts(server, request, {.remove = {request.query.at("name")}}, Existence::required);
}

HttpResponse put_host_boot(ServerControl& server, const HttpRequest& request) {
  server::BootChange change{.targets = {boot_target_in(request)},
                            .terms = host_terms(server, request, Existence::required)};
  change.targets.front().host = request.query.at("name");
  return host_outcome(server.switch_boot(change), server, request);
}

HttpResponse put_boot(ServerControl& server, const HttpRequest& request) {
  const server::BootChange change{.selector = required_selector(request),
                                  .selected = boot_target_in(request),
                                  .terms = host_terms(server, request, Existence::optional)};
  return host_outcome(server.switch_boot(change), server, request);
}

}  // namespace leasehold::api
