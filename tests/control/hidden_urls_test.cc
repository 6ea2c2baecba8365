#include "control/config/hidden_urls.h"

#include <fmt/core.h>

#include <random>

#include "control/server/versions/config_store.h"
#include "tests/control/config_fixture.h"
#include "tests/support/test_server.h"

namespace leasehold::test {
namespace {

using config::with_urls_hidden;
using testing::HasSubstr, testing::Not, testing::ThrowsMessage;
namespace config_store = server::config_store;

const std::string secret_url = "https://hooks.example/T0/s3cret?key=s3cret&a=b";

std::string consumer_of(const std::string& url) {
  return fmt::format("[[notify]]\nname = 'hook'\nwebhook = '{}'\n", url);
}

std::string first_url(const config::Config& config) {
  return std::get<config::WebhookSinkConfig>(config.notify.at(0).sink).url;
}

// A stored version must find its URL in every later release.
TEST(HiddenUrls, PlaceholderKeepsTheOriginAndNeverChanges) {
  EXPECT_EQ(config::placeholder_for(secret_url), "https://hooks.example/(hidden-f07b47db3c01fe25)");
  for (const char* url : {"http://a?s", "http://a/#s", "http://[::1]:81/s"})
    EXPECT_TRUE(config::is_placeholder(config::placeholder_for(url).value())) << url;
  for (const char* url : {"http://a", "https://a:8443/", "a/b", ""})
    EXPECT_EQ(config::placeholder_for(url), std::nullopt) << url;
}

TEST(HiddenUrls, EverySpellingIsHiddenAndKeepsItsLines) {
  const std::string keys[] = {"webhook = ",           "webhook=",
                              "\"webhook\"\t= ",      "'webhook' = ",
                              R"("web\u0068ook" = )", R"("\U00000077ebhook" = )"};
  const std::string values[] = {
      '"' + secret_url + '"', '\'' + secret_url + '\'', "'''\n" + secret_url + "'''",
      R"("https://hooks.example/T0/s3cret?key=s3cret\u0026a=b")",
      "\"\"\"https://hooks.example/T0/\\\r\n   s3cret?key=s3cret&a=b\"\"\""};
  const std::string files[] = {
      v4_file + "[[notify]]\nname = 'a'\n{}",
      "\xEF\xBB\xBF[[ notify ]] # it's\r\n  {} # \"\r\nname = \"#'\\\"\"\r\n" + v4_file,
      "[notify]\nname = 'a'\n{}\n" + v4_file,
      "notify = [\n{{name = 'a', {}}},\n]\n" + v4_file,
      v4_file + "[[\"not\\u0069fy\"]]\nname = 'a'\n{}",
      "\"not\\u0069fy\" = [{{name = 'a', {}}}]\n" + v4_file,
      "notify.name = 'a'\nnotify.{}\n" + v4_file};
  for (const std::string& file : files) {
    for (const std::string& key : keys) {
      for (const std::string& value : values) {
        const std::string text = fmt::format(fmt::runtime(file), key + value);
        ASSERT_EQ(first_url(valid_config(text)), secret_url);
        const config::HiddenUrls hidden = config::hide_urls(text).value();
        EXPECT_THAT(hidden.text, Not(HasSubstr("s3cret")));
        EXPECT_EQ(hidden.urls.at(first_url(valid_config(hidden.text))), secret_url);
        EXPECT_EQ(std::ranges::count(hidden.text, '\n'), std::ranges::count(text, '\n'));
        EXPECT_FALSE(config::hide_urls(hidden.text));
      }
    }
  }
}

TEST(HiddenUrls, LineThatIsCommentedOutIsHiddenAndNotKept) {
  const auto hidden = config::hide_urls(v4_file + "# [[notify]]\n#webhook = '" + secret_url + "'");
  EXPECT_THAT(hidden.value().text, Not(HasSubstr("s3cret")));
  EXPECT_THAT(hidden->urls, testing::IsEmpty());
}

TEST(HiddenUrls, MalformedUrlInACommentIsHiddenWhole) {
  for (const char* value :
       {R"("https://bob:s3cret@host/s3cret")", "'https://bob:s3/cret@host'",
        "\"https://host/s3cret", "'https://host/a@s3cret", "\"\"\"https://host?s3cret",
        "https://host/s3cret", "'host/s3cret'", R"("https://host/\s3cret")"}) {
    for (const std::string& rest : {std::string(), "\n" + v4_file, "\r\n" + v4_file}) {
      const std::string hidden = with_urls_hidden(fmt::format("# webhook = {}{}", value, rest));
      EXPECT_EQ(hidden, "# webhook = \"(hidden)\"" + rest) << value;
      EXPECT_FALSE(config::hide_urls(hidden));
    }
  }
}

TEST(HiddenUrls, WhatOnlyLooksLikeAWebhookStays) {
  for (const std::string& text :
       {v4_file + "[[host]]\nname = 'a'\nlabels = { webhook = 'http://a/b' }\n",
        "host = [{ name = 'a', labels = { webhook = 'http://a/b' } }]\n" + v4_file,
        v4_file + "[[notify]]\nexec = ['hook', \"webhook = 'http://a/b'\"]\n",
        v4_file + "[[notify]]\nexec = ['sh', '''\n# webhook = \"http://a/b\"\n''']\n"}) {
    EXPECT_EQ(with_urls_hidden(text), text);
  }
}

// Were each place searched to the line's end, this would not finish.
TEST(HiddenUrls, LongLineOfKeysIsSearchedOnce) {
  for (const char* word : {"webhook", "webhook#", "webhook=#", "webhook=http"}) {
    std::string comment = "#";
    while (comment.size() < 4'000'000) comment += word;
    EXPECT_TRUE(with_urls_hidden(comment + "\n" + consumer_of(secret_url)).starts_with(comment));
  }
}

TEST(HiddenUrls, DamagedFileIsStillValidOrNotAndShowsNoUrlIfItIs) {
  std::mt19937 random(1);
  constexpr std::string_view letters = "\"'\\#=[]{}\n\r. ";
  unsigned valid = 0;
  for (int round = 0; round < 1500; ++round) {
    std::string text = v4_file + consumer_of(secret_url) + "# webhook = \"http://b/c\"\n";
    for (int edit = 0; edit < 2; ++edit) {
      const size_t at = v4_file.size() + random() % (text.size() - v4_file.size());
      text.replace(at, random() % 2, 1, letters[random() % letters.size()]);
    }
    const config::ParsedConfig before = config::parse_config(text, "f");
    const config::ParsedConfig after = config::parse_config(with_urls_hidden(text), "f");
    ASSERT_EQ(before.ok(), after.ok()) << text;
    if (!before.ok() || before.config.notify.empty()) continue;
    ++valid;
    const std::string url = first_url(before.config);
    ASSERT_EQ(first_url(after.config), config::placeholder_for(url).value_or(url)) << text;
  }
  EXPECT_GT(valid, 50U);
}

class StoredUrls : public testing::Test {
 protected:
  std::string url_in_force() {
    return server.get().webhook_urls().reveal(first_url(*server.get().config()));
  }

  // The keys of the documents that have this text.
  std::vector<std::string> documents_with(std::string_view text) {
    std::vector<std::string> keys;
    server.store().scan_documents("", [&](std::string_view key, std::string_view value) {
      if (value.find(text) != value.npos) keys.emplace_back(key);
    });
    return keys;
  }

  const std::string subnet = "[[port]]\ninterface = 'eth0'\n[[subnet]]\ncidr = '10.0.0.0/24'\n";
  TestServer server{subnet};
};

TEST_F(StoredUrls, UrlIsKeptOnceAndGoesWithItsLastVersion) {
  server.apply(subnet + consumer_of(secret_url));
  server.apply(subnet + consumer_of(secret_url) + "# again");
  server.restart(TestServer::Stop::crash);
  EXPECT_EQ(url_in_force(), secret_url);

  for (size_t later = 0; later < config_store::versions_kept; ++later) {
    ASSERT_THAT(documents_with("s3cret"), testing::ElementsAre("secret/webhook-urls"));
    server.apply(subnet + "# " + std::to_string(later));
  }
  server.get().collect_garbage();
  EXPECT_THAT(documents_with("s3cret"), testing::IsEmpty());
}

TEST_F(StoredUrls, PlaceholderIsRefusedBehindAnotherHost) {
  server.apply(subnet + consumer_of(secret_url));
  std::string moved = config::placeholder_for(secret_url).value();
  moved.replace(moved.find("hooks"), 5, "other");
  EXPECT_THAT([&] { server.apply(subnet + consumer_of(moved)); },
              ThrowsMessage<server::ChangeRejected>(HasSubstr("write the whole URL")));
}

// Such a release may also be a node of the cluster that was active in between.
TEST_F(StoredUrls, TextsOfAnEarlierReleaseLoseTheirUrlsAndStillWork) {
  server.get().collect_garbage();
  const std::string urls[] = {"https://hooks.example/s3cret-before", secret_url};
  server::WriteBatch batch;
  server::ActiveConfigRecord active = config_store::active_config(server.store());
  for (const std::string& url : urls) {
    active.file_version = ++active.version;
    config_store::put_version(batch, server.store(), {active.version}, subnet + consumer_of(url));
  }
  config_store::put_active_config(batch, active);
  server.get().write(std::move(batch));
  ASSERT_EQ(documents_with("s3cret").size(), 2U);

  server.restart();
  const std::string former = config_store::text(server.store(), active.version - 1).value();
  EXPECT_THAT(former, Not(HasSubstr("s3cret")));
  EXPECT_EQ(url_in_force(), secret_url);
  EXPECT_FALSE(server.apply(subnet + consumer_of(secret_url)).changed);

  server.get().collect_garbage();
  EXPECT_THAT(documents_with("s3cret"), testing::ElementsAre("secret/webhook-urls"));
  server.restart();
  EXPECT_EQ(url_in_force(), secret_url);
  server.apply(former);
  EXPECT_EQ(url_in_force(), urls[0]);
}

}  // namespace
}  // namespace leasehold::test
