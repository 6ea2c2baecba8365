#include "control/server/versions/webhook_urls.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/json.h"
#include "base/text.h"
#include "control/server/change_rejected.h"
#include "control/server/commit/committer.h"
#include "control/server/versions/config_store.h"

namespace leasehold::server {
namespace {

// {PLACEHOLDER: {"url": URL, "version": the last that has it}}
constexpr std::string_view urls_key = "secret/webhook-urls";
// No text up to this version shows a URL. It spares each start the reading of them all.
constexpr std::string_view hidden_until_key = "config/urls-hidden-until";

Json stored_urls(const Store& store) {
  const std::optional<std::string> document = store.document(urls_key);
  return document ? Json::parse(*document) : Json::object();
}

uint32_t hidden_until(const Store& store) {
  return parse_decimal<uint32_t>(store.document(hidden_until_key).value_or("")).value_or(0);
}

// Adds the URLs of a version, and drops those whose versions are all gone.
void put_urls(WriteBatch& batch, const Store& store, const config::UrlsByPlaceholder& urls,
              uint32_t version) {
  const Json before = stored_urls(store);
  if (before.empty() && urls.empty()) return;
  const std::vector<FileVersion> kept = config_store::versions(store);
  Json after = Json::object();
  for (const auto& [placeholder, entry] : before.items()) {
    if (!kept.empty() && entry.at("version") >= kept.front().version) after[placeholder] = entry;
  }
  for (const auto& [placeholder, url] : urls) {
    if (!after.contains(placeholder) || after[placeholder].at("version") < version)
      after[placeholder] = {{"url", url}, {"version", version}};
  }
  if (after != before) batch.put(std::string(urls_key), to_text(after));
}

std::string_view url_of(const config::NotifyConfig& consumer) {
  const auto* webhook = std::get_if<config::WebhookSinkConfig>(&consumer.sink);
  return webhook != nullptr ? webhook->url : std::string_view();
}

std::string unknown_url(std::string_view placeholder) {
  return fmt::format(
      "this server does not know the URL that {} stands for, as after a restore or on another "
      "server; write the whole URL in webhook, and apply that",
      placeholder);
}

}  // namespace

std::optional<std::string> WebhookUrls::hide(std::string_view text) const {
  std::optional<config::HiddenUrls> hidden = config::hide_urls(text);
  if (!hidden) return std::nullopt;
  const std::scoped_lock lock(mutex_);
  seen_.merge(hidden->urls);
  return std::move(hidden->text);
}

std::string WebhookUrls::reveal(const std::string& url) const {
  if (std::optional<std::string> found = find(url)) return std::move(*found);
  throw Error(unknown_url(url));
}

std::optional<std::string> WebhookUrls::find(std::string_view url) const {
  if (!config::is_placeholder(url)) return std::string(url);
  if (const std::scoped_lock lock(mutex_); seen_.contains(url)) return seen_.find(url)->second;
  const Json stored = stored_urls(store_);
  const auto entry = stored.find(url);
  if (entry == stored.end()) return std::nullopt;
  return entry->at("url").get<std::string>();
}

// Those that are known.
config::UrlsByPlaceholder WebhookUrls::urls_of(const config::Config& config) const {
  config::UrlsByPlaceholder urls;
  for (const config::NotifyConfig& consumer : config.notify) {
    const std::string url = find(url_of(consumer)).value_or("");
    if (const auto placeholder = config::placeholder_for(url)) urls[*placeholder] = url;
  }
  return urls;
}

void WebhookUrls::load(std::string_view own_file, uint32_t file_version) {
  hide(own_file);
  are_texts_hidden_ = hidden_until(store_) >= file_version;
  if (!are_texts_hidden_) hide(config_store::text_as_stored(store_, file_version).value_or(""));
}

// One that is in force already is no reason to refuse a change of something else.
void WebhookUrls::check(const config::Config& next, const config::Config& in_force) const {
  std::vector<std::string> errors;
  for (const config::NotifyConfig& consumer : next.notify) {
    const std::string_view url = url_of(consumer);
    if (find(url) || std::ranges::count(in_force.notify, url, url_of) != 0) continue;
    errors.push_back(fmt::format("consumer {}: {}", in_quotes(consumer.name), unknown_url(url)));
  }
  if (!errors.empty()) throw ChangeRejected(errors);
}

void WebhookUrls::put(WriteBatch& batch, const config::Config& next, uint32_t version) const {
  put_urls(batch, store_, urls_of(next), version);
  if (are_texts_hidden_) batch.put(std::string(hidden_until_key), std::to_string(version));
}

void WebhookUrls::tidy(Committer& committer, const config::Config& in_force,
                       uint32_t file_version) {
  if (!are_texts_hidden_) rewrite_earlier_texts(committer, file_version);
  are_texts_hidden_ = true;
  WriteBatch batch;
  put_urls(batch, store_, urls_of(in_force), file_version);
  if (!batch.documents.empty()) committer.store(std::move(batch));
}

// A commit for each, since they may be large.
void WebhookUrls::rewrite_earlier_texts(Committer& committer, uint32_t file_version) const {
  const uint32_t done = hidden_until(store_);
  for (const FileVersion& each : config_store::versions(store_)) {
    if (each.version <= done) continue;
    std::optional<config::HiddenUrls> hidden =
        config::hide_urls(config_store::text_as_stored(store_, each.version).value_or(""));
    if (!hidden) continue;
    WriteBatch batch;
    put_urls(batch, store_, hidden->urls, each.version);
    config_store::put_text(batch, each.version, std::move(hidden->text));
    committer.store(std::move(batch));
  }
  WriteBatch batch;
  batch.put(std::string(hidden_until_key), std::to_string(file_version));
  committer.store(std::move(batch));
}

}  // namespace leasehold::server
