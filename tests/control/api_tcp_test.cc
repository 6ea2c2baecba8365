#include <fmt/core.h>
#include <gmock/gmock.h>
#include <netinet/in.h>
#include <pwd.h>

#include <future>

#include "control/http/tcp_socket.h"
#include "tests/control/api_fixture.h"

namespace leasehold::api {
namespace {

using namespace std::chrono_literals;
using http::AccessRole;
using testing::HasSubstr, testing::ThrowsMessage;

auto fails_with(const std::string& words) { return ThrowsMessage<Error>(HasSubstr(words)); }

class OverTcp : public ApiFixture {
 protected:
  OverTcp() {
    router.add("POST", "/v1/echo",
               [](const HttpRequest& sent) { return HttpResponse{.body = sent.body}; });
  }

  void certify(const std::string& name, const std::string& common_name = "api") {
    endpoint.tls = true;
    endpoint.ca_file = temporary.path() + "/crt";
    const std::string key_file = temporary.path() + "/key";
    const std::string command = fmt::format(
        "openssl req -x509 -newkey ed25519 -nodes -subj /CN={} -addext subjectAltName={} "
        "-keyout '{}' -out '{}' 2>/dev/null",
        common_name, name, key_file, endpoint.ca_file);
    ASSERT_EQ(std::system(command.c_str()), 0);  // NOLINT(cert-env33-c)
    access.credentials.tls = http::TlsContext::for_server(endpoint.ca_file, key_file);
  }

  void listen(http::ServerLimits limits = {}) {
    start(limits);
    endpoint.port = server->listen(access);
  }

  http::HttpConnection connect() const {
    Descriptor client_end(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const sockaddr_in address{AF_INET, htons(endpoint.port), {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(
        ::connect(client_end.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
        0);
    return http::HttpConnection(std::move(client_end));
  }

  http::HttpConnection begin_echo(std::string_view headers) const {
    http::HttpConnection connection = connect();
    connection.write(fmt::format("POST /v1/echo HTTP/1.1\r\nAuthorization: Bearer {}\r\n{}\r\n\r\n",
                                 token, headers),
                     60s);
    return connection;
  }

  static std::string heard_on(http::HttpConnection& connection) {
    std::array<char, 4096> answer{};
    return {answer.data(), connection.read_some(answer, http::HttpConnection::Clock::now() + 60s)};
  }

  HttpResponse echo(std::string body = {}) const {
    return http::HttpClient(endpoint).send({.method = "POST",
                                            .path = "/v1/echo",
                                            .headers = {{"authorization", "Bearer " + token}},
                                            .body = std::move(body)});
  }

  std::string token = "0123456789abcdef";
  http::TcpAccess access{.address = "127.0.0.1",
                         .credentials = {.tokens = {{"ci", token, AccessRole::admin}}}};
  http::HttpEndpoint endpoint{.host = "127.0.0.1"};
};

TEST(Url, GivesHostPortAndPath) {
  EXPECT_EQ(http::HttpEndpoint::parse("HTTPS://hooks.example"),
            (http::HttpEndpoint{true, "hooks.example", 443, "/"}));
  EXPECT_EQ(http::HttpEndpoint::parse("http://[::1]:81/a?b=c:d#e"),
            (http::HttpEndpoint{false, "::1", 81, "/a?b=c:d"}));
  EXPECT_EQ(http::HttpEndpoint::parse("http://[::1]?b"),
            (http::HttpEndpoint{false, "::1", 80, "/?b"}));
  for (const char* bad :
       {"", "http:", "http://", "ftp://a", "a:80", "http://a:", "http://a:0", "http://a:65536",
        "http://::1", "http://[a]", "http://me:secret@a", "http://a/b c", "http://a/\r\n"}) {
    EXPECT_FALSE(http::HttpEndpoint::parse(bad)) << bad;
  }
}

TEST_F(OverTcp, LargeBodyCrossesTlsUnchanged) {
  certify("DNS:localhost");
  listen();
  endpoint.host = "localhost";
  const std::string body(5'000'000, 'b');
  EXPECT_TRUE(echo(body).body == body);
}

TEST_F(OverTcp, CertificateMustBeTrustedAndForTheHost) {
  certify("DNS:other.example");
  listen();
  EXPECT_THAT([&] { echo(); }, fails_with("IP address mismatch"));
  endpoint.host = "localhost";
  EXPECT_THAT([&] { echo(); }, fails_with("hostname mismatch"));
  endpoint.ca_file.clear();
  EXPECT_THAT([&] { echo(); }, fails_with("self-signed"));
}

TEST_F(OverTcp, CommonNameCountsIfTheCertificateListsOnlyAddresses) {
  certify("IP:127.0.0.1", "localhost");
  listen();
  endpoint.host = "localhost";
  EXPECT_EQ(echo().status, 200U);
}

TEST_F(OverTcp, OnlyTheWholeTokenIsAccepted) {
  listen();
  EXPECT_EQ(echo().status, 200U);
  for (const char* wrong : {"", "0123456789abcde", "0123456789abcdef0", "0123456789ABCDEF"}) {
    token = wrong;
    EXPECT_EQ(echo(std::string(1'000'000, 'b')).status, 401U) << wrong;
  }
}

TEST_F(OverTcp, StrangerIsRefusedBeforeItsBody) {
  listen();
  http::HttpConnection connection = connect();
  connection.write("POST /v1/echo HTTP/1.1\r\nContent-Length: 1000000\r\n\r\n", 60s);
  std::array<char, 4096> answer{};
  connection.read_some(answer, http::HttpConnection::Clock::now() + 60s);
  EXPECT_THAT(answer.data(), testing::StartsWith("HTTP/1.1 401 "));
  EXPECT_THAT(answer.data(), HasSubstr("www-authenticate: Bearer\r\n"));
}

TEST_F(OverTcp, ProxyVariablesAreIgnoredAndRedirectsAreNotFollowed) {
  router.add("GET", "/v1/moved", [](const HttpRequest&) {
    return HttpResponse{.status = 302, .headers = {{"location", "/v1/leases"}}};
  });
  const Descriptor proxy = http::listen_tcp("127.0.0.1", 0);
  setenv("http_proxy", fmt::format("http://127.0.0.1:{}", http::port_of(proxy)).c_str(), 1);
  unsetenv("no_proxy");
  unsetenv("NO_PROXY");
  listen();
  EXPECT_EQ(http::HttpClient(endpoint, 5s)
                .send({.path = "/v1/moved", .headers = {{"authorization", "Bearer " + token}}})
                .status,
            302U);
  unsetenv("http_proxy");
}

TEST_F(OverTcp, CrowdLeavesTheUnixSocketFree) {
  listen({.connections = 1, .request_time = 1h});
  const http::HttpConnection idle = connect();
  EXPECT_EQ(echo().status, 503U);
  EXPECT_EQ(client.send({.path = "/v1/leases"}).status, 200U);
}

TEST_F(OverTcp, AuthorIsTheTokensNameOrTheSocketsUserWhateverTheClientSays) {
  router.add("GET", "/v1/me",
             [](const HttpRequest& sent) { return HttpResponse{.body = sent.author}; });
  listen();
  const HttpRequest request{.path = "/v1/me",
                            .query = {{"author", "bob"}},
                            .headers = {{"authorization", "Bearer " + token}, {"author", "bob"}},
                            .author = "bob"};
  EXPECT_EQ(http::HttpClient(endpoint).send(request).body, "ci");
  EXPECT_THAT(client.send(request).body, testing::EndsWith(getpwuid(geteuid())->pw_name));
}

TEST_F(OverTcp, PatchWithIfMatchGetsItsStatusAndEtag) {
  router.add("PATCH", "/v1/echo", [](const HttpRequest& sent) {
    return HttpResponse{
        .status = 412, .body = sent.body, .headers = {{"etag", sent.headers.at("if-match")}}};
  });
  start();
  const HttpResponse response = client.send(
      {.method = "PATCH", .path = "/v1/echo", .headers = {{"if-match", "\"7\""}}, .body = "{}"});
  EXPECT_EQ(response.status, 412U);
  EXPECT_EQ(response.body, "{}");
  EXPECT_EQ(response.headers.at("etag"), "\"7\"");
}

TEST_F(OverTcp, LesserRoleIsRefusedBeforeItsBody) {
  access.credentials.tokens[0].role = AccessRole::hosts;
  listen();
  http::HttpConnection connection = begin_echo("Content-Length: 1000000");
  EXPECT_THAT(heard_on(connection), testing::StartsWith("HTTP/1.1 403 "));
  EXPECT_THAT(echo().body, HasSubstr("has the role hosts, and POST /v1/echo needs admin"));
}

TEST_F(OverTcp, ReaderMaySendNoBodyEvenWhereThereIsNoRoute) {
  access.credentials.tokens[0].role = AccessRole::read;
  listen();
  HttpRequest request{
      .method = "POST", .path = "/nowhere", .headers = {{"authorization", "Bearer " + token}}};
  EXPECT_EQ(http::HttpClient(endpoint).send(request).status, 404U);
  request.body = "b";
  EXPECT_EQ(http::HttpClient(endpoint).send(request).status, 403U);
}

TEST_F(OverTcp, TokenThatIsRevokedWhileItsBodyComesIsRefused) {
  listen();
  http::HttpConnection connection = begin_echo("Content-Length: 1\r\nExpect: 100-continue");
  ASSERT_THAT(heard_on(connection), testing::StartsWith("HTTP/1.1 100 "));
  server->renew({});
  connection.write("b", 60s);
  EXPECT_THAT(heard_on(connection), testing::StartsWith("HTTP/1.1 401 "));
}

TEST_F(OverTcp, StreamIsCutShortOnceItsTokenWouldNotOpenIt) {
  router.add("GET", "/v1/stream", [this, first = access.credentials](const HttpRequest& request) {
    http::TcpCredentials next = first;
    if (request.parameter("lower")) next.tokens[0].role = AccessRole::read;
    return HttpResponse{.produce = [this, next](http::Stream& out) {
      server->renew(next);
      out.write("secret");
    }};
  });
  listen();
  HttpRequest request{.path = "/v1/stream", .headers = {{"authorization", "Bearer " + token}}};
  EXPECT_EQ(http::HttpClient(endpoint).send(request).body, "secret");

  request.query = {{"lower", "true"}};
  std::string heard;
  const auto hear = [&](std::string_view piece) { return !heard.append(piece).empty(); };
  EXPECT_THAT([&] { http::HttpClient(endpoint).send(request, hear); },
              fails_with("no whole answer"));
  EXPECT_EQ(heard, "");
}

TEST_F(OverTcp, SilentServerIsGivenUpOnOrInterrupted) {
  const Descriptor silent = http::listen_tcp("127.0.0.1", 0);
  endpoint.port = http::port_of(silent);
  for (const bool tls : {false, true}) {
    endpoint.tls = tls;
    std::stop_source stop;
    auto sent = std::async(
        [&] { http::HttpClient(endpoint, 1h).send({.path = "/"}, {}, stop.get_token()); });
    const Descriptor accepted(accept(silent.get(), nullptr, nullptr));
    stop.request_stop();
    EXPECT_THROW(sent.get(), Error);
  }
  for (const bool tls : {false, true}) {
    endpoint.tls = tls;
    EXPECT_THAT([&] { http::HttpClient(endpoint, 50ms).send({.path = "/"}); },
                fails_with("timed out"));
  }
}

}  // namespace
}  // namespace leasehold::api
