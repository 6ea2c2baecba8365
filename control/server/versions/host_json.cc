#include "control/server/versions/host_json.h"

#include <nlohmann/json.hpp>

#include "control/config/schema.h"
#include "control/server/versions/config_store.h"

namespace leasehold::server {
namespace {

template <class T, class Format>
Json json_list(const std::vector<T>& values, Format format) {
  Json list = Json::array();
  for (const T& value : values) list.push_back(format(value));
  return list;
}

template <class T>
Json json_list(const std::vector<T>& values) {
  return json_list(values, [](const T& value) { return to_string(value); });
}

Json text_or_hex_json(Bytes bytes) {
  if (bytes.empty()) return {};
  const std::string text = to_printable(bytes);
  return text == text_of(bytes) ? Json(text) : Json{{"hex", to_hex(bytes)}};
}

Json circuit_ids_json(const Host& host) {
  Json list = Json::array();
  for (const SwitchPort& port : host.ports) {
    if (!port.circuit_id.empty()) list.push_back(text_or_hex_json(port.circuit_id));
  }
  return list;
}

Json encoded_options_json(const Host& host) {
  Json json = Json::object();
  for (const Family family : {Family::v4, Family::v6}) {
    const OptionSet& options = host.options(family);
    for (const OptionSet::Entry& entry : options.entries()) {
      if (entry.withheld) {
        json["host-name"] = false;
        continue;
      }
      const Bytes value = options.value(entry);
      json[family == Family::v4 ? "v4" : "v6"][std::to_string(entry.code)] = {
          {"type", entry.has_placeholders ? "text" : "hex"},
          {"value", entry.has_placeholders ? std::string(text_of(value)) : to_hex(value)},
          {"always", entry.always}};
    }
  }
  return json;
}

// As they were sent, if they came through the API. Of the others, only the bytes are at hand.
Json options_json(const Host& host, const Store& store) {
  if (host.options4.entries().empty() && host.options6.entries().empty()) return Json::object();
  const std::optional<std::string> stored = config_store::host(store, host.name);
  return stored ? Json::parse(*stored).value("options", Json::object())
                : encoded_options_json(host);
}

Json lease_time_of(const Host& host) {
  if (host.lease_time == 0) return {};
  return host.lease_time == infinite ? Json("infinite") : Json(host.lease_time);
}

}  // namespace

std::string_view host_source(const Host& host) {
  if (host.listing) return "dnsmasq";
  return host.line != 0 ? "file" : "api";
}

Json switch_ports_json(const Host& host) { return json_list(host.ports); }

// `boot` never tells of a single boot: sent back after its end, it would make that a lasting one.
Json host_json(const Host& host, const Topology& topology, const Store& store) {
  const auto name_of = [&](ProfileId id) {
    const BootProfile* profile = id != 0 ? topology.profile(id) : nullptr;
    return profile != nullptr ? Json(profile->name) : Json();
  };
  Json labels = Json::object();
  for (const auto& [key, value] : host.labels) labels[key] = value;
  return {{"name", host.name},
          {"macs", json_list(host.macs)},
          {"client-ids", json_list(host.client_ids, to_hex)},
          {"addresses", json_list(host.addresses)},
          {"prefixes", json_list(host.prefixes)},
          {"uuids", json_list(host.uuids, to_hex)},
          {"circuit-ids", circuit_ids_json(host)},
          {"remote-id", host.ports.empty() ? Json() : text_or_hex_json(host.ports[0].remote_id)},
          {"switch-ports", switch_ports_json(host)},
          {"relays", json_list(host.relays)},
          {"boot", name_of(host.lasting_boot())},
          {"boot-switch", name_of(host.switched.lasting)},
          {"boot-once", name_of(host.switched.once)},
          {"ignore", host.ignored},
          {"lease-time", lease_time_of(host)},
          {"options", options_json(host, store)},
          {"labels", std::move(labels)},
          {"source", host_source(host)}};
}

Json settings_in(Json host) {
  if (!host.is_object()) return host;
  for (const char* key : {"switch-ports", "boot-switch", "boot-once", "source"}) host.erase(key);
  for (const config::ConfigKey<Host>& key : config::host_keys) {
    for (const std::string_view name : key.names) {
      const auto member = host.find(name);
      if (member != host.end() && member->empty()) host.erase(member);
    }
  }
  return host;
}

Json patched_host(Json host, const Json& patch) {
  for (const config::ConfigKey<Host>& key : config::host_keys) {
    const auto is_patched = [&](std::string_view name) { return patch.contains(name); };
    if (std::ranges::none_of(key.names, is_patched)) continue;
    for (const std::string_view name : key.names) {
      if (!is_patched(name)) host.erase(std::string(name));
    }
  }
  host.merge_patch(patch);
  return host;
}

std::vector<std::string_view> differing_keys(const Host& a, const Host& b) {
  const auto is_same_set = [&](auto member) {
    return std::ranges::is_permutation(a.*member, b.*member);
  };
  const std::pair<std::string_view, bool> is_same[] = {
      {"macs", is_same_set(&Host::macs)},
      {"client-ids", is_same_set(&Host::client_ids)},
      {"addresses", a.addresses == b.addresses},
      {"prefixes", a.prefixes == b.prefixes},
      {"uuids", is_same_set(&Host::uuids)},
      {"switch-ports", is_same_set(&Host::ports)},
      {"relays", is_same_set(&Host::relays)},
      {"boot", a.boot_name == b.boot_name && a.switched == b.switched},
      {"ignore", a.ignored == b.ignored},
      {"lease-time", a.lease_time == b.lease_time},
      {"options", a.options4 == b.options4 && a.options6 == b.options6},
      {"labels", a.labels == b.labels}};
  std::vector<std::string_view> keys;
  for (const auto& [key, same] : is_same) {
    if (!same) keys.push_back(key);
  }
  return keys;
}

}  // namespace leasehold::server
