#include "control/cluster/etcd.h"

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "lease-db/bytes.h"

namespace leasehold::etcd {
namespace {

using Json = nlohmann::json;

// gRPC's status codes.
enum class Code : uint8_t { ok = 0, unknown = 2, not_found = 5, out_of_range = 11 };

// A large request or answer takes longer than a small one.
constexpr size_t least_bytes_per_ms = 500;

std::string encoded(std::string_view bytes) {
  return absl::Base64Escape({bytes.data(), bytes.size()});
}

std::string bytes_in(const Json& object, const char* field) {
  std::string bytes;
  const auto found = object.find(field);
  if (found != object.end() && !absl::Base64Unescape(found->get_ref<const std::string&>(), &bytes))
    throw Failure(fmt::format("its {} is not base64", field));
  return bytes;
}

// The gateway writes 64-bit numbers as strings, and leaves out zeros.
int64_t number_in(const Json& object, const char* field) {
  return std::strtoll(object.value(field, "0").c_str(), nullptr, 10);
}

// Requests are formatted by hand, since base64 needs no escaping and a megabyte is common.
std::string fields_of(const Keys& keys) {
  return fmt::format(R"("key":"{}","range_end":"{}")", encoded(keys.first), encoded(keys.end));
}

std::string json_of(const CreatedAt& test) {
  return fmt::format(R"({{{},"target":"CREATE","create_revision":{}}})", fields_of({test.key}),
                     test.revision);
}

std::string json_of(const HasValue& test) {
  return fmt::format(R"({{{},"target":"VALUE","value":"{}"}})", fields_of({test.key}),
                     encoded(test.value));
}

std::string json_of(const UnchangedSince& test) {
  return fmt::format(R"({{{},"target":"MOD","result":"LESS","mod_revision":{}}})",
                     fields_of(test.keys), test.revision + 1);
}

std::string json_of(const Get& get) {
  return fmt::format(R"({{"request_range":{{{},"limit":{}}}}})", fields_of(get.keys), get.limit);
}

std::string json_of(const Put& put) {
  return fmt::format(R"({{"request_put":{{"key":"{}","value":"{}","lease":"{}"}}}})",
                     encoded(put.key), encoded(put.value), put.lease);
}

std::string json_of(const Erase& erase) {
  return fmt::format(R"({{"request_delete_range":{{{}}}}})", fields_of(erase.keys));
}

template <class Variant>
std::string list_of(const std::vector<Variant>& items) {
  std::string list;
  for (const Variant& item : items) {
    if (!list.empty()) list += ',';
    list += std::visit([](const auto& each) { return json_of(each); }, item);
  }
  return list;
}

std::string read_password(const std::string& path) {
  std::ifstream file(path);
  std::string line;
  if (!std::getline(file, line)) {
    throw Error(
        fmt::format("{}: cannot read a password; password-file names a file of one line", path));
  }
  if (line.starts_with("\xef\xbb\xbf")) line.erase(0, 3);
  if (line.ends_with('\r')) line.pop_back();
  return line;
}

}  // namespace

Keys Keys::under(std::string prefix) {
  std::string end = prefix;
  ++end.back();
  return {std::move(prefix), std::move(end)};
}

Access::Access(const ClusterConfig& config) : urls(config.etcd), user(config.user) {
  for (const std::string& url : urls) {
    api::Endpoint endpoint = api::Endpoint::parse(url).value();
    endpoint.ca_file = config.ca_file;
    endpoint.certificate_file = config.certificate_file;
    endpoint.key_file = config.key_file;
    members.emplace_back(std::move(endpoint));
  }
  if (!user.empty()) password = read_password(config.password_file);
}

class Client::Reply {
 public:
  explicit Reply(const api::Response& response) : body(Json::parse(response.body, nullptr, false)) {
    if (!body.is_object()) {
      code = Code::unknown;
      message = fmt::format("HTTP {}: {}", response.status, response.body.substr(0, 120));
    } else if (body.contains("error")) {
      // That of a streaming call is nested.
      const Json& error = body["error"].is_object() ? body["error"] : body;
      code = static_cast<Code>(error.value("code", error.value("grpc_code", 2)));
      message = error.value("message", "");
    }
  }

  // Whether another member would say the same.
  bool is_final() const {
    return code == Code::ok || code == Code::not_found || code == Code::out_of_range;
  }
  bool asks_for_login() const {
    return message.find("auth token") != std::string::npos ||
           message.find("auth store is old") != std::string::npos;
  }
  const Json& expected() const {
    if (code != Code::ok) throw Failure(message);
    return body;
  }

  Json body;
  Code code = Code::ok;
  std::string message;
};

Client::Reply Client::post(const char* path, const std::string& body) {
  api::Request request{.method = "POST", .path = path, .body = body};
  if (!token_.empty()) request.headers["authorization"] = token_;
  const api::Duration patience = patience_ + api::Duration(body.size() / least_bytes_per_ms);
  return Reply(access_.members[member_].send_on(connection_, request, patience));
}

void Client::log_in() {
  token_.clear();
  const Json credentials{{"name", access_.user}, {"password", access_.password}};
  // Checking a password is slow by design.
  const api::Request request{
      .method = "POST",
      .path = "/v3/auth/authenticate",
      .body = credentials.dump(-1, ' ', false, Json::error_handler_t::replace)};
  const Reply reply(access_.members[member_].send_on(connection_, request, 4 * patience_));
  if (reply.code != Code::ok) {
    throw Failure(fmt::format("{}: user {} cannot log in: {}", access_.urls[member_], access_.user,
                              reply.message));
  }
  token_ = reply.body.value("token", "");
}

Client::Reply Client::call_member(const char* path, const std::string& body) {
  if (token_.empty() && !access_.user.empty()) log_in();
  Reply reply = post(path, body);
  if (!reply.asks_for_login()) return reply;
  log_in();
  return post(path, body);
}

Client::Reply Client::call(const char* path, const std::string& body) {
  std::vector<std::string> causes;
  // A kept connection may have died of old age, so its member gets a second try.
  const size_t count = access_.members.size();
  for (size_t tries = count + (connection_ ? 1 : 0); tries != 0; --tries) {
    try {
      Reply reply = call_member(path, body);
      if (reply.is_final()) return reply;
      causes.push_back(fmt::format("{}: {}", access_.urls[member_], reply.message));
    } catch (const Error& failure) {
      causes.emplace_back(failure.what());
    }
    connection_.reset();
    member_ = (member_ + 1) % count;
  }
  causes.erase(causes.begin(), causes.end() - static_cast<ptrdiff_t>(count));
  std::ranges::sort(causes);
  throw Failure(to_printable(bytes_of(fmt::to_string(fmt::join(causes, "; ")))));
}

Outcome Client::run(const Transaction& transaction) {
  const Reply reply =
      call("/v3/kv/txn", fmt::format(R"({{"compare":[{}],"success":[{}],"failure":[{}]}})",
                                     list_of(transaction.when), list_of(transaction.then),
                                     list_of(transaction.otherwise)));
  try {
    const Json& body = reply.expected();
    Outcome outcome{body.value("succeeded", false), number_in(body.at("header"), "revision")};
    if (!body.contains("responses")) return outcome;
    for (const Json& response : body["responses"]) {
      const auto range = response.find("response_range");
      if (range == response.end() || !range->contains("kvs")) continue;
      for (const Json& each : (*range)["kvs"]) {
        outcome.records.push_back({bytes_in(each, "key"), bytes_in(each, "value"),
                                   number_in(each, "create_revision"),
                                   number_in(each, "mod_revision"), number_in(each, "lease")});
      }
    }
    return outcome;
  } catch (const Json::exception&) {
    throw Failure(access_.urls[member_] + " does not answer as etcd does");
  }
}

Lease Client::grant(std::chrono::seconds time) {
  const Reply reply = call("/v3/lease/grant", fmt::format(R"({{"TTL":{}}})", time.count()));
  const Lease lease{number_in(reply.expected(), "ID"),
                    std::chrono::seconds(number_in(reply.body, "TTL"))};
  if (lease.id == 0) throw Failure(access_.urls[member_] + " does not answer as etcd does");
  return lease;
}

bool Client::keep_alive(LeaseId lease) {
  const Reply reply = call("/v3/lease/keepalive", fmt::format(R"({{"ID":"{}"}})", lease));
  return number_in(reply.body.value("result", Json::object()), "TTL") > 0;
}

void Client::revoke(LeaseId lease) {
  call("/v3/kv/lease/revoke", fmt::format(R"({{"ID":"{}"}})", lease));
}

// It is no failure if somebody has compacted further already.
void Client::compact(Revision revision) {
  call("/v3/kv/compaction", fmt::format(R"({{"revision":{}}})", revision));
}

}  // namespace leasehold::etcd
