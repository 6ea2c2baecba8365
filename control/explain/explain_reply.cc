#include <fmt/core.h>

#include "base/text.h"
#include "control/config/checks.h"
#include "control/config/readers.h"
#include "control/explain/explanation.h"
#include "dataplane/protocol/boot.h"
#include "dataplane/protocol/exchange.h"

namespace leasehold::explain {
namespace {

struct Layer {
  const OptionSet* options;
  Setting setting;
  std::span<const unsigned> lines;  // of each entry, where they differ
  unsigned pool_line = 0;

  Setting setting_of(Family family, uint16_t code) const {
    if (lines.empty())
      return {setting.key, setting.line, setting.file, {{family, code, pool_line}}};
    return {setting.key, lines[options->find(code) - options->entries().data()], setting.file};
  }
};

// As OptionLayers has them, but for the place's.
std::vector<Layer> layers_above_place(const HostIndex& hosts, const Request& request,
                                      const Subnet& subnet) {
  const bool v4 = request.family() == Family::v4;
  std::vector<Layer> layers;
  if (const Host* host = request.client.host)
    layers.push_back({v4 ? &host->options4 : &host->options6, setting_of(hosts, *host, "options")});
  for (const ClientClass* each : *request.client.classes)
    layers.push_back({v4 ? &each->options4 : &each->options6, {"class.options", each->line}});
  if (request.tagged == nullptr) return layers;
  for (const RuleMatch& match : RuleMatches(request, subnet))
    layers.push_back(
        {&match.rule->options, {"dnsmasq", match.rule->line, match.rule->file}, match.rule->lines});
  return layers;
}

std::vector<Layer> layers_of(const HostIndex& hosts, const Request& request, const Place& place) {
  std::vector<Layer> layers = layers_above_place(hosts, request, *place.subnet);
  layers.push_back({.options = &place.options(),
                    .setting = {"subnet.options", place.subnet->line},
                    .pool_line = place.pool != nullptr ? place.pool->line : 0});
  return layers;
}

const Layer* source_of(uint16_t code, std::span<const Layer> layers) {
  const auto found = std::ranges::find_if(
      layers, [code](const Layer& layer) { return layer.options->find(code) != nullptr; });
  return found != layers.end() ? &*found : nullptr;
}

Setting lease_time_setting(const HostIndex& hosts, const Request& request, const Place& place,
                           const std::string_view granted) {
  const Client& client = request.client;
  const BootProfile* profile =
      client.boot.is_firmware() ? profile_for(request, *place.subnet) : nullptr;
  if (profile != nullptr && granted == std::to_string(profile->firmware_lease_time))
    return {"boot." + profile->name + ".firmware-lease-time", profile->line};
  if (client.host != nullptr && client.host->has_reservations() && place.pool != nullptr &&
      granted == std::to_string(Exchange::stand_in_time))
    return setting_of(hosts, *client.host, "addresses");
  if (client.host != nullptr && client.host->lease_time != 0)
    return setting_of(hosts, *client.host, "lease-time");
  for (const ClientClass* each : *client.classes) {
    if (each->lease_time != 0) return {"class.lease-time", each->line};
  }
  if (place.pool != nullptr && place.pool->lease_time != place.subnet->policy.lease_time)
    return {"subnet.pool.lease-time", place.pool->line};
  return {"subnet.lease-time", place.subnet->line};
}

// Whether the profile's file gives way to an option, if it has one.
bool is_option_sent(const Request& request, const Place& place, uint16_t code) {
  return BootFile(request, *place.subnet).empty() ||
         OptionLayers(request, place).is_clients_own(code, request.client.boot);
}

void explain_boot(Explanation& told, const Request& request, const Place& place,
                  std::span<const Layer> layers) {
  const BootClient& boot = request.client.boot;
  const uint16_t code =
      request.family() == Family::v4 ? uint16_t{option4::boot_file} : option6::boot_url;
  const std::string_view file = told.reply ? told.reply->field("boot-file") : "";
  const BootProfile* profile = profile_for(request, *place.subnet);
  if (profile != nullptr && profile->is_disk)
    return told.add("boot", "its profile is \"disk\", so it gets no file and boots from there",
                    {"boot"});
  const Layer* option = source_of(code, layers);
  if (!file.empty() && option != nullptr && is_option_sent(request, place, code))
    return told.add("boot", fmt::format("the boot file {} is set as an option", file),
                    option->setting_of(request.family(), code));
  if (boot.architecture == architecture::none)
    return told.add("boot",
                    "it is not boot firmware, so no profile has a file for it; set bootfile-name "
                    "for its class");
  if (file.empty() && place.subnet->policy.proxy && told.reply)
    return told.add("boot", "it gets no file, but the menu in option 43");
  if (profile == nullptr) {
    told.add("boot", "it has no boot profile; add a [boot.default]",
             {"subnet.boot", place.subnet->line});
    return boot.is_firmware() ? told.blame(Drop::no_boot_file) : void();
  }
  const bool wants_script =
      boot.loader == BootClient::Loader::ipxe &&
      (profile->ipxe.empty() ? file.empty() : boot.can_fetch(profile->ipxe.pieces.front().text));
  if (boot.loader == BootClient::Loader::ipxe && !profile->ipxe.empty() && !wants_script)
    told.add("boot",
             "its iPXE was built without the protocol of the script's URL, so it needs the loader");
  const std::string key = wants_script ? "ipxe" : config::architecture_name(boot.architecture);
  const Setting setting{fmt::format("boot.{}.{}", profile->name, key), profile->line};
  if (!file.empty())
    return told.add("boot",
                    fmt::format("profile {} gives {} for {}", in_quotes(profile->name), file, key),
                    setting);
  told.add("boot", fmt::format("profile {} has no boot file for {}", in_quotes(profile->name), key),
           setting);
  if (boot.is_firmware()) told.blame(Drop::no_boot_file);
}

}  // namespace

void explain_reply(Explanation& explanation, const HostIndex& hosts, const Request& request,
                   const Place& place) {
  const std::vector<Layer> layers = layers_of(hosts, request, place);
  const Decoded reply = explanation.reply.value_or(Decoded());
  if (const std::string_view time = reply.field("lease-time"); !time.empty()) {
    explanation.add("lease",
                    time == std::to_string(infinite) ? "the lease has no end"
                                                     : fmt::format("the lease is for {} s", time),
                    lease_time_setting(hosts, request, place, time));
  }
  if (request.client.boot) explain_boot(explanation, request, place, layers);
  for (const Decoded::Field& field : reply.fields) {
    const Layer* layer =
        field.name != "boot-file" && field.code != 0 ? source_of(field.code, layers) : nullptr;
    if (layer == nullptr) {
      if (field.name == "host-name" && request.client.host != nullptr)
        explanation.add("option", field.name + " = " + field.value,
                        setting_of(hosts, *request.client.host, "name"));
      continue;
    }
    Setting setting = layer->setting_of(request.family(), field.code);
    // Unless some table turns out to set it.
    if (field.name == "subnet-mask" && layer == &layers.back()) setting.key = "subnet.cidr";
    explanation.add("option", field.name + " = " + field.value, std::move(setting));
  }
}

}  // namespace leasehold::explain
