#include "tools/leasectl/import/dhcpd/parameters.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "tools/leasectl/import/dhcpd/expression.h"
#include "tools/leasectl/import/draft.h"

namespace leasehold::importer::dhcpd {
namespace {

constexpr UnsupportedHint advice[] = {
    {"failover", remedy::failover},
    {"omapi-*", "use leasectl or the API"},
    {"key", "Leasehold has neither OMAPI nor DNS updates, so it needs none"},
    {"zone ddns-* update-* do-forward-updates do-reverse-updates", remedy::dns_updates},
    {"on", "use a [[notify]] consumer: exec for a program, maas-socket for MAAS"},
    {"set unset log execute eval define", "Leasehold runs no statements, so use its events"},
    {"switch", "write it with if and elsif, and import it again"},
    {"log-*", remedy::logging},
    {"lease-file-name dhcpv6-lease-file-name db-time-format lease-id-format", remedy::lease_store},
    {"server-duid", "set duid in [server], or keep it with leasectl import-leases"},
    {"preferred-lifetime", remedy::timers},
    {"server-name", "clients find the server by the profile's address, or by tftp-server-name"},
    {"lease spawn", "a class has no limit of leases, but a pool of its own has a size"},
    {"not", "Leasehold is authoritative for its subnets, so declare only your own"},
    {"get-lease-hostnames", "give each host its name, and remove host-name = false"},
    {"pid-file-name dhcpv6-pid-file-name local-* remote-port ping-* min-secs always-* "
     "dynamic-bootp-* adaptive-lease-time-threshold stash-agent-options use-lease-addr-* "
     "abandon-lease-time delayed-ack max-ack-delay dhcp-cache-threshold infinite-is-reserved "
     "site-option-space limit-* prefix-length-mode echo-client-id",
     remedy::own_way},
};

const Token& only_argument(const Statement& statement) {
  if (statement.words.size() != 2) {
    fail(statement.place, statement.keyword() + " takes one value",
         "see that the statement ends with a semicolon");
  }
  return statement.words[1];
}

Rule lease_time(const Statement& statement, const Key& key) {
  const Token& word = only_argument(statement);
  const auto seconds = word.is("infinite") ? -1 : formats::number_of(word);
  if (!seconds) fail(statement.place, in_quotes(word.text) + " is no time", "give it in seconds");
  return time_rule(statement.place, key, *seconds);
}

std::string address_of(const Statement& statement) {
  const auto address = Address::parse(only_argument(statement).text);
  if (address && address->is_v4()) return to_string(*address);
  throw Unsupported(statement.keyword() + " is not carried over: it is no IPv4 address",
                    "write the address in place of the name");
}

Rule switch_rule(SourceLocation place, const std::string& name, bool is_on) {
  return {place, keys::setting(name), is_on ? std::optional("true") : std::nullopt};
}

Rules permission(const Statement& statement) {
  const bool allows = statement.keyword() == "allow";
  const std::string what = phrase_of(statement);
  if (what == "unknown-clients") return {switch_rule(statement.place, "known-only", !allows)};
  if (what == "booting") return {switch_rule(statement.place, "ignore", !allows)};
  if (what == "bootp") return {switch_rule(statement.place, "bootp", allows)};
  if (is_among(what, allows ? "declines" : "duplicates leasequery client-updates")) return {};
  throw Unsupported(in_quotes(statement.keyword() + " " + what) + " is not carried over",
                    std::string(what == "client-updates" ? remedy::dns_updates
                                : what == "leasequery"   ? "list the relays in [leasequery]"
                                                         : remedy::own_way));
}

Rule boot_file(const Statement& statement) {
  const Token& name = statement.words.back();
  const size_t size = statement.words.size();
  if (size > 2 && statement.words[1].is_quoted) only_argument(statement);
  if (!name.is_quoted || size > 3 || (size == 3 && !statement.words[1].is("="))) {
    throw Unsupported("a filename that is computed is not carried over",
                      "name it in a boot profile, where {mac} and {server} are filled in");
  }
  return {statement.place, keys::boot_file, name.text};
}

// What Leasehold does anyway, or what has been read before.
bool needs_nothing(const Statement& statement) {
  const std::string keyword = statement.keyword();
  if (keyword == "authoritative" && statement.words.size() > 1)
    fail(statement.place, "authoritative takes no value", "add a semicolon");
  if (keyword == "ddns-update-style") return only_argument(statement).is("none");
  if (keyword == "ddns-updates") return !flag_of(statement);
  if (keyword == "ignore-client-uids" || keyword == "one-lease-per-client")
    return flag_of(statement);
  return DhcpdOptions::is_definition(statement) ||
         is_among(keyword, "authoritative use-host-decl-names");
}

// Where the words of a branch's condition start; 0 if the statement continues no `if`.
size_t start_of_branch(const Statement& statement) {
  if (statement.keyword() == "elsif") return 1;
  if (statement.keyword() != "else") return 0;
  return statement.words.size() > 1 && statement.words[1].is("if") ? 2 : 1;
}

}  // namespace

bool flag_of(const Statement& statement) {
  const Token& word = only_argument(statement);
  if (!is_among(normalized(word.text), "on true off false 1 0"))
    fail(statement.place, in_quotes(word.text) + " is no flag", "write on or off");
  return is_among(normalized(word.text), "on true 1");
}

std::string phrase_of(const Statement& statement) {
  std::string phrase;
  for (const Token& word : statement.arguments()) {
    if (word.is_quoted) break;
    phrase += (phrase.empty() ? "" : "-") + normalized(word.text);
  }
  return phrase;
}

Rules Parameters::rules_of(const Statement& statement) const {
  const std::string keyword = statement.keyword();
  const SourceLocation place = statement.place;
  if (statement.has_block && !is_among(keyword, "failover key zone on switch define"))
    fail(place, "a block cannot follow " + in_quotes(keyword) + " here",
         "look for a missing semicolon");
  if (needs_nothing(statement)) return {};
  if (is_among(keyword, "option supersede send")) return options_.rules_of(family_, statement);
  if (is_among(keyword, "allow deny ignore")) return permission(statement);
  if (keyword == "default-lease-time") return {lease_time(statement, keys::lease_time)};
  if (keyword == "max-lease-time") return {lease_time(statement, keys::longest_lease)};
  if (keyword == "min-lease-time") return {lease_time(statement, keys::shortest_lease)};
  if (keyword == "filename") return {boot_file(statement)};
  if (keyword == "ping-check") return {switch_rule(place, "probe", flag_of(statement))};
  if (keyword == "boot-unknown-clients")
    return {switch_rule(place, "known-only", !flag_of(statement))};
  if (keyword == "ignore-client-uids")
    return {{place, keys::setting("identify-by"), toml_string("client-id")}};
  if (keyword == "server-identifier")
    return {{place, keys::setting("server-id"), toml_string(address_of(statement))}};
  if (keyword == "vendor-option-space")
    return {options_.container(place, "dhcp", 43, normalized(only_argument(statement).text))};
  if (keyword != "next-server") leave_out(keyword, advice);
  const std::string server = address_of(statement);
  return {{place, keys::boot_server, server == "0.0.0.0" ? "" : server}};
}

void Parameters::read(std::span<const Statement>& statements, const MatchCondition& when,
                      Rules& into) {
  const Statement& statement = statements.front();
  if (statement.keyword() == "if") return read_branches(statements, when, into);
  statements = statements.subspan(1);
  notes_.attempt(statement.place, [&] {
    for (Rule& rule : rules_of(statement)) {
      rule.when = when;
      into.push_back(std::move(rule));
    }
  });
}

MatchCondition Parameters::condition_of(SourceLocation place, std::span<const Token> words) {
  try {
    return parse_condition(words, options_, place, notes_);
  } catch (const Unsupported& gap) {
    notes_.add(place, "no client will pass this test, which is not carried over", gap.what());
    return MatchCondition::unknown();
  }
}

// The first branch is the strongest, as the first class is.
void Parameters::read_branches(std::span<const Statement>& statements, const MatchCondition& when,
                               Rules& into) {
  std::vector<Rules> branches;
  MatchCondition others = when;
  for (size_t start = 1; start != 0;) {
    const Statement& branch = statements.front();
    statements = statements.subspan(1);
    const auto words = std::span(branch.words).subspan(start);
    const bool is_else = branch.keyword() == "else" && start == 1;
    if (!branch.has_block || words.empty() != is_else)
      fail(branch.place, "the branch is malformed", "write it like if CONDITION { ... }");
    const bool is_read = notes_.attempt(branch.place, [&] {
      const MatchCondition test = is_else ? MatchCondition() : condition_of(branch.place, words);
      const MatchCondition taken = others && test;
      others = others && !test;
      Rules& rules = branches.emplace_back();
      for (std::span body(branch.block); !body.empty();) read(body, taken, rules);
    });
    if (!is_read) others = MatchCondition::unknown();
    start = statements.empty() || is_else ? 0 : start_of_branch(statements.front());
  }
  for (Rules& rules : branches | std::views::reverse)
    std::ranges::move(rules, std::back_inserter(into));
}

}  // namespace leasehold::importer::dhcpd
