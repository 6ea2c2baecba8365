#include "tools/leasectl/import/boot.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/text.h"
#include "control/config/values.h"

namespace leasehold::importer {
namespace {

using enum Subject::Kind;

constexpr std::pair<uint16_t, std::string_view> named_architectures[] = {
    {0, "bios"},       {6, "uefi-ia32"}, {7, "uefi-x64"},   {11, "uefi-arm64"},
    {15, "http-ia32"}, {16, "http-x64"}, {19, "http-arm64"}};

// IANA's Processor Architecture Types.
bool boots_by_http(uint16_t number) {
  return (number >= 15 && number <= 20) || number == 26 || number == 28 || number == 30;
}

bool is_url(const std::string& file) { return file.find("://") != std::string::npos; }

std::optional<uint16_t> architecture_in(const Subject& subject, std::string_view bytes) {
  if (subject.kind == architecture && bytes.size() == 2) return load_be16(bytes_of(bytes).data());
  const size_t at = bytes.find("Client:Arch:");
  if (subject.kind != vendor_class || at == std::string_view::npos || bytes.size() < at + 17)
    return std::nullopt;
  const int64_t number = parse_decimal<int64_t>(bytes.substr(at + 12, 5)).value_or(-1);
  return number >= 0 && number <= UINT16_MAX ? std::optional<uint16_t>(number) : std::nullopt;
}

std::set<uint16_t> architectures_of(const SourceModel& site) {
  std::set<uint16_t> numbers{9, other_architecture};
  for (const auto& [number, name] : named_architectures) numbers.insert(number);
  for (const Rules& layer : site.layers()) {
    for (const Rule& rule : layer) {
      if (!is_about_boot(rule.key)) continue;
      for (const Fact& test : rule.when.tests()) {
        for (const MatchPattern& pattern : test->any_of) {
          if (const auto number = architecture_in(test->subject, pattern.bytes))
            numbers.insert(*number);
        }
      }
    }
  }
  return numbers;
}

// RFC 4578 §2.1, PXE 2.1 table 2-1.
Facts firmware_of(uint16_t number) {
  const std::string wire{static_cast<char>(number >> 8), static_cast<char>(number)};
  const std::string vendor =
      fmt::format("{}Client:Arch:{:05}:", boots_by_http(number) ? "HTTP" : "PXE", number);
  return {make_fact({architecture}, {{wire}}), make_fact({vendor_class}, {{vendor, true}})};
}

// A client that is not firmware, such as a switch, may ask for a file too. It keeps its own vendor
// class, and is tried with each architecture.
std::optional<Facts> as_firmware(const Facts& client, Facts probe) {
  const Test* vendor = find_fact(client, {vendor_class});
  if (vendor != nullptr && !is_about_firmware(*vendor))
    std::erase_if(probe, [](const Fact& fact) { return fact->subject.kind == vendor_class; });
  return both(client, probe);
}

bool is_same(const BootAnswer& a, const BootAnswer& b) {
  return a.file == b.file && (a.server == b.server || is_url(a.file));
}

const BootAnswer& answer_for(const BootTable& table, uint16_t number, bool is_ipxe) {
  static const BootAnswer none;
  if (is_ipxe && table.script) return *table.script;
  const auto found = table.firmware.find(number);
  return found != table.firmware.end() ? found->second : none;
}

// That for other architectures comes first.
std::vector<const BootAnswer*> answers_of(const BootTable& table) {
  std::vector<const BootAnswer*> answers;
  for (const auto& [number, answer] : table.firmware | std::views::reverse)
    answers.push_back(&answer);
  if (table.script) answers.push_back(&*table.script);
  return answers;
}

// Without the files that equal `fallback`. Architecture 9 follows 7 by itself.
TomlTable profile_of(const BootTable& table, const std::string& fallback) {
  TomlTable profile;
  const bool is_varied = !table.only_file();
  for (const auto& [number, answer] : table.firmware) {
    const std::string& usual = number == 9 ? answer_for(table, 7, false).file : fallback;
    if (answer.file.empty() || number == other_architecture) continue;
    if (answer.file == usual && (number != 0 || !is_varied)) continue;
    const auto name = architecture_name(number);
    profile.set(name ? std::string(*name) : fmt::format("arch.{}", number),
                toml_string(answer.file));
  }
  if (table.script && !table.script->file.empty())
    profile.set("ipxe", toml_string(table.script->file));
  if (!table.server().empty()) profile.set("server", toml_string(table.server()));
  return profile;
}

}  // namespace

std::optional<std::string_view> architecture_name(uint16_t number) {
  for (const auto& [each, name] : named_architectures) {
    if (each == number) return name;
  }
  return std::nullopt;
}

bool is_about_firmware(const Test& test) {
  return std::ranges::all_of(test.any_of, [&](const MatchPattern& pattern) {
    if (test.subject.kind == user_class) return pattern.bytes == "iPXE";
    if (test.subject.kind != vendor_class) return test.subject.kind == architecture;
    return is_among(pattern.bytes, "PXE* HTTP*");
  });
}

bool BootTable::is_served_by(const BootTable& other) const {
  const auto agrees = [&](uint16_t number, bool is_ipxe) {
    return is_same(answer_for(*this, number, is_ipxe), answer_for(other, number, is_ipxe));
  };
  return std::ranges::all_of(firmware, [&](auto& entry) { return agrees(entry.first, false); }) &&
         std::ranges::all_of(ipxe_architectures, [&](uint16_t each) { return agrees(each, true); });
}

std::optional<std::string> BootTable::only_file() const {
  const auto answers = answers_of(*this);
  if (answers.empty()) return "";
  const std::string& file = answers.front()->file;
  if (std::ranges::count(answers, file, &BootAnswer::file) != std::ssize(answers))
    return std::nullopt;
  return file;
}

// A URL names its own server, but a script may still read this one.
std::string BootTable::server() const {
  std::string of_url;
  for (const BootAnswer* answer : answers_of(*this)) {
    if (!answer->file.empty() && !is_url(answer->file)) return answer->server;
    if (of_url.empty()) of_url = answer->server;
  }
  return of_url;
}

SourceLocation BootTable::place() const {
  for (const BootAnswer* answer : answers_of(*this)) {
    if (!answer->file.empty()) return answer->place;
  }
  return {};
}

bool BootChoice::has_files() const {
  return profile && std::ranges::any_of(profile->entries,
                                        [](const auto& entry) { return entry.first != "server"; });
}

BootTrials::BootTrials(SourceModel& site, Evaluator& evaluator)
    : site_(site), evaluator_(evaluator) {
  for (const uint16_t number : architectures_of(site)) {
    Facts facts = firmware_of(number);
    probes_.push_back({number, false, facts});
    facts.push_back(ipxe());
    if (!boots_by_http(number)) probes_.push_back({number, true, facts});
  }
}

// iPXE has one script in a profile. The last architecture decides, which is "other" if the client
// may have any. The exceptions become classes.
BootTable BootTrials::table(Family family, const Layers& layers, const Facts& client) {
  BootTable table{.needs_profile = site_.has_proxy};
  const bool is_ipxe = implies(client, *ipxe());
  for (const Probe& probe : probes_) {
    const auto facts = as_firmware(client, probe.facts);
    if (!facts || (is_ipxe && !probe.is_ipxe)) continue;
    const BootAnswer answer = evaluator_.boot(family, layers, *facts);
    if (!probe.is_ipxe) {
      table.firmware[probe.architecture] = answer;
      continue;
    }
    table.ipxe_architectures.push_back(probe.architecture);
    table.script.reset();
    if (is_ipxe || !is_same(answer, table.firmware[probe.architecture])) table.script = answer;
  }
  // A profile has one server too. The exceptions become classes as well.
  const std::string server = table.server();
  const auto settle = [&](BootAnswer& answer) {
    if (answer.file.empty() || is_url(answer.file)) return;
    table.loses_server |= std::exchange(answer.server, server) != server;
  };
  for (auto& [number, answer] : table.firmware) settle(answer);
  if (table.script) settle(*table.script);
  return table;
}

// The subnet's option applies where the profile has no file.
BootChoice choice_for_subnet(const BootTable& table) {
  const auto answers = answers_of(table);
  const bool all_have_files = std::ranges::count(answers, "", &BootAnswer::file) == 0;
  const bool has_fallback = all_have_files && !table.needs_profile;
  BootChoice choice{has_fallback ? answer_for(table, other_architecture, false).file : ""};
  if (TomlTable profile = profile_of(table, choice.file_option); !profile.empty())
    choice.profile = std::move(profile);
  return choice;
}

BootChoice choice_within(const BootTable& table, const BootTable& around) {
  const std::optional<std::string> file = table.only_file();
  if (file == "") return {.is_disk = true};
  if (!file || table.needs_profile) return {.profile = profile_of(table, "")};
  if (table.server() == around.server() || (is_url(*file) && table.server().empty()))
    return {*file};
  TomlTable profile;
  if (!table.server().empty()) profile.set("server", toml_string(table.server()));
  return {*file, profile};
}

// Both names have a meaning of their own.
Profiles::Profiles(Draft& draft) : draft_(draft) {
  names_.claim("default");
  names_.claim("disk");
}

void Profiles::apply(const BootChoice& choice, Family family, const std::string& wish,
                     TomlTable& to) {
  if (choice.is_disk) to.set("boot", toml_string("disk"));
  if (!choice.file_option.empty()) {
    const auto code = static_cast<uint16_t>(keys::boot_option(family).code);
    to.options.push_back({family, code, choice.file_option, config::OptionType::text});
  }
  if (!choice.profile) return;
  std::string& name = by_content_[choice.profile->entries];
  if (name.empty()) {
    name = names_.claim(bare_name(wish));
    draft_.profiles.emplace_back(name, *choice.profile);
  }
  to.set("boot", toml_string(name));
}

}  // namespace leasehold::importer
