#include "control/cluster/etcd.h"

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "base/bytes.h"
#include "base/json.h"
#include "base/text_file.h"

namespace leasehold::cluster {
namespace {

using namespace std::chrono_literals;

// A large request or answer takes longer than a small one.
constexpr size_t least_bytes_per_ms = 500;
// A wrong password must not keep etcd busy.
constexpr auto rest_after_refusal = 2s;

// By the words of etcd's refusal.
constexpr auto remedies = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"database space exceeded",
     "etcd is over its quota: compact, defragment and disarm it, as docs/etcd.md says"},
    {"user name is empty", "give user and password-file in [cluster]"},
    {"authentication failed", "check user and password-file"},
    {"permission denied", "give a user that may read and write the prefix /leasehold/"},
    {"CommonName", "use a client certificate without a Common Name"},
    {"request is too large", "leave etcd's max-request-bytes at 1.5 MiB or more"},
    {"HTTP 404", "name a client URL of etcd, and turn on its enable-grpc-gateway"},
});

// Null if there is none, whatever `object` is.
const Json& member_of(const Json& object, const char* field) {
  static const Json none;
  const auto found = object.find(field);
  return found != object.end() ? *found : none;
}

std::string text_in(const Json& object, const char* field) {
  const Json& text = member_of(object, field);
  return text.is_string() ? text.get<std::string>() : "";
}

std::string encoded(std::string_view bytes) {
  return absl::Base64Escape({bytes.data(), bytes.size()});
}

std::string bytes_in(const Json& object, const char* field) {
  std::string bytes;
  const auto found = object.find(field);
  if (found != object.end() && !absl::Base64Unescape(found->get_ref<const std::string&>(), &bytes))
    throw EtcdError(fmt::format("its {} is not base64", field));
  return bytes;
}

// The gateway writes 64-bit numbers as strings, and leaves out zeros.
int64_t number_in(const Json& object, const char* field) {
  return std::strtoll(text_in(object, field).c_str(), nullptr, 10);
}

// Requests are formatted by hand, since base64 needs no escaping and a megabyte is common.
std::string fields_of(const KeyRange& keys) {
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
  return fmt::format(R"({{"request_range":{{{},"limit":{},"keys_only":{}}}}})", fields_of(get.keys),
                     get.limit, get.keys_only);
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
  const std::string text = read_text_file(
      path, {"a file that holds the password", 1 << 20, "larger than 1 MiB; check the path"});
  std::string line = text.substr(0, text.find('\n'));
  if (line.empty() || line.find('\0') != std::string::npos)
    throw Error(path + ": this is not a password; write it on the first line, in UTF-8");
  return line;
}

}  // namespace

KeyRange KeyRange::under(std::string prefix) {
  std::string end = prefix;
  ++end.back();
  return {std::move(prefix), std::move(end)};
}

EtcdAccess::EtcdAccess(const config::ClusterConfig& config) : urls(config.etcd), user(config.user) {
  for (const std::string& url : urls) {
    http::HttpEndpoint endpoint = http::HttpEndpoint::parse(url).value();
    endpoint.ca_file = config.ca_file;
    endpoint.certificate_file = config.certificate_file;
    endpoint.key_file = config.key_file;
    members.emplace_back(std::move(endpoint));
  }
  if (!user.empty()) password = read_password(config.password_file);
}

EtcdAccess::Login EtcdAccess::login() const {
  const std::scoped_lock lock(mutex_);
  return login_;
}

void EtcdAccess::remember(Login login) const {
  const std::scoped_lock lock(mutex_);
  login_ = std::move(login);
}

class EtcdClient::Reply {
 public:
  // gRPC's status codes.
  enum class Code : uint8_t {
    ok = 0,
    unknown = 2,
    invalid_argument = 3,
    not_found = 5,
    permission_denied = 7,
    out_of_range = 11
  };

  explicit Reply(const http::HttpResponse& response)
      : body(Json::parse(response.body, nullptr, false)) {
    // The result or error of a streaming call is nested.
    if (member_of(body.contains("result") ? body["result"] : body, "header").is_object()) return;
    const Json& error = member_of(body, "error").is_object() ? body["error"] : body;
    const Json& number = member_of(error, error.contains("code") ? "code" : "grpc_code");
    if (const Json& text = member_of(error, "message"); text.is_string() && number.is_number()) {
      code = static_cast<Code>(number.get<int>());
      message = text;
    } else if (response.ok()) {
      code = Code::unknown;
      message = "it does not answer as etcd does";
    } else {
      code = Code::unknown;
      const std::string_view line = std::string_view(response.body).substr(0, 120);
      message = fmt::format("HTTP {}: {}", response.status, line.substr(0, line.find('\n')));
    }
  }

  // Whether another member would say the same.
  bool is_final() const {
    return code == Code::ok || code == Code::not_found || code == Code::out_of_range;
  }
  bool says(std::string_view words) const { return message.find(words) != std::string::npos; }
  // Under TLS, etcd may take a request without a token for one by its own gateway's certificate.
  bool asks_for_login(bool had_token) const {
    return had_token ? says("auth token") || says("auth store is old")
                     : says("user name is empty") || says("permission denied");
  }
  std::string explained() const {
    for (const auto& [words, remedy] : remedies) {
      if (says(words)) return fmt::format("{}; {}", message, remedy);
    }
    return message;
  }
  const Json& expected() const {
    if (code != Code::ok) throw EtcdError(message);
    return body;
  }

  Json body;
  Code code = Code::ok;
  std::string message;
};

http::HttpResponse EtcdClient::send(const http::HttpRequest& request, http::Duration timeout) {
  if (!connection_) connection_.emplace();
  return access_.members[member_].send_on(*connection_, request, timeout);
}

EtcdClient::Reply EtcdClient::post(const char* path, const std::string& body,
                                   const std::string& token) {
  http::HttpRequest request{.method = "POST", .path = path, .body = body};
  if (!token.empty()) request.headers["authorization"] = token;
  const http::Duration timeout = timeout_ + http::Duration(body.size() / least_bytes_per_ms);
  return Reply(send(request, timeout));
}

// The result is empty if etcd has no user login at present.
std::string EtcdClient::replace_token(const std::string& refused) {
  EtcdAccess::Login login = access_.login();
  if (login.token != refused) return login.token;
  if (std::chrono::steady_clock::now() >= login.next_try) {
    const Json credentials{{"name", access_.user}, {"password", access_.password}};
    const http::HttpRequest request{
        .method = "POST", .path = "/v3/auth/authenticate", .body = to_text(credentials)};
    const Reply reply(send(request, 4 * timeout_));
    if (reply.code == Reply::Code::ok || reply.says("authentication is not enabled")) {
      login = {.token = text_in(reply.body, "token")};
      access_.remember(login);
      return login.token;
    }
    login.refusal = reply.explained();
    if (reply.code == Reply::Code::invalid_argument) {
      login.next_try = std::chrono::steady_clock::now() + rest_after_refusal;
      access_.remember(login);
    }
  }
  throw EtcdError(fmt::format("{}: user {} cannot log in: {}", access_.urls[member_], access_.user,
                              login.refusal));
}

// It logs in only when etcd asks, so that etcd's user login may be turned on and off meanwhile.
EtcdClient::Reply EtcdClient::call_member(const char* path, const std::string& body) {
  const std::string token = access_.login().token;
  Reply reply = post(path, body, token);
  if (!reply.asks_for_login(!token.empty()) || access_.user.empty()) return reply;
  return post(path, body, replace_token(token));
}

EtcdClient::Reply EtcdClient::call(const char* path, const std::string& body, bool may_be_denied) {
  std::vector<std::string> causes;
  const size_t first = access_.answering;
  if (std::exchange(member_, first) != first) connection_.reset();
  // A kept connection may have died of old age, so its member gets a second try.
  const size_t count = access_.members.size();
  for (size_t tries = count + (connection_ ? 1 : 0); tries != 0; --tries) {
    try {
      Reply reply = call_member(path, body);
      if (reply.is_final() || (may_be_denied && reply.code == Reply::Code::permission_denied)) {
        if (member_ != first) access_.answering = member_;
        return reply;
      }
      causes.push_back(fmt::format("{}: {}", access_.urls[member_], reply.explained()));
    } catch (const Error& failure) {
      causes.emplace_back(failure.what());
    }
    connection_.reset();
    member_ = (member_ + 1) % count;
  }
  causes.erase(causes.begin(), causes.end() - static_cast<ptrdiff_t>(count));
  std::ranges::sort(causes);
  throw EtcdError(to_printable(bytes_of(fmt::to_string(fmt::join(causes, "; ")))));
}

TxnResult EtcdClient::run(const Txn& transaction) {
  const Reply reply =
      call("/v3/kv/txn", fmt::format(R"({{"compare":[{}],"success":[{}],"failure":[{}]}})",
                                     list_of(transaction.when), list_of(transaction.then),
                                     list_of(transaction.otherwise)));
  try {
    const Json& body = reply.expected();
    TxnResult outcome{body.value("succeeded", false), number_in(body.at("header"), "revision")};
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
    throw EtcdError(access_.urls[member_] + " does not answer as etcd does");
  }
}

EtcdLease EtcdClient::grant(std::chrono::seconds time) {
  const Reply reply = call("/v3/lease/grant", fmt::format(R"({{"TTL":{}}})", time.count()));
  const EtcdLease lease{number_in(reply.expected(), "ID"),
                        std::chrono::seconds(number_in(reply.body, "TTL"))};
  if (lease.id == 0) throw EtcdError(access_.urls[member_] + " does not answer as etcd does");
  return lease;
}

bool EtcdClient::keep_alive(EtcdLeaseId lease) {
  const Reply reply = call("/v3/lease/keepalive", fmt::format(R"({{"ID":"{}"}})", lease));
  return number_in(member_of(reply.body, "result"), "TTL") > 0;
}

void EtcdClient::revoke(EtcdLeaseId lease) {
  call("/v3/kv/lease/revoke", fmt::format(R"({{"ID":"{}"}})", lease));
}

// It is no failure if somebody has compacted further already.
bool EtcdClient::compact(Revision revision) {
  const std::string body = fmt::format(R"({{"revision":{}}})", revision);
  return call("/v3/kv/compaction", body, true).code != Reply::Code::permission_denied;
}

// Any key will do that the user may read.
bool EtcdClient::keeps(Revision revision) {
  const std::string body =
      fmt::format(R"({{{},"revision":{}}})", fields_of({"/leasehold/"}), revision);
  return !call("/v3/kv/range", body).says("has been compacted");
}

}  // namespace leasehold::cluster
