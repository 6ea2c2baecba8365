#include <gtest/gtest.h>

#include <random>

#include "control/config/parse.h"
#include "control/config/plain_toml.h"
#include "control/config/toml_document.h"

namespace leasehold::config {
namespace {

const std::string sample = R"([[host]] # rack 7
name = "node-1"
  macs = [ '02:00:00:00:00:01', "a#b", ]

# nothing here
ignore=true
b = [10, 0, false]
a = []
)";

std::string written(const Node& node) {
  std::string text = std::to_string(node.line) + ":" + std::to_string(static_cast<int>(node.kind)) +
                     ":" + node.key + "=" + node.text + "(";
  for (const Node& child : node.children) text += written(child);
  return text + ")";
}

TEST(PlainToml, WhateverItAcceptsIsWhatTheLibraryReads) {
  std::mt19937 random(1);
  constexpr std::string_view marks = "[]{}\"'\\.,=#\n\r\t -_+01ab\x7f\xff";
  int accepted = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string text = sample;
    for (int edit = 0; edit < round % 4; ++edit)
      text.replace(random() % text.size(), random() % 3, random() % 2,
                   marks[random() % marks.size()]);
    const std::optional<Node> element = parse_plain_element({.text = text});
    if (!element) continue;
    ++accepted;
    Diagnostics diagnostics;
    const Node root = parse_toml(text + "\n# \u00e9 is not plain", diagnostics).root;
    ASSERT_EQ(diagnostics.error_count(), 0) << text;
    ASSERT_EQ(written(parse_toml(text, diagnostics).root), written(root)) << text;
  }
  EXPECT_GT(accepted, 6000);
  EXPECT_FALSE(parse_plain_element({.text = sample + "\n# \u00e9 is not plain"}));
}

TEST(Settings, AreReadWhateverIsWrongWithHostsAndSubnets) {
  const std::string rest = "[[host]]\nx = [\n[[port]]\ninterface = 'eth0'\n[[subnet]]\ncidr = 1\n";
  const std::optional<Config> settings = parse_settings(rest + "[server]\ndata-dir = '/srv'");
  ASSERT_TRUE(settings);
  EXPECT_EQ(settings->server.data_dir, "/srv");
  EXPECT_EQ(settings->ports.size(), 1);
  EXPECT_FALSE(parse_settings(rest + "[sever]\ndata-dir = '/srv'"));
}

}  // namespace
}  // namespace leasehold::config
