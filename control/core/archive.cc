#include "control/core/archive.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "control/config/parse.h"

namespace leasehold::archive {
namespace {

using Json = nlohmann::json;

constexpr std::string_view standing_key = "config/standing";
constexpr std::string_view host_prefix = "host/";
constexpr std::string_view version_prefix = "config/version/";

std::string version_key(uint32_t version) {
  return fmt::format("{}{:010}", version_prefix, version);
}
std::string text_key(uint32_t version) { return fmt::format("config/text/{:010}", version); }

std::string dump(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

template <class T>
T parsed(const Json& text) {
  return T::parse(text.get<std::string>()).value();
}

Json to_json(const RetiredSubnet& subnet) {
  Json options = Json::array();
  for (const Option& option : subnet.options) {
    options.push_back({{"code", option.code},
                       {"value", to_hex(option.value)},
                       {"always", option.always},
                       {"withheld", option.withheld},
                       {"has-placeholders", option.has_placeholders}});
  }
  Json interface_ids = Json::array();
  for (const Buffer& id : subnet.interface_ids) interface_ids.push_back(to_hex(id));
  return {{"cidr", to_string(subnet.cidr)},
          {"anchor", to_string(subnet.anchor)},
          {"link", subnet.link},
          {"identify-by-id", subnet.identify_by_id},
          {"server-id", to_string(subnet.server_id)},
          {"options", std::move(options)},
          {"interface-ids", std::move(interface_ids)}};
}

RetiredSubnet retired_from(const Json& json) {
  RetiredSubnet subnet{parsed<Prefix>(json.at("cidr")), parsed<Address>(json.at("anchor")),
                       json.at("link"), json.at("identify-by-id"),
                       parsed<Address>(json.at("server-id"))};
  for (const Json& option : json.at("options")) {
    const Buffer value = parse_hex(option.at("value").get<std::string>()).value_or(Buffer());
    subnet.options.push_back({option.at("code"), value, option.at("always"),
                              option.value("withheld", false),
                              option.value("has-placeholders", false)});
  }
  for (const Json& id : json.value("interface-ids", Json::array()))
    subnet.interface_ids.push_back(parse_hex(id.get<std::string>()).value());
  return subnet;
}

}  // namespace

Standing standing(const Store& store) {
  const std::optional<std::string> document = store.document(standing_key);
  if (!document) return {};
  const Json json = Json::parse(*document);
  Standing standing{json.at("version"), json.at("file-version"), {}, json.at("eviction")};
  for (const Json& subnet : json.at("retired"))
    standing.leftovers.retired.push_back(retired_from(subnet));
  for (const Json& range : json.at("blocked"))
    standing.leftovers.blocked.push_back(parsed<Range>(range));
  for (const Json& range : json.value("stranded", Json::array()))
    standing.leftovers.stranded.push_back(parsed<Range>(range));
  return standing;
}

void put_standing(Submission& submission, const Standing& standing) {
  Json json{{"version", standing.version},
            {"file-version", standing.file_version},
            {"eviction", standing.eviction},
            {"retired", Json::array()},
            {"blocked", Json::array()}};
  for (const Range range : standing.leftovers.stranded)
    json["stranded"].push_back(to_string(range));
  for (const RetiredSubnet& subnet : standing.leftovers.retired)
    json["retired"].push_back(to_json(subnet));
  for (const Range range : standing.leftovers.blocked) json["blocked"].push_back(to_string(range));
  submission.put(std::string(standing_key), dump(json));
}

std::vector<FileVersion> versions(const Store& store) {
  std::vector<FileVersion> found;
  store.scan_documents(version_prefix, [&](std::string_view, std::string_view value) {
    const Json json = Json::parse(value);
    found.push_back({json.at("version"), json.at("time"), json.at("file"), json.at("cause")});
  });
  return found;
}

std::optional<std::string> text(const Store& store, uint32_t version) {
  return store.document(text_key(version));
}

void put_version(Submission& submission, const Store& store, const FileVersion& version,
                 std::string text) {
  const std::vector<FileVersion> stored = versions(store);
  for (size_t i = 0; i + versions_kept <= stored.size(); ++i) {
    submission.erase(version_key(stored[i].version));
    submission.erase(text_key(stored[i].version));
  }
  submission.put(version_key(version.version), dump({{"version", version.version},
                                                     {"time", version.unix_time_s},
                                                     {"file", version.file_name},
                                                     {"cause", version.cause}}));
  submission.put(text_key(version.version), std::move(text));
}

void append_hosts(const Store& store, std::vector<Host>& hosts) {
  store.scan_documents(host_prefix, [&](std::string_view key, std::string_view json) {
    ParsedHost parsed = parse_host_json(json);
    if (!parsed.ok())
      throw Error(fmt::format("the stored {} cannot be read: {}", key, parsed.errors.front()));
    hosts.push_back(std::move(parsed.host));
  });
}

void put_host(Submission& submission, std::string_view name, std::string json) {
  submission.put(fmt::format("{}{}", host_prefix, name), std::move(json));
}

void erase_host(Submission& submission, std::string_view name) {
  submission.erase(fmt::format("{}{}", host_prefix, name));
}

}  // namespace leasehold::archive
