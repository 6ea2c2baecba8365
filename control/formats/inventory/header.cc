#include "control/formats/inventory/header.h"

#include <algorithm>

#include "base/text.h"
#include "control/formats/inventory/cells.h"

namespace leasehold::formats::inventory {
namespace {

using enum InventoryHeader::Meaning;
using Titles = std::initializer_list<std::string_view>;

struct KnownTitle {
  std::string_view title;
  InventoryHeader::Meaning meaning;
  std::string_view key;
};

constexpr KnownTitle known_titles[] = {{"interface", interface},
                                       {"interfacename", interface},
                                       {"ifname", interface},
                                       {"nic", interface},
                                       {"mgmtonly", management_only},
                                       {"managementonly", management_only},
                                       {"source", source},
                                       {"addresses", addresses},
                                       {"ipaddresses", addresses},
                                       {"oobip", bmc_address},
                                       {"labels", labels},
                                       {"devicerole", label, "role"},
                                       {"boot", boot, "boot"},
                                       {"bootprofile", boot, "boot"},
                                       {"uuid", list_setting, "uuids"},
                                       {"uuids", list_setting, "uuids"},
                                       {"clientid", list_setting, "client-ids"},
                                       {"clientids", list_setting, "client-ids"},
                                       {"duid", list_setting, "client-ids"},
                                       {"prefixes", list_setting, "prefixes"},
                                       {"relays", list_setting, "relays"},
                                       {"circuitid", text_setting, "circuit-id"},
                                       {"remoteid", text_setting, "remote-id"},
                                       {"leasetime", text_setting, "lease-time"},
                                       {"ignore", flag_setting, "ignore"}};

constexpr std::string_view label_titles[] = {"region", "site",     "location", "room",       "row",
                                             "rack",   "pod",      "zone",     "cluster",    "role",
                                             "tenant", "platform", "status",   "environment"};

// With a qualifier that is not listed here, as in "BMC MAC" or "Gateway IP", a column is not used.
constexpr std::string_view qualifiers[] = {"primary", "secondary", "static", "reserved",    "fixed",
                                           "pxe",     "boot",      "host",   "nic",         "lan",
                                           "eth",     "eno",       "cf",     "provisioning"};
constexpr std::string_view endings[] = {"addresses", "address", "adresse", "addr", "ess", "s"};
// Each is before those that it begins with.
constexpr KnownTitle address_titles[] = {
    {"mac", macs},          {"hwaddr", macs},     {"hardwareaddr", macs}, {"physicaladdr", macs},
    {"ethernetaddr", macs}, {"ipv4", v4_address}, {"ip4", v4_address},    {"ipv6", v6_address},
    {"ip6", v6_address},    {"ip", address},      {"addr", address}};

// "MAC Address", "mac_address" and "macAddress" are one title.
std::string letters_and_digits(std::string_view title) {
  std::string kept = lower_case(title);
  std::erase_if(kept, [](uint8_t c) { return c < 0x80 && std::isalnum(c) == 0; });
  return kept;
}

bool take_word(std::string_view& text, std::span<const std::string_view> words) {
  const auto word = std::ranges::find_if(words, [&](auto each) { return text.starts_with(each); });
  if (word != words.end()) text.remove_prefix(word->size());
  return word != words.end();
}

bool take_qualifier(std::string_view& text) {
  if (text.empty() || text.front() < '0' || text.front() > '9') return take_word(text, qualifiers);
  text.remove_prefix(1);
  return true;
}

// Such as "Primary IPv4", "NIC 2 MAC address" or "MAC (eth0)".
InventoryHeader::Meaning kind_of_address(std::string_view title) {
  do {
    for (const KnownTitle& known : address_titles) {
      if (!title.starts_with(known.title)) continue;
      title.remove_prefix(known.title.size());
      while (take_qualifier(title) || take_word(title, endings)) {
      }
      return title.empty() ? known.meaning : unused;
    }
  } while (take_qualifier(title));
  return unused;
}

InventoryHeader::Column column_titled(std::string_view title, std::string_view letters) {
  const std::string lower = lower_case(title);
  for (const std::string_view start : {"label:", "label.", "labels."}) {
    if (lower.starts_with(start))
      return {std::string(title), label, std::string(trimmed(title.substr(start.size())))};
  }
  if (std::ranges::count(label_titles, letters) != 0)
    return {std::string(title), label, std::string(letters)};
  const auto* known = std::ranges::find(known_titles, letters, &KnownTitle::title);
  if (known == std::end(known_titles)) return {std::string(title), kind_of_address(letters)};
  return {std::string(title), known->meaning, std::string(known->key)};
}

// Finds the column of the machine's name, which in NetBox depends on what the rows are.
class NameFinder {
 public:
  NameFinder(InventoryHeader& header, std::span<const std::string> titles)
      : header_(header), titles_(titles) {}

  void run() {
    header_.has_unassigned_rows = !best({"assigned", "natinside"}).empty() ||
                                  (header_.has(interface) && !best({"parent"}).empty());
    if (header_.has_unassigned_rows) return find_in_addresses();
    // A virtual machine's Device is its hypervisor.
    const std::string_view owner =
        best({"vcpus"}).empty() ? best({"device", "virtualmachine", "host", "server"}) : "";
    if (owner.empty() || best({"name"}).empty() || !best({"hostname"}).empty()) {
      return mark(best({"hostname", "name", "devicename", "servername", "nodename", "machinename",
                        "computername", owner, "node", "machine", "fqdn", "dnsname"}),
                  name);
    }
    mark(owner, name);
    mark("name", interface);
    header_.is_name_in_doubt = !header_.has(management_only) &&
                               best({"enabled", "mtu", "primarymac", "macaddresses"}).empty();
  }

 private:
  // The role, status and tenant of an address are not those of its machine.
  void find_in_addresses() {
    mark(best({"parent", "devicevm", "device", "hostname", "name", "dnsname"}), name);
    for (const std::string_view title : {"role", "status", "tenant"}) mark(title, unused);
  }

  // The first of these that the header has, or else an empty one.
  std::string_view best(Titles wanted) const {
    const auto* found = std::ranges::find_if(wanted, [&](std::string_view title) {
      return !title.empty() && std::ranges::count(titles_, title) != 0;
    });
    return found == wanted.end() ? "" : *found;
  }

  void mark(std::string_view title, InventoryHeader::Meaning meaning) {
    for (size_t i = 0; i < titles_.size() && !title.empty(); ++i) {
      if (titles_[i] == title) header_.columns[i].meaning = meaning;
    }
  }

  InventoryHeader& header_;
  std::span<const std::string> titles_;
};

}  // namespace

InventoryHeader::InventoryHeader(std::span<const std::string> titles) {
  std::vector<std::string> letters;
  for (const std::string& title : titles) {
    letters.push_back(letters_and_digits(bare_cell(title)));
    columns.push_back(column_titled(bare_cell(title), letters.back()));
  }
  NameFinder(*this, letters).run();
}

bool InventoryHeader::has(Meaning meaning) const {
  return std::ranges::count(columns, meaning, &Column::meaning) != 0;
}

bool InventoryHeader::is_usable() const {
  return has(name) && std::ranges::any_of(columns, [](const Column& column) {
           return column.meaning != name && column.meaning != unused;
         });
}

}  // namespace leasehold::formats::inventory
