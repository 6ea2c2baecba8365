#include <arpa/inet.h>
#include <sys/stat.h>

#include <fstream>
#include <future>
#include <random>

#include "tests/control/api_fixture.h"

namespace leasehold::api {
namespace {

using namespace std::chrono_literals;

class Serving : public ApiFixture {
 protected:
  Serving() {
    router.add("POST", "/v1/echo/{name}", [](const HttpRequest& request) {
      return json_response({{"query", request.query}, {"body", request.body}});
    });
  }

  // Sends bytes as they are, and returns all that comes until the server hangs up.
  std::string exchange(std::string_view bytes) const {
    http::HttpConnection connection(http::connect_unix(socket));
    connection.write(bytes, 60s);
    std::string answer;
    std::array<char, 4096> piece{};
    while (const size_t size =
               connection.read_some(piece, http::HttpConnection::Clock::now() + 60s)) {
      answer.append(piece.data(), size);
    }
    return answer;
  }

  void add_stream(std::function<void(http::Stream&)> produce) {
    router.add("GET", "/v1/stream",
               [=](const HttpRequest&) { return HttpResponse{.produce = produce}; });
  }
};

TEST_F(Serving, ParametersAndALargeBodyArriveUnchanged) {
  start();
  const std::string body(1'000'000, 'b');
  const HttpResponse response = client.send({.method = "POST",
                                             .path = "/v1/echo/" + http::percent_encoded("a/b c"),
                                             .query = {{"q", "&=+% \r\n"}},
                                             .body = body});
  EXPECT_EQ(response.content_type, "application/json");
  const Json answer = Json::parse(response.body);
  EXPECT_EQ(answer["query"], (Json{{"name", "a/b c"}, {"q", "&=+% \r\n"}}));
  EXPECT_TRUE(answer["body"] == body);
}

TEST_F(Serving, ErrorsAreJsonThatNamesTheCause) {
  router.add("GET", "/v1/broken",
             [](const HttpRequest&) -> HttpResponse { throw Error("no \xff disk"); });
  start();
  const auto outcome = [&](const char* path) {
    const HttpResponse response = client.send({.path = path});
    return std::to_string(response.status) + ' ' + Json::parse(response.body).value("error", "");
  };
  EXPECT_EQ(outcome("/v1/none"), "404 the API has no path /v1/none");
  EXPECT_EQ(outcome("/v1/echo/x"), "405 /v1/echo/x does not take GET; use POST");
  EXPECT_EQ(outcome("/v1/broken"), "500 no \uFFFD disk");
  EXPECT_MENTIONS(outcome("/v1/leases?mac=%z"), "400 the URL has a %");
  EXPECT_MENTIONS(outcome("/v1/leases?host=a&host=b"), "400 the parameter host is given twice");
  EXPECT_MENTIONS(exchange("hello there\r\n\r\n"), "400 Bad Request");
}

TEST_F(Serving, OneConnectionCarriesSeveralRequestsAndChunkedBodies) {
  start();
  const std::string answer = exchange(
      "POST /v1/echo/a HTTP/1.1\r\nExpect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n"
      "2\r\non\r\n1\r\ne\r\n0\r\n\r\n"
      "POST /v1/echo/b HTTP/1.1\r\nConnection: close\r\nContent-Length: 3\r\n\r\ntwo");
  EXPECT_TRUE(answer.starts_with("HTTP/1.1 100 Continue"));
  EXPECT_MENTIONS(answer, R"("body":"one")");
  EXPECT_MENTIONS(answer, R"("body":"two")");
}

TEST_F(Serving, OversizedRequestsAreRefused) {
  start({.body_bytes = 1000});
  const HttpRequest large{
      .method = "POST", .path = "/v1/echo/x", .body = std::string(5'000'000, 'x')};
  EXPECT_MENTIONS(client.send(large).body, "the body is over the limit of 1000 bytes");
  EXPECT_EQ(client.send({.path = "/" + std::string(20'000, 'x')}).status, 431);
}

TEST_F(Serving, LargeBodiesShareOneAllowanceAndSmallOnesNeedNone) {
  start({.all_bodies_bytes = 100'000, .request_time = 1h});
  const auto post = [&](size_t bytes) {
    return client.send({.method = "POST", .path = "/v1/echo/x", .body = std::string(bytes, 'x')})
        .status;
  };
  http::HttpConnection first(http::connect_unix(socket));
  std::array<char, 4096> answer{};
  const auto await_answer = [&] {
    first.read_some(answer, http::HttpConnection::Clock::now() + 60s);
  };
  first.write("POST /v1/none HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 99000\r\n\r\n",
              60s);
  await_answer();

  EXPECT_EQ(post(20'000), 503U);
  EXPECT_MENTIONS(
      exchange("POST /v1/echo/x HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n4e20\r\n" +
               std::string(20'000, 'x')),
      "the API is busy");
  EXPECT_EQ(post(2000), 200U);

  first.write(std::string(99'000, 'x'), 60s);
  await_answer();
  EXPECT_EQ(post(100'000), 200U);
}

TEST_F(Serving, LargeBodiesAreHandledOneAtATime) {
  std::atomic<int> handlers = 0;
  router.add("POST", "/v1/count", [&](const HttpRequest&) {
    const int count = ++handlers;
    std::this_thread::sleep_for(20ms);
    --handlers;
    return HttpResponse{.body = std::to_string(count)};
  });
  start();
  const HttpRequest large{.method = "POST", .path = "/v1/count", .body = std::string(20'000, 'x')};
  std::array<std::future<HttpResponse>, 8> responses;
  for (auto& each : responses)
    each = std::async(std::launch::async, [&] { return client.send(large); });
  for (auto& each : responses) EXPECT_EQ(each.get().body, "1");
}

TEST_F(Serving, SilentClientIsHungUpOn) {
  start({.request_time = 50ms});
  EXPECT_EQ(exchange(""), "");
}

TEST_F(Serving, ConnectionsBeyondTheLimitAreToldToTryAgain) {
  start({.connections = 1, .request_time = 1h});
  const Descriptor first = http::connect_unix(socket);
  EXPECT_MENTIONS(client.send({.path = "/v1/leases"}).body, "all 1 connections are in use");
}

TEST_F(Serving, BlockedHandlerHoldsUpNobodyElse) {
  std::promise<void> entered;
  std::promise<void> released;
  router.add("GET", "/v1/slow", [&](const HttpRequest&) {
    entered.set_value();
    released.get_future().wait();
    return HttpResponse{};
  });
  start();
  auto slow = std::async(std::launch::async, [&] { return client.send({.path = "/v1/slow"}); });
  entered.get_future().wait();
  EXPECT_TRUE(client.send({.path = "/v1/leases"}).ok());
  released.set_value();
  EXPECT_TRUE(slow.get().ok());
}

TEST_F(Serving, StreamArrivesAsItIsMadeAndEndsWhenTheClientLeaves) {
  std::promise<void> ended;
  add_stream([&](http::Stream& stream) {
    stream.write("first");
    while (stream.is_open()) std::this_thread::sleep_for(1ms);
    ended.set_value();
  });
  start();
  std::string received;
  client.send({.path = "/v1/stream"},
              [&](std::string_view piece) { return (received += piece) != "first"; });
  ended.get_future().wait();
  EXPECT_EQ(received, "first");
  server.reset();
}

TEST_F(Serving, StoppingEndsAnEndlessStreamAndRemovesTheSocket) {
  add_stream([](http::Stream& stream) {
    while (stream.write("more")) {
    }
  });
  start();
  const auto stop_server = [&](std::string_view) {
    server.reset();
    return true;
  };
  EXPECT_MENTIONS(error_of([&] { client.send({.path = "/v1/stream"}, stop_server); }),
                  "no whole answer");
  EXPECT_FALSE(std::filesystem::exists(socket));
}

TEST_F(Serving, StreamIsWholeOnlyIfItsProducerFinishes) {
  add_stream([calls = std::make_shared<std::atomic<int>>()](http::Stream& stream) {
    for (const char* piece : {"a", "", "b"}) stream.write(piece);
    if (++*calls == 2) throw Error("broken");
  });
  start();
  EXPECT_EQ(client.send({.path = "/v1/stream"}).body, "ab");
  EXPECT_THROW(client.send({.path = "/v1/stream"}), Error);
}

TEST_F(Serving, SocketIsClosedToOthersAndNotTakenFromALiveServer) {
  start();
  EXPECT_EQ(std::filesystem::status(socket).permissions(), std::filesystem::perms(0660));
  EXPECT_MENTIONS(error_of([&] { http::HttpServer second(socket, {}); }),
                  "another server listens here");
  EXPECT_TRUE(client.send({.path = "/v1/leases"}).ok());
}

TEST_F(Serving, StaleSocketIsReplacedButAFileIsNot) {
  std::filesystem::create_directory(temporary.path() + "/run");
  std::ofstream(socket) << "precious";
  EXPECT_MENTIONS(error_of([&] { start(); }), "is not a socket");
  std::filesystem::remove(socket);
  ASSERT_EQ(mknod(socket.c_str(), S_IFSOCK | 0600, 0), 0);
  EXPECT_MENTIONS(error_of([&] { client.send({.path = "/"}); }), "no server listens");
  start();
  EXPECT_TRUE(client.send({.path = "/v1/leases"}).ok());
}

class Listing : public ApiFixture {
 protected:
  Listing() {
    stage({.address = nth_address(1),
           .ends = 1000 + 86'400,
           .config_version = 3,
           .mac = *Mac::parse("52:54:00:13:2c:8d"),
           .state = State::active},
          {{Attribute::host, "node"},
           {Attribute::hostname, "a\x1b\xff"},
           {Attribute::client_id, "12"}});
    stage({.address = nth_address(2), .state = State::ended});
    stage({.address = nth_address(300), .state = State::declined});
    stage({.address = *Address::parse("fd77::"),
           .ends = infinite,
           .state = State::draining,
           .prefix_length = 56},
          {{Attribute::duid, "34"}, {Attribute::iaids, std::string("\0\0\0\1\0\0\1\0", 8)}});
    commit();
  }

  Json page(http::Fields query) const {
    return Json::parse(router.handle({.path = "/v1/leases", .query = std::move(query)}).body);
  }

  std::string addresses(http::Fields query) const {
    const Json answer = page(std::move(query));
    std::string text;
    for (const Json& lease : answer.at("leases")) text += lease.value("address", "") + ' ';
    return text + to_text(answer.at("next"));
  }
};

TEST_F(Listing, LeasesHaveEveryFieldInWallTime) {
  const Json leases = page({})["leases"];
  EXPECT_EQ(leases[0], Json::parse(R"({"address": "10.0.0.1", "mac": "52:54:00:13:2c:8d",
      "state": "active", "ends": "1970-01-02T00:00:00Z", "host": "node",
      "hostname": "a\\x1b\\xff", "client-id": "31:32", "duid": null,
      "iaid": null, "config-version": 3, "subnet": "10.0.0.0/16"})"));
  EXPECT_EQ(leases[2], Json::parse(R"({"address": "fd77::", "prefix-length": 56, "mac": null,
      "state": "draining", "ends": null, "host": null, "hostname": null,
      "client-id": null, "duid": "33:34", "iaid": 256, "config-version": 0, "subnet": "fd00::/64"})"));
}

TEST_F(Listing, FiltersAndPagesSelectLeases) {
  EXPECT_EQ(addresses({}), "10.0.0.1 10.0.1.44 fd77:: null");
  EXPECT_EQ(addresses({{"mac", "5254.0013.2C8D"}}), "10.0.0.1 null");
  EXPECT_EQ(addresses({{"host", "node"}}), "10.0.0.1 null");
  EXPECT_EQ(addresses({{"state", "declined"}}), "10.0.1.44 null");
  EXPECT_EQ(addresses({{"subnet", "10.0.1.0/24"}}), "10.0.1.44 null");
  EXPECT_EQ(addresses({{"subnet", "fd00::/64"}}), "fd77:: null");
  EXPECT_EQ(addresses({{"limit", "1"}}), R"(10.0.0.1 "10.0.0.1")");
  EXPECT_EQ(addresses({{"limit", "2"}, {"after", "10.0.0.1"}}), "10.0.1.44 fd77:: null");
  EXPECT_EQ(addresses({{"subnet", "10.0.0.0/24"}, {"after", "10.9.0.0"}}), "null");
}

TEST(Text, OfAnAddressAndOfATimeIsTheCLibrarys) {
  std::mt19937_64 random(1);
  std::array<char, 64> text{};
  for (int round = 0; round < 50'000; ++round) {
    std::array<uint8_t, 16> wire{};
    for (size_t at = 0; at < wire.size(); at += 2) {
      const std::array<uint64_t, 5> groups{0, 0, 0, 0xffff, random() >> (48 + random() % 16)};
      store_be16(&wire[at], static_cast<uint16_t>(groups[random() % groups.size()]));
    }
    const Address address = Address::v6(wire.data());
    ASSERT_EQ(to_string(address), inet_ntop(address.is_v4() ? AF_INET : AF_INET6,
                                            &wire[address.is_v4() ? 12 : 0], text.data(), 64));

    const std::time_t time = static_cast<int64_t>(random() >> 30) - (int64_t{1} << 32);
    std::tm parts{};
    std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&time, &parts));
    ASSERT_EQ(to_rfc3339(time), text.data());
  }
}

TEST_F(Listing, BadParameterIsNamed) {
  for (const char* name : {"mac", "subnet", "state", "after", "limit", "colour"}) {
    EXPECT_MENTIONS(page({{name, "0"}}).value("error", ""), name);
  }
}

}  // namespace
}  // namespace leasehold::api
