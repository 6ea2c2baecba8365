// Configuration files, hosts in JSON, single values and option bytes. The first byte chooses.

#include <toml++/toml.h>

#include <algorithm>

#include "control/config/option_table.h"
#include "control/config/parse.h"
#include "control/config/plain_toml.h"
#include "control/config/toml_document.h"
#include "control/config/values.h"
#include "tests/fuzz/fuzzer.h"

namespace leasehold::fuzz {
namespace {

enum class Parser : uint8_t { file, toml, host, value, option, count_ };

// A message is one line, whatever the text that it quotes.
void check_messages(const std::vector<std::string>& messages) {
  for (const std::string& message : messages)
    require(std::ranges::none_of(message, [](uint8_t byte) { return byte < ' '; }));
}

void read_file(std::string_view bytes) {
  std::string text;
  try {
    text = decode_text(std::string(bytes), "fuzz.toml");
    refuse_zero_bytes(text, "fuzz.toml");
  } catch (const Error&) {
    return;
  }
  const config::ParsedConfig parsed = config::parse_config(text, "fuzz.toml");
  check_messages(parsed.errors);
  check_messages(parsed.warnings);
  // A server whose file is wrong elsewhere starts with these, so they must agree with the whole.
  if (parsed.ok()) require(config::parse_settings(text).value().server == parsed.config.server);
}

bool is_same(const config::Node& ours, const toml::node& theirs) {
  if (const auto* table = theirs.as_table()) {
    return ours.is_table() && ours.children.size() == table->size() &&
           std::ranges::all_of(ours.children, [&](const config::Node& child) {
             return table->contains(child.key) && is_same(child, *table->get(child.key));
           });
  }
  if (const auto* list = theirs.as_array()) {
    return ours.is_list() && std::equal(ours.children.begin(), ours.children.end(), list->begin(),
                                        list->end(), is_same);
  }
  using enum config::Node::Kind;
  if (const auto* string = theirs.as_string()) return ours.kind == text && ours.text == **string;
  if (const auto* number = theirs.as_integer())
    return ours.kind == integer && ours.text == std::to_string(**number);
  if (const auto* flag = theirs.as_boolean())
    return ours.kind == boolean && ours.text == (**flag ? "true" : "false");
  return ours.kind == other;
}

// Our splitter and our fast reader, against toml++ on the whole text.
void compare_with_library(std::string_view text) {
  if (const auto element = config::parse_plain_element({.text = text}))
    require(is_same(*element, *toml::parse(text)[element->key][0].node()));

  config::Diagnostics diagnostics;
  const config::TomlDocument document = config::parse_toml(text, diagnostics);
  if (diagnostics.error_count() != 0) return;
  try {
    require(is_same(document.root, toml::parse(text)));
  } catch (const toml::parse_error&) {
    // We take a little more than TOML does, such as [[host]] after host = [...].
  }
}

template <class Value>
void check_round_trip(std::string_view text) {
  if (const auto value = Value::parse(text)) require(Value::parse(to_string(*value)) == value);
}

void read_value(std::string_view text) {
  check_round_trip<Address>(text);
  check_round_trip<Range>(text);
  check_round_trip<Prefix>(text);
  check_round_trip<Mac>(text);
  if (const auto bytes = parse_hex(text)) require(parse_hex(to_hex(*bytes)) == bytes);

  const config::Node node{
      .kind = config::Node::Kind::text, .key = "key", .text = std::string(text)};
  config::Diagnostics diagnostics;
  diagnostics.attempt([&] { require(config::as_duration(node) >= 1); });
  diagnostics.attempt([&] { config::as_size(node); });
  diagnostics.attempt([&] { config::as_network(node); });
  check_messages(diagnostics.errors(""));
}

void read_option(Bytes input) {
  const Family family = take_byte(input) % 2 == 0 ? Family::v4 : Family::v6;
  const uint8_t code = take_byte(input);
  config::decode_option(family, config::OptionType(code % std::size(config::option_type_names)),
                        input);
  check_messages({config::describe_option(family, code, input)});
}

// The examples of a page of the manual.
std::vector<std::string> examples_in(const std::string& page) {
  constexpr std::string_view opening = "```toml\n";
  const std::string text = read_source(page);
  std::vector<std::string> examples;
  for (size_t at = 0; (at = text.find(opening, at)) != std::string::npos;) {
    at += opening.size();
    examples.push_back(text.substr(at, text.find("```", at) - at));
  }
  return examples;
}

}  // namespace

void run(Bytes input) {
  switch (Parser(take_byte(input) % static_cast<uint8_t>(Parser::count_))) {
    case Parser::file: return read_file(text_of(input));
    case Parser::toml: return compare_with_library(text_of(input));
    case Parser::host: return check_messages(config::parse_host_json(text_of(input)).errors);
    case Parser::value: return read_value(text_of(input));
    default: return read_option(input);
  }
}

std::vector<Buffer> seeds() {
  std::vector<std::string> files = {
      read_source("tests/fuzz/site.toml"),
      "[[host]] # one\nname = 'a'\nmacs = [\"02:00:00:00:00:01\"]\nignore = true\nlease-time = "
      "60\n",
      "[server]\ncores = [1, 2]\njournal-size = '1GiB'\nduid = '00:03:01'\non-removal = 'move'\n"
      "[api]\nlisten = '[::1]:8067'\ntoken-file = '/t'\n[observe]\nforget-after = '1h30m'\n"
      "[[port]]\ninterface = '3b:00.0'\ndriver = 'pci'\nqueues = 2\n"
      "vlans = [{ id = 7, addresses = ['10.7.0.1/24'] }]\n[[subnet]]\ncidr = '10.7.0.0/24'\n",
      "[options]\n125 = { type = 'vendor', value = [{ enterprise = 9, 1 = { type = 'texts', "
      "value = ['a'] } }] }\n[options.v6]\n56 = { type = 'ntp-servers', value = ['fd00::1'] }\n"};
  for (const char* page :
       {"docs/cluster.md", "docs/configuration.md", "docs/events.md", "docs/options.md"})
    std::ranges::move(examples_in(page), std::back_inserter(files));

  std::vector<Buffer> all;
  for (const std::string& file : files)
    all.insert(all.end(), {seed_for(Parser::file, file), seed_for(Parser::toml, file)});
  all.push_back(seed_for(Parser::host, R"({"name": "a", "macs": ["52:54:00:13:2c:8d"], "boot": null,
      "addresses": ["10.0.0.10", "fd00::10/126"], "circuit-id": {"hex": "01"}, "lease-time": 60,
      "options": {"routers": ["10.0.0.1"], "224": {"type": "i32s", "value": [-1]}}})"));
  for (const char* value : {"10.0.0.1-10.0.0.9", "fd00::/64", "5254.0013.2c8d", "1h30m", "64KiB"})
    all.push_back(seed_for(Parser::value, value));
  all.push_back(seed_for(Parser::option, "\2\x77\3lab\xc0\1"));
  return all;
}

}  // namespace leasehold::fuzz
