#include <nlohmann/json.hpp>

#include "control/api/routes.h"
#include "control/services/events/sink.h"
#include "control/sys/program.h"
#include "tests/control/config_fixture.h"
#include "tests/dataplane/fixture4.h"
#include "tests/support/client6.h"
#include "tests/support/test_process.h"

namespace leasehold::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

class EventsRoute : public Fixture4 {
 protected:
  http::HttpResponse respond(http::Fields query) {
    return process.handle({.path = "/v1/events", .query = std::move(query)});
  }

  Json get(http::Fields query, unsigned status = 200) {
    const http::HttpResponse response = respond(std::move(query));
    EXPECT_EQ(response.status, status) << response.body;
    return Json::parse(response.body);
  }

  Json last() { return get({})["events"].back(); }

  void outlive_the_journal() {
    server.advance(StoreOptions().journal_age + 1);
    server.advance(StoreOptions().journal_age + 1);
  }

  TestProcess process{server};
};

TEST_F(EventsRoute, EndOfADrainingLeaseTellsWhoHeldItAndWhere) {
  a.relay = relay;
  a.options = {{12, {'n', 0x1b, '\n'}},
               {60, {'P', 'X', 'E'}},
               {61, {1, 2}},
               {82, {1, 2, 'e', '1', 2, 1, 0xff}}};
  a.acquire();
  EXPECT_EQ(last()["draining"], false);
  server.apply(direct());
  server.advance(601);

  Json event = last();
  EXPECT_EQ(event["stream"], server.store().stream());
  event.erase("stream");
  EXPECT_EQ(event, Json::parse(R"({"seq": 8, "time": "2027-01-15T08:10:01Z", "type": "expired",
      "address": "10.0.1.100", "mac": ")" +
                               to_string(a.mac) + R"(", "state": "ended",
      "ends": "2027-01-15T08:10:00Z", "host": null, "hostname": "n\\x1b\\x0a", "client-id": "01:02",
      "duid": null, "iaid": null, "config-version": 2, "relay": "10.0.1.1", "circuit-id": "e1",
      "remote-id": "\\xff", "vendor-class": "PXE", "draining": true})"));
}

TEST_F(EventsRoute, Dhcp6EventHasTheMac) {
  server.apply(subnet("fd00::/64") + pool("fd00::100-fd00::1ff"));
  EXPECT_EQ(last()["address"], nullptr);
  Client6 client(server, 7, duid_uuid(9));
  client.acquire();
  EXPECT_EQ(last()["mac"], to_string(client.mac));
  EXPECT_EQ(last()["duid"], to_hex(client.duid));
  EXPECT_EQ(last()["iaid"], 1);
}

TEST_F(EventsRoute, PagesFollowOneAnotherThroughAFilter) {
  a.acquire();
  a.release();
  b.acquire();
  const Json first = get({{"type", "granted,expired"}, {"limit", "1"}});
  EXPECT_EQ(first["events"][0]["seq"], 3);
  EXPECT_EQ(first["next"], 3);
  const Json second = get({{"type", "granted"}, {"after", "3"}, {"stream", first["stream"]}});
  EXPECT_EQ(second["events"].size(), 1U);
  EXPECT_EQ(second["last"], 5);
  EXPECT_EQ(second["next"], nullptr);
}

TEST_F(EventsRoute, TrimmedEventIsGoneAndZeroStartsAtTheOldest) {
  a.acquire();
  outlive_the_journal();
  b.acquire();
  EXPECT_EQ(get({{"after", "3"}}, 410)["oldest"], 5);
  EXPECT_EQ(get({{"after", "3"}, {"follow", "true"}}, 410)["oldest"], 5);
  EXPECT_EQ(get({{"after", "4"}})["events"][0]["seq"], 5);
  EXPECT_EQ(get({{"after", "0"}})["events"][0]["seq"], 5);
}

TEST_F(EventsRoute, BadQueryIsToldWhy) {
  EXPECT_THAT(get({{"after", "3"}}, 400)["error"], HasSubstr("the last one is 2"));
  EXPECT_THAT(get({{"type", "ended"}}, 400)["error"], HasSubstr("expired"));
  EXPECT_THAT(get({{"follow", "1"}}, 400)["error"], HasSubstr("true or false"));
  EXPECT_EQ(get({{"stream", "old"}}, 410)["stream"], server.store().stream());
}

TEST_F(EventsRoute, FollowerThatFallsOffIsToldSoInItsLastLine) {
  struct Recorder final : http::Stream {
    bool write(std::string_view chunk) override {
      chunks.emplace_back(chunk);
      return true;
    }
    bool is_open() const override { return true; }
    std::vector<std::string> chunks;
  } out;
  const http::HttpResponse response = respond({{"follow", "true"}});
  a.acquire();
  outlive_the_journal();
  response.produce(out);
  EXPECT_THAT(out.chunks, ElementsAre(HasSubstr("applied"), HasSubstr(R"("oldest":5)")));
}

std::string failure_of(const std::string& script, std::chrono::seconds timeout = 60s,
                       const std::stop_token& stop = {}) {
  try {
    sys::Program{.arguments = {"sh", "-c", script}}.run(timeout, stop);
    return "";
  } catch (const Error& failure) {
    return failure.what();
  }
}

TEST(Programs, FailureHasTheStatusAndTheEndOfStandardError) {
  EXPECT_EQ(failure_of("echo fine >&2"), "");
  EXPECT_EQ(failure_of("kill -TERM $$"), "sh died of signal 15");
  const std::string failure = failure_of(R"(seq 100000 >&2; printf 'no\033pe\n' >&2; exit 3)");
  EXPECT_THAT(failure, testing::StartsWith("sh exited with status 3: "));
  EXPECT_THAT(failure, testing::EndsWith(R"(100000 no\x1bpe)"));
  EXPECT_LT(failure.size(), 500U);
}

TEST(Programs, StopEndsOneThatHangs) {
  const std::stop_source stop;
  stop.request_stop();
  EXPECT_NE(failure_of("sleep 3000", 3000s, stop.get_token()), "");
}

TEST(Programs, ClientsTextIsOneArgumentAndIsNotExpandedAgain) {
  TestServer server{direct()};
  std::array<uint8_t, max_change_size> room{};
  ChangeWriter writer(room.data(), {.address = ip("10.0.0.100"), .state = State::active});
  writer.add(Attribute::hostname, bytes_of("$(id) {seq}"));
  const std::array events{services::EventFactory().change(1, {}, writer.finish())};
  const auto delivers = [&](const std::string& expected) {
    const config::ExecSinkConfig exec{"test", {"{{hostname}}{mac}{x}", "=", expected}};
    services::make_sink({.sink = exec}, server.get())->deliver(events, {});
  };
  EXPECT_NO_THROW(delivers("{$(id) {{mac}seq}}{x}"));
  EXPECT_THROW(delivers("{$(id) 1}{x}"), Error);
}

TEST(NotifyTables, MistakesAreNamed) {
  const std::string start = v4_file + "[[notify]]\nname = 'a'\n";
  expect_one_error(start, 5, "dnsmasq-script or maas-socket");
  expect_one_error(start + "exec = ['x']\nwebhook = 'http://a.example'", 5, "several");
  expect_one_error(start + "exec = 'hook --now'", 7, "no shell");
  expect_one_error(start + "exec = []", 7, "list the words");
  expect_one_error(start + "exec = ['x']\nevents = ['expire']", 8, "expired");
  expect_one_error(start + "exec = ['x']\nevents = []", 8, "no type");
  expect_one_error(start + "exec = ['x']\ntimeout = 'infinite'", 8, "an hour");
  expect_one_error(start + "exec = ['x']\ntoken-file = 't'", 8, "token-file");
  expect_one_error(start + "dnsmasq-script = 'hook'", 7, "absolute");
  expect_one_error(start + "maas-socket = '/" + std::string(107, 'x') + "'", 7, "107 bytes");
  expect_one_error(start + "webhook = 'a.example'", 7, "not a URL");
  expect_one_error(start + "webhook = 'http://a.example'\nca-file = 'c'", 8, "https");
  expect_one_error(start + "exec = ['x']\n[[notify]]\nname = 'a'\nexec = ['y']", 8, "line 5");
}

TEST(NotifyTables, PasswordInAUrlIsRefusedAndNotRepeated) {
  const std::string text =
      v4_file + "[[notify]]\nname = 'a'\nwebhook = 'https://u:s3cret@a.example'";
  expect_one_error(text, 7, "token-file");
  EXPECT_THAT(config::parse_config(text, "f.toml").errors,
              ElementsAre(testing::Not(HasSubstr("s3cret"))));
}

}  // namespace
}  // namespace leasehold::test
