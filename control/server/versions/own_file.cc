#include "control/server/versions/own_file.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <nlohmann/json.hpp>

#include "base/json.h"
#include "control/config/hidden_urls.h"
#include "control/config/merge.h"
#include "control/server/versions/config_store.h"
#include "control/server/versions/host_errors.h"

namespace leasehold::server {

std::optional<ApplyResult> apply_over(uint32_t file_version, CandidateConfig candidate,
                                      ServerControl& server) {
  struct Replaced : std::exception {};
  candidate.terms.precondition = [&] {
    if (server.file_version() != file_version) throw Replaced();
  };
  try {
    return server.apply(candidate);
  } catch (const Replaced&) {
    return std::nullopt;
  }
}

namespace own_file {
namespace {

constexpr std::string_view fingerprint_key = "node/loaded-file";
// Only while another text is in force, since the version that has it may be dropped.
constexpr std::string_view loaded_text_key = "node/loaded-text";
constexpr std::string_view drift_key = "node/drift";

std::string fingerprint(std::string_view text) {
  return std::to_string(XXH3_64bits(text.data(), text.size()));
}

// A store that has not noted it, such as a restored one, has the last file that any server loaded.
// With nothing to go by it is empty, so that every difference counts as both sides' change.
std::string loaded_text(const Store& store) {
  if (std::optional<std::string> kept = store.document(loaded_text_key)) return std::move(*kept);
  const std::optional<std::string> wanted = store.document(fingerprint_key);
  const std::vector<FileVersion> versions = config_store::versions(store);
  for (auto each = versions.rbegin(); each != versions.rend(); ++each) {
    if (!wanted && each->cause != "start" && each->cause != "reload") continue;
    std::string text = config_store::text_as_stored(store, each->version).value_or("");
    if (!wanted || fingerprint(text) == *wanted) return config::with_urls_hidden(std::move(text));
  }
  return {};
}

CandidateConfig over_changes_of_others(const CandidateConfig& file, std::string_view base,
                                       std::string_view in_force) {
  if (base == in_force) return file;
  // A start has found its errors already, such as a file that it could not include.
  if (file.parsed && *file.parsed && !(*file.parsed)->ok())
    throw ChangeRejected((*file.parsed)->errors);
  // Its errors are to have the file's own line numbers.
  if (auto alone = config::parse_config(file.text, file.file_name); !alone.ok())
    throw ChangeRejected(std::move(alone.errors));
  config::MergedText both = config::merge(base, file.text, in_force);
  for (std::string& table : both.conflicts) {
    table = fmt::format(
        "{0}: {1} was changed here and also through the API; copy it from `leasectl config`, or "
        "put the whole file into force with `leasectl apply {0}`",
        file.file_name, table);
  }
  throw_if_any(std::move(both.conflicts));
  return {.text = std::move(both.text),
          .file_name = file.file_name,
          .cause = file.cause,
          .terms = file.terms};
}

std::optional<std::string> drift_document(std::string_view in_force, const CandidateConfig& file) {
  if (file.text == in_force) return std::nullopt;
  const std::vector<config::TableChange> changes = config::shared_changes(file.text, in_force);
  if (changes.empty()) return std::nullopt;
  Json tables = Json::array();
  for (const auto& [name, in_file, served] :
       std::span(changes).first(std::min(changes.size(), Drift::max_listed))) {
    tables.push_back(
        name + (!in_file ? " is not in the file" : (served ? " differs" : " is only in the file")));
  }
  return to_text({{"file", file.file_name}, {"count", changes.size()}, {"tables", tables}});
}

}  // namespace

bool was_ever_loaded(const Store& store) { return store.document(fingerprint_key).has_value(); }

bool is_as_loaded(const Store& store, std::string_view text) {
  return store.document(fingerprint_key) == fingerprint(text);
}

void load(const CandidateConfig& file, ServerControl& server) {
  const Store& store = server.store();
  while (true) {
    const uint32_t version = server.file_version();
    const std::string in_force = config_store::text(store, version).value_or("");
    if (apply_over(version, over_changes_of_others(file, loaded_text(store), in_force), server))
      return;
  }
}

WriteBatch follow(const Store& store, std::string_view in_force, const CandidateConfig& file,
                  bool is_loaded) {
  WriteBatch batch;
  const auto set = [&](std::string_view key, std::optional<std::string> value) {
    if (store.document(key) != value) batch.documents.emplace_back(key, std::move(value));
  };
  if (is_loaded || file.text == in_force) {
    set(fingerprint_key, fingerprint(file.text));
    set(loaded_text_key, file.text != in_force ? std::optional(file.text) : std::nullopt);
  } else if (!is_as_loaded(store, in_force)) {
    set(loaded_text_key, loaded_text(store));
  }
  set(drift_key, drift_document(in_force, file));
  return batch;
}

Drift drift(const Store& store) {
  const std::optional<std::string> document = store.document(drift_key);
  if (!document) return {};
  const Json json = Json::parse(*document);
  return {json.at("file"), json.at("count"), json.at("tables")};
}

}  // namespace own_file
}  // namespace leasehold::server
