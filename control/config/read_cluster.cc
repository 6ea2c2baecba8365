#include "control/config/readers.h"
#include "control/config/schema.h"
#include "control/http/endpoint.h"

namespace leasehold::config {

namespace {

constexpr size_t max_name_bytes = 64;
constexpr size_t max_members = 16;
// Workers count in whole seconds, and a session must outlast one slow keep-alive.
constexpr Seconds least_takeover_time = 3;
constexpr Seconds most_takeover_time = 600;
constexpr Seconds longest_wait = 7 * 24 * 3600;
constexpr int64_t most_write_behind_rate = 10'000'000;
constexpr uint64_t least_log_bytes = 64 << 10;
// Half of etcd's default quota.
constexpr uint64_t most_log_bytes = uint64_t{1} << 30;

std::string as_etcd_url(const Node& node) {
  const std::string url = as_line(node);
  if (url.find('@') != std::string::npos) {
    reject({.kind = node.kind, .line = node.line, .key = node.key, .text = "…@…"},
           "holds a password, and this file is stored and shown", "use user and password-file");
  }
  if (url.find(',') != std::string::npos)
    reject(node, "holds several URLs", R"(write a list, like ["http://a:2379", "http://b:2379"])");
  const auto endpoint = http::HttpEndpoint::parse(url);
  if (!endpoint || endpoint->path != "/")
    reject(node, "is not the URL of an etcd member", R"(write it like "http://10.0.0.5:2379")");
  return endpoint->origin();
}

bool is_plain_http(const std::string& url) { return url.starts_with("http:"); }

}  // namespace

// It becomes part of etcd's keys.
std::string as_cluster_name(const Node& node) {
  std::string name = as_line(node);
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '.' || letter == '_';
  };
  if (name.size() > max_name_bytes || !std::ranges::all_of(name, is_allowed))
    reject(node, "is not a name", "use at most 64 letters, digits, dots, dashes and underscores");
  return name;
}

std::vector<std::string> as_etcd_urls(const Node& node) {
  std::vector<std::string> urls;
  for (const Node& item : items_of(node)) urls.push_back(as_etcd_url(item));
  if (urls.empty() || urls.size() > max_members)
    reject(node, "is not a list of etcd's members", "give the client URLs of 1 to 16");
  if (std::ranges::any_of(urls, is_plain_http) && !std::ranges::all_of(urls, is_plain_http))
    reject(node, "mixes http:// and https://", "write each URL with the same");
  return urls;
}

Seconds as_takeover_time(const Node& node) {
  const Seconds time = as_duration(node);
  if (time < least_takeover_time || time > most_takeover_time)
    reject(node, "is out of range", "give 3s to 10m");
  return time;
}

Seconds as_cluster_wait(const Node& node) {
  if (node.text == "off") return 0;
  if (node.text == "0" || node.text == "0s") reject(node, "is no time at all", R"(write "off")");
  const Seconds time = as_duration(node);
  if (time > longest_wait) reject(node, "is out of range", R"(give 1s to 7d, or "off")");
  return time;
}

uint32_t as_write_behind_rate(const Node& node) {
  if (node.text == "off") return 0;
  if (node.text == "0") reject(node, "is no rate", R"(write 1 for always, or "off" for never)");
  return static_cast<uint32_t>(as_integer(node, 1, most_write_behind_rate));
}

std::string as_api_url(const Node& node) {
  const auto endpoint = http::HttpEndpoint::parse(as_line(node));
  if (!endpoint || endpoint->path != "/")
    reject(node, "is not the URL of this node's API", R"(write it like "https://pxe-1:8067")");
  return endpoint->origin();
}

uint64_t as_log_size(const Node& node) {
  const uint64_t bytes = as_size(node);
  if (bytes < least_log_bytes || bytes > most_log_bytes)
    reject(node, "is out of range", "give 64KiB to 1GiB");
  return bytes;
}

bool uses_tls(const ConfigTable& /*table*/, const ClusterConfig& cluster) {
  return std::ranges::none_of(cluster.etcd, is_plain_http);
}

void read_cluster(ConfigTable& file, std::string_view key, Config& config) {
  const Node* node = file.find(key);
  if (node == nullptr) return;
  ConfigTable table(*node, "[cluster]", file.diagnostics());
  read_keys(table, cluster_keys, config.server.cluster.emplace());
  table.require_both_or_neither("certificate-file", "key-file");
  table.require_both_or_neither("user", "password-file");
  table.finish();
}

}  // namespace leasehold::config
