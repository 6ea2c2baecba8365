#include <fmt/core.h>

#include <unordered_map>

#include "base/error.h"
#include "base/text.h"
#include "control/formats/inventory/inventory.h"
#include "tools/leasectl/commands.h"
#include "tools/leasectl/outcome.h"
#include "tools/leasectl/output.h"

namespace leasehold::leasectl {
namespace {

using formats::inventory::Inventory;
using formats::inventory::InventoryHost;
using ReservedAddresses = std::unordered_map<std::string, std::vector<Address>>;  // by host

bool is_label(std::string_view text) {
  const size_t equals = text.find('=');
  return equals != std::string_view::npos && equals != 0 && equals + 1 != text.size();
}

void add_labels(Inventory& inventory, const std::vector<std::string>& labels) {
  for (const std::string& label : labels) {
    const size_t equals = label.find('=');
    for (InventoryHost& host : inventory.hosts)
      host.settings["labels"][label.substr(0, equals)] = label.substr(equals + 1);
  }
}

// A merge patch replaces a whole list, so the family that the file has no column for is sent too.
ReservedAddresses reserved_addresses(const Invocation& invocation) {
  ReservedAddresses reserved;
  for (http::Fields query{{"limit", "20000"}};;) {
    const Json page = invocation.get("/v1/hosts", query);
    for (const Json& host : page.at("hosts")) {
      std::vector<Address>& addresses = reserved[host.at("name")];
      for (const Json& address : host.at("addresses"))
        addresses.push_back(Address::parse(address.get<std::string>()).value());
    }
    if (page.at("next").is_null()) return reserved;
    query["after"] = page.at("next");
  }
}

// An export of devices has patch panels too, and servers whose MACs nobody has entered yet.
Json updates_for(const Inventory& inventory, const Invocation& invocation) {
  const bool needs_stored = std::ranges::any_of(inventory.hosts, [](const InventoryHost& host) {
    return !host.is_identified() || host.tells_v4 != host.tells_v6;
  });
  ReservedAddresses stored = needs_stored ? reserved_addresses(invocation) : ReservedAddresses();
  Json updates = Json::array();
  std::vector<const InventoryHost*> unknown;
  for (const InventoryHost& host : inventory.hosts) {
    if (host.is_identified() || stored.contains(host.name)) {
      updates.push_back(host.update(stored[host.name]));
    } else {
      unknown.push_back(&host);
    }
  }
  if (unknown.empty()) return updates;
  const std::string note =
      fmt::format("{}: host {}: it is new and has no MAC, so it is left out{}",
                  unknown.front()->place, in_quotes(unknown.front()->name),
                  unknown.size() > 1 ? fmt::format(" ({} in all)", unknown.size()) : "");
  if (updates.empty()) throw Error(note + "; import a file with the MACs first");
  complain("warning: " + note);
  return updates;
}

// The first host that an error of the server names is the one that it is about.
std::string with_places(std::string_view errors, const Inventory& inventory) {
  constexpr std::string_view start = "host \"";
  std::unordered_map<std::string, std::string_view> places;
  for (const InventoryHost& host : inventory.hosts)
    places.emplace(to_printable(bytes_of(host.name)), host.place);
  std::string placed;
  for (const std::string_view error : split(errors, "\n")) {
    if (const size_t at = error.find(start); at != std::string_view::npos) {
      const std::string_view rest = error.substr(at + start.size());
      const auto place = places.find(std::string(rest.substr(0, rest.find('"'))));
      if (place != places.end()) placed += fmt::format("{}: ", place->second);
    }
    placed += fmt::format("{}\n", error);
  }
  return placed;
}

Json send_hosts(const Invocation& invocation, const http::HttpRequest& request,
                const Inventory& inventory) {
  try {
    return invocation.send(request);
  } catch (const Error& error) {
    throw Error(with_places(error.what(), inventory));
  }
}

void refuse_any_removal(const Invocation& invocation, http::HttpRequest request,
                        const Inventory& inventory) {
  request.query["dry-run"] = request.query["confirm"] = "true";
  const size_t removed = send_hosts(invocation, request, inventory).at("removed");
  if (removed == 0) return;
  throw Error(fmt::format(
      "{}: the last line has no end, so the file may be cut short, and it would remove {}; if the "
      "file is whole, end that line",
      invocation.arguments.at("file"), counted(removed, "host")));
}

int import_hosts(const Invocation& invocation) {
  const bool is_exact = invocation.arguments.contains("exactly");
  http::HttpRequest request{
      .method = "POST", .path = "/v1/hosts", .query = change_query(invocation)};
  if (invocation.arguments.contains("selector")) {
    if (!is_exact) {
      complain("leasectl: --selector limits what --exactly removes; give both or neither");
      return exit_usage;
    }
    request.query["label"] = invocation.arguments.at("selector");
  }
  const std::string& path = invocation.arguments.at("file");
  Inventory inventory = formats::inventory::read_inventory(
      read_text_file(path, formats::inventory::inventory_file), path);
  for (const std::string& note : inventory.notes) complain("warning: " + note);
  if (invocation.lists.contains("label")) add_labels(inventory, invocation.lists.at("label"));

  Json body{{"update", updates_for(inventory, invocation)}};
  if (is_exact) body["exactly"] = true;
  request.body = to_text(body);
  if (is_exact && inventory.may_be_cut_short) refuse_any_removal(invocation, request, inventory);
  return report_change(invocation, send_hosts(invocation, request, inventory),
                       "Imported the hosts");
}

}  // namespace

Command import_hosts_command() {
  std::vector<Parameter> parameters{
      {"file", "FILE", "CSV or JSON, as NetBox or a spreadsheet exports it"},
      {"--label", "KEY=VALUE", "A label for each of the file's hosts", is_label,
       Parameter::Kind::repeated},
      {"--exactly", "", "Remove the stored hosts that the file does not list", nullptr,
       Parameter::Kind::flag},
      {"--selector", "SELECTOR", "With --exactly, remove only hosts with such labels: rack=r7",
       [](std::string_view selector) { return !trimmed(selector).empty(); }}};
  return {"host import", "Add and update hosts from an inventory",
          with_change_parameters(std::move(parameters)), import_hosts};
}

}  // namespace leasehold::leasectl
