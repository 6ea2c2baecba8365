#include <fmt/core.h>

#include <mutex>
#include <nlohmann/json.hpp>

#include "control/api/entity_tags.h"
#include "control/api/json/change.h"
#include "control/api/parameters.h"
#include "control/api/routes.h"
#include "control/config/named_tables.h"
#include "control/config/table_json.h"
#include "control/server/versions/config_store.h"
#include "control/server/versions/own_file.h"

// Each subnet is a [[subnet]] table of the configuration's text, so an edit makes a new version.

namespace leasehold::api {
namespace {

constexpr std::string_view edited_file = "the configuration";

struct SubnetTables {
  explicit SubnetTables(const ServerView& server)
      : version(server.file_version()),
        text(server::config_store::text(server.store(), version).value_or("")),
        tables(config::tables_under(text, "subnet")) {
    if (config::tables_under(text, "").front().value.find("subnet") == nullptr) return;
    throw HttpError(409, "the configuration has its subnets in a list; write them as [[subnet]]");
  }

  std::optional<config::NamedTable> find(const std::string& name) const {
    const auto found = std::ranges::find(tables, name, &config::NamedTable::name);
    return found != tables.end() ? std::optional(*found) : std::nullopt;
  }

  uint32_t version;
  std::string text;
  std::vector<config::NamedTable> tables;
};

Prefix cidr_in(const HttpRequest& request) {
  const std::string text = request.query.at("address") + "/" + request.query.at("length");
  const std::optional<Prefix> cidr = Prefix::parse(text);
  if (!cidr) throw invalid("subnet", text, "a prefix such as 10.0.0.0/24");
  return *cidr;
}

std::string table_name_in(const HttpRequest& request) {
  return "subnet " + to_string(cidr_in(request));
}

Json existing_subnet(const std::optional<config::NamedTable>& table, const HttpRequest& request) {
  if (table) return config::json_of(table->value);
  throw HttpError(
      404, fmt::format("there is no {}; `leasectl subnets` lists them", table_name_in(request)));
}

config::NamedTable subnet_table(const Json& settings, const HttpRequest& request) {
  Json subnet{{"cidr", to_string(cidr_in(request))}};
  subnet.update(settings);
  const Json& cidr = subnet["cidr"];
  if (!cidr.is_string() || Prefix::parse(cidr.get<std::string>()) != cidr_in(request))
    throw HttpError(400, "the body names another subnet than the path; leave its cidr out");
  config::NamedTable table =
      config::tables_under(config::toml_of("subnet", subnet), "subnet").front();
  table.name = table_name_in(request);
  return table;
}

// Gives the subnet's new settings, or none to remove it.
using SubnetEdit = std::function<std::optional<Json>(const std::optional<config::NamedTable>&)>;

std::string edited_text(const SubnetTables& now, const HttpRequest& request,
                        const SubnetEdit& edit) {
  config::TableChange change{table_name_in(request)};
  change.before = now.find(change.name);
  check_conditions(request, change.before
                                ? std::optional(content_tag(config::json_of(change.before->value)))
                                : std::nullopt);
  if (const std::optional<Json> settings = edit(change.before))
    change.after = subnet_table(*settings, request);
  if (change.before && change.after && has_same_value(change.before->value, change.after->value))
    return now.text;
  return config::with_changes(now.text, {&change, 1});
}

// The client has never seen the text, so a line of it says nothing.
server::ChangeRejected about_subnet(const server::ChangeRejected& refusal,
                                    const HttpRequest& request) {
  std::vector<std::string> reasons = refusal.reasons();
  for (std::string& reason : reasons) {
    if (reason.starts_with(edited_file))
      reason.replace(0, reason.find(": "), table_name_in(request));
  }
  return server::ChangeRejected(std::move(reasons));
}

// Edits take turns, so that only a whole new file makes one start again.
HttpResponse edit_subnet(ServerControl& server, const HttpRequest& request,
                         const SubnetEdit& edit) {
  static std::mutex turn;
  const std::scoped_lock lock(turn);
  while (true) {
    const SubnetTables now(server);
    server::CandidateConfig candidate{.text = edited_text(now, request, edit),
                                      .file_name = std::string(edited_file),
                                      .cause = "edit",
                                      .removal = removal_of(request),
                                      .terms = terms_of(request)};
    try {
      if (const auto result = server::apply_over(now.version, std::move(candidate), server))
        return json_response(outcome_json(*result, server.clock(), request));
    } catch (const server::ChangeRejected& refusal) {
      throw about_subnet(refusal, request);
    }
  }
}

}  // namespace

HttpResponse get_subnets(const ServerView& server, const HttpRequest& /*request*/) {
  const SubnetTables now(server);
  Json list = Json::array();
  for (const config::NamedTable& table : now.tables) list.push_back(config::json_of(table.value));
  return json_response({{"subnets", std::move(list)}});
}

HttpResponse get_subnet(const ServerView& server, const HttpRequest& request) {
  const Json subnet = existing_subnet(SubnetTables(server).find(table_name_in(request)), request);
  return with_tag(json_response(subnet), content_tag(subnet));
}

HttpResponse put_subnet(ServerControl& server, const HttpRequest& request) {
  return edit_subnet(server, request, [&](const auto&) { return http::object_in(request); });
}

HttpResponse patch_subnet(ServerControl& server, const HttpRequest& request) {
  return edit_subnet(server, request, [&](const auto& table) {
    Json subnet = existing_subnet(table, request);
    subnet.merge_patch(http::object_in(request));
    return subnet;
  });
}

HttpResponse delete_subnet(ServerControl& server, const HttpRequest& request) {
  return edit_subnet(server, request, [&](const auto& table) {
    existing_subnet(table, request);
    return std::nullopt;
  });
}

}  // namespace leasehold::api
