#pragma once

#include <mutex>

#include "control/config/config.h"
#include "control/config/hidden_urls.h"
#include "control/server/commit/write_batch.h"

namespace leasehold::server {

class Committer;

// The URLs that the placeholders in the versions' texts stand for. The store has each once, apart
// from those texts, for as long as a version needs it. A cluster shares them, and a backup leaves
// them out.
class WebhookUrls {
 public:
  explicit WebhookUrls(const Store& store) : store_(store) {}

  // These two are for any thread. The first returns the text as it is to be stored, if that
  // differs, and remembers its URLs.
  std::optional<std::string> hide(std::string_view text) const;
  // The URL to send to. Throws Error for a placeholder that is not known.
  std::string reveal(const std::string& url) const;

  // The rest is for one change at a time. The server's own file has what a backup lacks.
  void load(std::string_view own_file, uint32_t file_version);
  // Throws ChangeRejected if `next` brings a placeholder that is not known.
  void check(const config::Config& next, const config::Config& in_force) const;
  // For the batch that stores `next` as this version.
  void put(WriteBatch& batch, const config::Config& next, uint32_t version) const;
  // Stores the URLs in force that have become known, and takes the URLs out of the texts that an
  // earlier release stored.
  void tidy(Committer& committer, const config::Config& in_force, uint32_t file_version);

 private:
  std::optional<std::string> find(std::string_view url) const;
  config::UrlsByPlaceholder urls_of(const config::Config& config) const;
  void rewrite_earlier_texts(Committer& committer, uint32_t file_version) const;

  const Store& store_;
  bool are_texts_hidden_ = false;

  mutable std::mutex mutex_;
  mutable config::UrlsByPlaceholder seen_;
};

}  // namespace leasehold::server
