#include "control/server/versions/config_store.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/json.h"
#include "control/config/hidden_urls.h"
#include "control/config/parse.h"
#include "control/config/schema.h"

namespace leasehold::server::config_store {
namespace {

constexpr std::string_view active_config_key = "config/standing";
constexpr std::string_view host_prefix = "host/";
constexpr std::string_view version_prefix = "config/version/";

std::string version_key(uint32_t version) {
  return fmt::format("{}{:010}", version_prefix, version);
}
std::string text_key(uint32_t version) { return fmt::format("config/text/{:010}", version); }

template <class T>
T parsed(const Json& text) {
  return T::parse(text.get<std::string>()).value();
}

Json stored_form(Address value) { return to_string(value); }
Json stored_form(std::integral auto value) { return value; }
void read_stored(const Json& json, Address& value) { value = parsed<Address>(json); }
void read_stored(const Json& json, std::integral auto& value) { json.get_to(value); }

Json to_json(const config::RetiredSubnet& subnet) {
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
  Json json{{"cidr", to_string(subnet.cidr)},
            {"anchor", to_string(subnet.anchor)},
            {"link", subnet.link},

            {"options", std::move(options)},
            {"interface-ids", std::move(interface_ids)}};
  for (const auto& [name, member] : config::retained_settings)
    json[name] = std::visit([&](auto each) { return stored_form(subnet.policy.*each); }, member);
  return json;
}

config::RetiredSubnet retired_from(const Json& json) {
  config::RetiredSubnet subnet{parsed<Prefix>(json.at("cidr")), parsed<Address>(json.at("anchor")),
                               json.at("link")};
  for (const config::RetainedSetting& setting : config::retained_settings) {
    if (!json.contains(setting.stored_name)) continue;  // an earlier release lacked it
    std::visit([&](auto member) { read_stored(json[setting.stored_name], subnet.policy.*member); },
               setting.member);
  }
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

ActiveConfigRecord active_config(const Store& store) {
  const std::optional<std::string> document = store.document(active_config_key);
  if (!document) return {};
  const Json json = Json::parse(*document);
  ActiveConfigRecord active_config{
      json.at("version"), json.at("file-version"), {}, json.at("eviction")};
  for (const Json& subnet : json.at("retired"))
    active_config.retained.retired.push_back(retired_from(subnet));
  for (const Json& range : json.at("blocked"))
    active_config.retained.blocked.push_back(parsed<Range>(range));
  for (const Json& range : json.value("stranded", Json::array()))
    active_config.retained.stranded.push_back(parsed<Range>(range));
  return active_config;
}

void put_active_config(WriteBatch& batch, const ActiveConfigRecord& active_config) {
  Json json{{"version", active_config.version},
            {"file-version", active_config.file_version},
            {"eviction", active_config.eviction},
            {"retired", Json::array()},
            {"blocked", Json::array()}};
  for (const Range range : active_config.retained.stranded)
    json["stranded"].push_back(to_string(range));
  for (const config::RetiredSubnet& subnet : active_config.retained.retired)
    json["retired"].push_back(to_json(subnet));
  for (const Range range : active_config.retained.blocked)
    json["blocked"].push_back(to_string(range));
  batch.put(std::string(active_config_key), to_text(json));
}

std::vector<FileVersion> versions(const Store& store) {
  std::vector<FileVersion> found;
  store.scan_documents(version_prefix, [&](std::string_view, std::string_view value) {
    const Json json = Json::parse(value);
    found.push_back({json.at("version"), json.at("time"), json.at("file"), json.at("cause"),
                     json.value("author", "")});
  });
  return found;
}

std::optional<std::string> text(const Store& store, uint32_t version) {
  std::optional<std::string> stored = text_as_stored(store, version);
  if (!stored) return std::nullopt;
  return config::with_urls_hidden(std::move(*stored));
}

std::optional<std::string> text_as_stored(const Store& store, uint32_t version) {
  return store.document(text_key(version));
}

void put_text(WriteBatch& batch, uint32_t version, std::string text) {
  batch.put(text_key(version), std::move(text));
}

std::string file_name(const Store& store, uint32_t version) {
  const std::optional<std::string> document = store.document(version_key(version));
  return document ? Json::parse(*document).value("file", "") : "";
}

void put_version(WriteBatch& batch, const Store& store, const FileVersion& version,
                 std::string text) {
  const std::vector<FileVersion> stored = versions(store);
  for (size_t i = 0; i + versions_kept <= stored.size(); ++i) {
    batch.erase(version_key(stored[i].version));
    batch.erase(text_key(stored[i].version));
  }
  batch.put(version_key(version.version), to_text({{"version", version.version},
                                                   {"time", version.unix_time_s},
                                                   {"file", version.file_name},
                                                   {"cause", version.cause},
                                                   {"author", version.author}}));
  put_text(batch, version.version, std::move(text));
}

void append_hosts(const Store& store, std::vector<Host>& hosts) {
  store.scan_documents(host_prefix, [&](std::string_view key, std::string_view json) {
    config::ParsedHost parsed = config::parse_host_json(json);
    if (!parsed.ok())
      throw Error(fmt::format("the stored {} cannot be read: {}", key, parsed.errors.front()));
    hosts.push_back(std::move(parsed.host));
  });
}

std::optional<std::string> host(const Store& store, std::string_view name) {
  return store.document(fmt::format("{}{}", host_prefix, name));
}

void put_host(WriteBatch& batch, std::string_view name, std::string json) {
  batch.put(fmt::format("{}{}", host_prefix, name), std::move(json));
}

void erase_host(WriteBatch& batch, std::string_view name) {
  batch.erase(fmt::format("{}{}", host_prefix, name));
}

}  // namespace leasehold::server::config_store
