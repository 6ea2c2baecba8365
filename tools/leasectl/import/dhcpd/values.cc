#include "tools/leasectl/import/dhcpd/values.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "control/config/values.h"

namespace leasehold::importer::dhcpd {
namespace {

Address address_in(const Statement& statement, const Token& word, Family family) {
  const auto address = Address::parse(word.text);
  if (address && address->family() == family) return *address;
  fail(statement.place, fmt::format("{} is no {} address", in_quotes(word.text), name_of(family)),
       "correct it, or look for a missing semicolon");
}

void read_addresses(const Statement& statement, SourceHost& host) {
  bool has_name = false;
  for (size_t i = 1; i < statement.words.size(); i += 2) {
    const Token& word = statement.words[i];
    if (i > 1 && !statement.words[i - 1].is(","))
      fail(statement.place, "the addresses are malformed", "look for a missing semicolon");
    const bool is_name =
        !Address::parse(word.text) &&
        std::ranges::any_of(word.text, [](uint8_t letter) { return std::isalpha(letter) != 0; });
    const Family family = statement.keyword() == "fixed-address" ? Family::v4 : Family::v6;
    if (!is_name) host.addresses.push_back(address_in(statement, word, family));
    has_name |= is_name;
  }
  if (statement.words.size() % 2 != 0)
    fail(statement.place, "the addresses are malformed", "look for a missing semicolon");
  if (has_name)
    throw Unsupported("a fixed address that is a name is left out",
                      "add it to the host's addresses");
}

std::optional<Prefix> prefix_in(std::span<const Token> words) {
  std::string text;
  for (const Token& word : words) text += word.text;
  return Prefix::parse(text);
}

Prefix fixed_prefix_of(const Statement& statement) {
  const std::optional<Prefix> prefix = prefix_in(statement.arguments());
  if (prefix && !prefix->address.is_v4()) return *prefix;
  fail(statement.place, "the prefix is malformed",
       "write it like fixed-prefix6 fd00:0:0:100::/56;");
}

Mac mac_of(const Statement& statement) {
  const auto& words = statement.words;
  if (words.size() == 3 && !words[1].is("ethernet")) {
    throw Unsupported("only an Ethernet address is carried over",
                      "put an InfiniBand port's GUID in client-ids");
  }
  const std::string bytes = formats::data_of({words.back().text}).value_or("");
  const auto mac = bytes.size() == sizeof(Mac) ? Mac::from(bytes_of(bytes).data())
                                               : Mac::parse(words.back().text);
  if (words.size() == 3 && mac) return *mac;
  fail(statement.place, "the hardware address is malformed",
       "write it like hardware ethernet 52:54:00:13:2c:8d, and then a semicolon");
}

}  // namespace

Prefix cidr_of(const Statement& subnet) {
  const auto words = subnet.arguments();
  std::optional<Prefix> cidr;
  if (subnet.keyword() == "subnet6") {
    cidr = prefix_in(words);
  } else if (words.size() == 3 && words[1].is("netmask")) {
    const uint32_t mask = address_in(subnet, words[2], Family::v4).as_v4();
    if (std::countl_one(mask) == std::popcount(mask))
      cidr = {address_in(subnet, words[0], Family::v4), static_cast<uint8_t>(std::popcount(mask))};
  }
  if (cidr && cidr->range().first == cidr->address && subnet.has_block) return *cidr;
  fail(subnet.place, "the subnet is malformed, or has host bits set",
       "write it like subnet 10.0.0.0 netmask 255.255.255.0 { } or subnet6 fd00::/64 { }");
}

SourcePool extent_of(const Statement& statement) {
  const Family family = statement.keyword() == "range" ? Family::v4 : Family::v6;
  if (statement.words.back().is("temporary"))
    throw Unsupported("temporary addresses are not carried over", "let clients make their own");
  TokenCursor cursor(statement.arguments());
  cursor.take("dynamic-bootp");
  std::vector<Token> words(cursor.rest().begin(), cursor.rest().end());
  SourcePool pool{statement.place};
  const size_t slash = words.empty() ? std::string::npos : words.back().text.find('/');
  int64_t length = family == Family::v4 ? 32 : 128;
  if (slash != std::string::npos && family == Family::v6) {
    length = parse_decimal<int64_t>(words.back().text.substr(slash + 1)).value_or(0);
    words.back().text.resize(slash);
    if (slash == 0) words.pop_back();
  }
  if (words.empty() || words.size() > 2 || length < 1 || length > 128)
    fail(statement.place, "the range is malformed", "give its ends, and then a semicolon");
  const Address a = address_in(statement, words.front(), family);
  const Address b = address_in(statement, words.back(), family);
  pool.range = {Prefix{std::min(a, b), static_cast<uint8_t>(length)}.range().first,
                Prefix{std::max(a, b), static_cast<uint8_t>(length)}.range().last};
  if (statement.keyword() == "prefix6") pool.delegated_length = static_cast<uint8_t>(length);
  return pool;
}

bool read_identity(const Statement& statement, SourceHost& host) {
  const std::string keyword = statement.keyword();
  const auto& words = statement.words;
  if (is_among(keyword, "fixed-address fixed-address6")) {
    read_addresses(statement, host);
  } else if (keyword == "fixed-prefix6") {
    host.prefixes.push_back(fixed_prefix_of(statement));
  } else if (keyword == "hardware") {
    host.macs.push_back(mac_of(statement));
  } else if (words.size() > 1 &&
             (is_among(keyword, "uid host-identifier") || words[1].is("dhcp-client-identifier"))) {
    const std::string name = normalized(words[words.size() - 2].text);
    const auto data = formats::data_of(words.back());
    if (!data)
      fail(statement.place, "the identifier is malformed", "give a string, or bytes like 1:2");
    if (is_among(name, "uid dhcp-client-identifier dhcp6.client-id")) {
      host.client_ids.push_back(*data);
    } else if (is_among(name, "agent.circuit-id dhcp6.interface-id")) {
      host.circuit_ids.push_back(*data);
    } else if (name == "agent.remote-id") {
      host.remote_id = *data;
    } else {
      throw Unsupported("a host cannot be matched by " + in_quotes(name),
                        "use its MAC or its port");
    }
  } else {
    return false;
  }
  return true;
}

}  // namespace leasehold::importer::dhcpd
