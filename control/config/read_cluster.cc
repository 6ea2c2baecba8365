#include "control/api/endpoint.h"
#include "control/config/readers.h"

namespace leasehold {
namespace {

constexpr size_t max_name_bytes = 64;
constexpr size_t max_members = 16;
// Workers count in whole seconds, and a session must outlast one slow keep-alive.
constexpr Seconds least_takeover_time = 3;
constexpr Seconds most_takeover_time = 600;
constexpr uint64_t least_log_bytes = 64 << 10;
// Half of etcd's default quota.
constexpr uint64_t most_log_bytes = uint64_t{1} << 30;

// It becomes part of etcd's keys.
std::string as_name(const Node& node) {
  std::string name = as_line(node);
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '.' || letter == '_';
  };
  if (name.size() > max_name_bytes || !std::ranges::all_of(name, is_allowed))
    reject(node, "is not a name", "use at most 64 letters, digits, dots, dashes and underscores");
  return name;
}

std::string as_etcd_url(const Node& node) {
  const std::string url = as_line(node);
  if (url.find('@') != std::string::npos) {
    reject({.kind = node.kind, .line = node.line, .key = node.key, .text = "…@…"},
           "holds a password, and this file is stored and shown", "use user and password-file");
  }
  if (url.find(',') != std::string::npos)
    reject(node, "holds several URLs", R"(write a list, like ["http://a:2379", "http://b:2379"])");
  const auto endpoint = api::Endpoint::parse(url);
  if (!endpoint || endpoint->path != "/")
    reject(node, "is not the URL of an etcd member", R"(write it like "http://10.0.0.5:2379")");
  return endpoint->origin();
}

bool is_plain(const std::string& url) { return url.starts_with("http:"); }

std::vector<std::string> as_members(const Node& node) {
  std::vector<std::string> urls;
  for (const Node& item : items_of(node)) urls.push_back(as_etcd_url(item));
  if (urls.empty() || urls.size() > max_members)
    reject(node, "is no list of etcd's members", "give the client URLs of 1 to 16");
  if (std::ranges::any_of(urls, is_plain) && !std::ranges::all_of(urls, is_plain))
    reject(node, "mixes http:// and https://", "write each URL with the same");
  return urls;
}

Seconds as_takeover_time(const Node& node) {
  const Seconds time = as_duration(node);
  if (time < least_takeover_time || time > most_takeover_time)
    reject(node, "is out of range", "give 3s to 10m");
  return time;
}

uint64_t as_log_size(const Node& node) {
  const uint64_t bytes = as_size(node);
  if (bytes < least_log_bytes || bytes > most_log_bytes)
    reject(node, "is out of range", "give 64KiB to 1GiB");
  return bytes;
}

void read_pair(Table& table, std::string_view key, std::string& value, std::string_view other_key,
               std::string& other_value) {
  if (table.find(key) == nullptr && table.find(other_key) == nullptr) return;
  table.require(key, value, as_line);
  table.require(other_key, other_value, as_line);
}

}  // namespace

std::optional<ClusterConfig> read_cluster(Table& file) {
  const Node* node = file.find("cluster");
  if (node == nullptr) return std::nullopt;
  Table table(*node, "[cluster]", file.diagnostics());
  ClusterConfig cluster;
  table.require("name", cluster.name, as_name);
  table.require("node", cluster.node, as_name);
  table.require("etcd", cluster.etcd, as_members);
  table.read("ca-file", cluster.ca_file, as_line);
  read_pair(table, "certificate-file", cluster.certificate_file, "key-file", cluster.key_file);
  read_pair(table, "user", cluster.user, "password-file", cluster.password_file);
  table.forbid("password", "is a secret, and this file is stored and shown",
               "put it in a file of its own, and name that with password-file");
  table.read("takeover-time", cluster.takeover_time, as_takeover_time);
  table.read("log-size", cluster.log_bytes, as_log_size);
  if (std::ranges::any_of(cluster.etcd, is_plain)) {
    for (const std::string_view key : {"ca-file", "certificate-file"})
      table.forbid(key, "has no effect on an http:// URL", "write each URL with https://");
  }
  table.finish();
  return cluster;
}

}  // namespace leasehold
