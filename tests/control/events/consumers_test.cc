#include <nlohmann/json.hpp>

#include "control/services/events/notifier.h"
#include "tests/dataplane/fixture4.h"

namespace leasehold::test {
namespace {

using namespace std::chrono_literals;
using Texts = std::vector<std::string>;

struct Receiver {
  std::vector<Json> events;
  size_t room = SIZE_MAX;  // the deliveries that it takes before it is down
  size_t batch = 1;
};

class FakeSink final : public services::Sink {
 public:
  explicit FakeSink(Receiver& receiver) : receiver_(receiver) {}

  size_t batch_limit() const override { return receiver_.batch; }
  void deliver(std::span<const services::LeaseEvent> events,
               const std::stop_token& /*stop*/) override {
    if (receiver_.room == 0) throw Error("it is down");
    --receiver_.room;
    for (const services::LeaseEvent& event : events) receiver_.events.push_back(to_json(event));
  }

 private:
  Receiver& receiver_;
};

std::string notify(const std::string& settings = "", const std::string& name = "hook") {
  return "[[notify]]\nname = '" + name + "'\nexec = ['hook']\n" + settings + "\n";
}

class Consumers : public testing::Test {
 protected:
  Consumers() { attach(); }

  void attach() {
    const auto fake = [this](const config::NotifyConfig& config, const server::ServerView&) {
      return std::make_unique<FakeSink>(receivers[config.name]);
    };
    notifier.emplace(server.get(), services::NotifierOptions{fake, false});
    notifier->adopt(*server.get().config());
  }

  void restart(TestServer::Stop stop, Seconds downtime = 0) {
    notifier.reset();
    server.restart(stop, downtime);
    attach();
  }

  // Until it has everything or fails. Returns the rest that it then asks for.
  std::chrono::milliseconds run(const std::string& name = "hook") {
    services::Consumer& consumer = notifier->consumer(name);
    std::chrono::milliseconds rest = consumer.step();
    while (rest == 0ms && !consumer.is_caught_up()) rest = consumer.step();
    server.settle();
    return rest;
  }

  // "granted 10.0.0.100", since the last time. The `changed` events of an apply are left out.
  Texts heard(const std::string& name = "hook") {
    Texts texts;
    for (const Json& event : std::exchange(receivers[name].events, {})) {
      if (event["type"] == "changed") continue;
      texts.push_back(event["type"]);
      if (!event["address"].is_null()) texts.back() += ' ' + event["address"].get<std::string>();
    }
    return texts;
  }

  Address acquire(uint32_t number) { return Client4(server, number).acquire(); }
  std::map<std::string, services::ConsumerCursor> cursors() {
    return services::stored_cursors(server.store());
  }

  void outlive_the_journal() {
    server.advance(StoreOptions().journal_age + 1);
    server.advance(StoreOptions().journal_age + 1);
    ASSERT_GT(server.store().oldest(), server.store().head());
  }

  TestServer server{direct()};
  std::map<std::string, Receiver> receivers;
  Receiver& hook = receivers["hook"];
  std::optional<services::Notifier> notifier;
};

TEST_F(Consumers, NewOneGetsTheEventsOfTheApplyThatBringsItAndNoneBefore) {
  acquire(1);
  server.apply(subnet("10.0.0.0/24") + pool("10.0.0.200-10.0.0.210") + notify());
  run();
  EXPECT_THAT(heard(), ElementsAre("applied", "draining 10.0.0.100"));
}

TEST_F(Consumers, NewOneThatNeverRanMissesNothingOfACrash) {
  server.apply(direct("lease-time = 60") + notify());
  acquire(1);
  restart(TestServer::Stop::crash, 120);
  run();
  EXPECT_THAT(heard(), ElementsAre("applied", "granted 10.0.0.100", "expired 10.0.0.100"));
}

TEST_F(Consumers, OneThatComesWithAStartGetsWhatThatStartHasDone) {
  acquire(1);
  restart(TestServer::Stop::clean);
  server.advance(601);
  server.get().workers().set_serving(false);
  server.apply(direct() + notify());
  run();
  EXPECT_THAT(heard(), ElementsAre("expired 10.0.0.100", "applied"));
}

TEST_F(Consumers, DownForAMinuteAcrossARestartGetsEveryEventInOrder) {
  const uint64_t before = server.store().head();
  server.apply(direct("lease-time = 20") + notify());
  run();
  hook.room = 0;
  for (uint32_t second = 0; second < 60; ++second) {
    acquire(second + 1);
    EXPECT_GT(run(), 0ms);
    if (second == 30) restart(TestServer::Stop::crash);
    server.advance(1);
  }
  hook.room = SIZE_MAX;
  run();

  ASSERT_GT(server.store().head(), 90U);
  ASSERT_EQ(hook.events.size(), server.store().head() - before);
  for (size_t index = 0; index < hook.events.size(); ++index)
    EXPECT_EQ(hook.events[index]["seq"], before + 1 + index);
}

TEST_F(Consumers, RestsDoubleUpToALimitAndStatusTellsWhy) {
  hook.room = 0;
  server.apply(direct() + notify());
  acquire(1);
  for (const auto rest : {250ms, 500ms, 1000ms, 2000ms, 4000ms, 8000ms, 10000ms, 10000ms})
    EXPECT_EQ(run(), rest);
  Json status = to_json(notifier->status()[0]);
  EXPECT_EQ(status["state"], "failing");
  EXPECT_EQ(status["lag"], 4);
  EXPECT_EQ(status["last-error"], "it is down");

  hook.room = 1;
  EXPECT_EQ(run(), 250ms);
  hook.room = 3;
  run();
  status = to_json(notifier->status()[0]);
  EXPECT_EQ(status["state"], "ok");
  EXPECT_EQ(status["lag"], 0);
}

TEST_F(Consumers, CursorIsStoredOnceASecondAndACrashRepeatsTheRest) {
  server.apply(direct() + notify());
  const uint64_t first = cursors()["hook"].seq + 1;
  run();
  acquire(1);
  run();
  EXPECT_EQ(cursors()["hook"].seq, first);
  restart(TestServer::Stop::crash);
  run();
  EXPECT_THAT(heard(), ElementsAre("applied", "granted 10.0.0.100", "granted 10.0.0.100"));
}

TEST_F(Consumers, CleanStopRepeatsNothing) {
  server.apply(direct() + notify());
  acquire(1);
  run();
  restart(TestServer::Stop::clean);
  run();
  EXPECT_THAT(heard(), ElementsAre("applied", "granted 10.0.0.100"));
}

TEST_F(Consumers, EventsThatTheFilterSkipsStillMoveTheCursor) {
  server.apply(direct() + notify("events = ['expired']"));
  acquire(1);
  run();
  for (int week = 0; week < 2; ++week) {
    server.advance(StoreOptions().journal_age + 1);
    run();
  }
  EXPECT_THAT(heard(), ElementsAre("expired 10.0.0.100"));
  EXPECT_EQ(cursors()["hook"].seq, server.store().head());
}

TEST_F(Consumers, ChangedOneKeepsItsPlace) {
  server.apply(direct() + notify());
  acquire(1);
  run();
  heard();
  acquire(2);
  server.apply(direct() + notify("events = ['granted']"));
  run();
  EXPECT_THAT(heard(), ElementsAre("granted 10.0.0.101"));
}

TEST_F(Consumers, RemovedOneLosesItsCursorAndComesBackAsNew) {
  server.apply(direct() + notify() + notify("", "other"));
  acquire(1);
  server.apply(direct() + notify("", "other"));
  server.settle();
  EXPECT_THAT(cursors(), ElementsAre(testing::Key("other")));
  EXPECT_EQ(notifier->status().size(), 1U);

  server.apply(direct() + notify());
  run();
  EXPECT_THAT(heard(), ElementsAre("applied"));
}

TEST_F(Consumers, FallenOffGetsAGapAndEveryStateWhateverItsFilterAcrossARestart) {
  server.apply(direct("lease-time = 'infinite'") + notify("events = ['granted']"));
  Client4 leaver(server, 1);
  leaver.acquire();
  acquire(2);
  acquire(3);
  leaver.release();
  outlive_the_journal();

  hook.room = 2;
  run();
  EXPECT_EQ(hook.events.at(1)["state"], "ended");
  EXPECT_EQ(hook.events.at(1)["last-event"], "released");
  EXPECT_THAT(heard(), ElementsAre("gap", "state 10.0.0.100"));

  restart(TestServer::Stop::clean);
  EXPECT_EQ(to_json(notifier->status()[0])["state"], "resynchronising");
  hook.room = 1;
  run();
  const std::string late = to_string(acquire(1));
  hook.room = SIZE_MAX;
  run();
  EXPECT_THAT(heard(), ElementsAre("state 10.0.0.101", "state 10.0.0.102", "granted " + late));
}

TEST_F(Consumers, AnotherStreamIsAGapAndItsStatesSpanPages) {
  server.apply(subnet("10.0.0.0/20") + pool("10.0.1.1-10.0.15.1") + notify());
  for (uint32_t number = 1; number <= 2000; ++number) acquire(number);
  server::WriteBatch batch;
  services::put_cursor(batch, "hook", {"another", 5});
  server.get().write(std::move(batch));
  restart(TestServer::Stop::clean);
  hook.batch = 300;
  run();

  Texts expected{"gap"};
  for (const Address address : server.leased()) expected.push_back("state " + to_string(address));
  EXPECT_EQ(expected.size(), 2001U);
  EXPECT_EQ(heard(), expected);
}

}  // namespace
}  // namespace leasehold::test
