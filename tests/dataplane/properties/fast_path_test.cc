// A server with the fast path against one that remembers nothing.

#include <fmt/format.h>

#include <filesystem>
#include <fstream>

#include "control/server/change_rejected.h"
#include "control/services/host_files/host_file_service.h"
#include "dataplane/engine/shape_cache.h"
#include "tests/dataplane/properties/fleet.h"
#include "tests/dataplane/properties/seeds.h"

namespace leasehold::test {
namespace {

using namespace std::chrono_literals;

template <size_t size>
std::vector<uint64_t> values_of(const std::array<Counter, size>& counters) {
  std::vector<uint64_t> values;
  for (const Counter& each : counters) values.push_back(each.get());
  return values;
}

// Sorted, because replies in borrowed buffers leave after the others of their burst.
std::string lines_of(std::vector<Buffer> frames) {
  std::ranges::sort(frames);
  std::string lines;
  for (const Buffer& frame : frames) lines += fmt::format("{:02x}\n", fmt::join(frame, ""));
  return lines;
}

struct Directory {
  ~Directory() { std::filesystem::remove_all(path); }

  const std::string path = make_directory();
};

struct Side {
  Side(const std::string& config, bool fast_path, const Directory& options)
      : server(config, {.network = RandomFleet::network(),
                        .fast_path = fast_path,
                        .lends_buffers = fast_path}),
        files(server.get(), nullptr, {.opts_dirs = {options.path}}) {}

  const Statistics& statistics() { return server.get().statistics(0); }

  TestServer server;
  services::HostFileService files;
};

class Twins {
 public:
  explicit Twins(Dice& dice) : dice_(dice), fleet_(dice) {}

  void take_a_step() {
    if (dice_.one_in(100)) reconfigure();
    if (dice_.one_in(15)) change_host();
    if (dice_.one_in(150)) change_tagged_options();
    if (dice_.one_in(4)) {
      const Seconds wait = dice_.one_in(20) ? 200 : 1;
      for (Side* side : both_) side->server.advance(wait);
    }
    send_burst();
  }

  void compare_all() {
    EXPECT_EQ(fast_.server.events(), general_.server.events());
    EXPECT_EQ(general_.server.fast_path_requests(), 0U);
    EXPECT_GT(fast_.server.fast_path_requests(), fast_.server.received_requests() / 4);
  }

 private:
  void reconfigure() {
    const std::string config = fleet_.config();
    const config::Removal removal =
        dice_.one_in(2) ? config::Removal::drain : config::Removal::revoke;
    on_both([&](TestServer& server) { server.apply(config, removal); });
  }

  void change_host() {
    const server::HostChange change =
        dice_.one_in(3) ? server::HostChange{.remove = {"h" + std::to_string(dice_.below(12))}}
                        : server::HostChange{.put = {fleet_.host()}};
    on_both([&](TestServer& server) { server.change_hosts(change); });
  }

  void change_tagged_options() {
    std::ofstream(options_.path + "/tagged") << fleet_.tagged_options();
    for (Side* side : both_) side->files.step(0ms);
  }

  void on_both(const std::function<void(TestServer&)>& change) {
    std::array<bool, 2> refused{};
    for (size_t i = 0; i < both_.size(); ++i) {
      try {
        change(both_[i]->server);
      } catch (const server::ChangeRejected&) {
        refused[i] = true;
      }
    }
    ASSERT_EQ(refused[0], refused[1]);
  }

  void send_burst() {
    std::vector<Buffer> burst(1 + dice_.below(max_burst));
    for (Buffer& frame : burst) frame = fleet_.request();
    for (Side* side : both_) {
      side->server.deliver_burst(burst);
      side->server.settle();
    }
    const std::vector<Buffer> replies = general_.server.take_replies();
    ASSERT_EQ(lines_of(fast_.server.take_replies()), lines_of(replies));
    ASSERT_EQ(fast_.server.store().head(), general_.server.store().head());
    for (const auto counters : {&Statistics::drops, &Statistics::refusals})
      ASSERT_EQ(values_of(fast_.statistics().*counters),
                values_of(general_.statistics().*counters));
    for (const auto counters : {&Statistics::received, &Statistics::sent})
      ASSERT_EQ(values_of(fast_.statistics().*counters),
                values_of(general_.statistics().*counters));
    for (const Buffer& reply : replies) fleet_.hear(reply);
  }

  Dice& dice_;
  RandomFleet fleet_;
  const Directory options_;
  const std::string first_config_ = fleet_.config();
  Side fast_{first_config_, true, options_};
  Side general_{first_config_, false, options_};
  const std::array<Side*, 2> both_{&fast_, &general_};
};

TEST(FastPath, RepliesChangesAndDropReasonsAreThoseOfTheGeneralPath) {
  for_each_seed(6, [](Dice& dice) {
    Twins twins(dice);
    for (unsigned step = 0; step < 400 && !testing::Test::HasFailure(); ++step) twins.take_a_step();
    twins.compare_all();
  });
}

TEST(FastPath, GuessAtAnIpv4SubnetIsNeverOneForARelayOfIpv6) {
  std::string config = "[[subnet]]\ncidr = 'fd00::/64'\n";
  for (int rack = 1; rack < 256; ++rack)
    config += fmt::format("[[subnet]]\ncidr = '10.0.{}.0/24'\n", rack);
  TestServer server(config);
  const Client6 client(server, 1);
  for (int rack = 1; rack < 256; ++rack) {
    const Address relay = ip(fmt::format("10.0.{}.1", rack));
    server.send(Machine4(1).discover().via(relay).frame());
    EXPECT_EQ(silence(server, client.message(Type6::solicit).via({.link = relay})),
              Drop::unknown_link);
  }
}

class Flood : public testing::Test {
 protected:
  // Each number has a shape of its own.
  static Buffer odd_request(uint32_t number) {
    return Machine4(1000).discover().asking_for(be32(number)).frame();
  }

  bool takes_fast_path(const Buffer& frame) {
    const uint64_t before = server.fast_path_requests();
    EXPECT_EQ(server.send(frame).size(), 1U);
    return server.fast_path_requests() != before;
  }

  void teach(const Buffer& frame) {
    for (size_t times = 0; times < 3 * ShapeCache::frames_per_trial; ++times) server.send(frame);
  }

  TestServer server{
      "[limits]\nclient-rate = 0\n[[subnet]]\ncidr = '10.0.0.0/24'\n"
      "[[subnet.pool]]\nrange = '10.0.0.100-10.0.0.199'\n"};
};

TEST_F(Flood, InWhichNoTwoRequestsAreAlikeTeachesNothingAndDisplacesNothing) {
  teach(Machine4(1).discover().frame());
  const uint64_t before = server.fast_path_requests();
  std::vector<Buffer> flood;
  for (uint32_t number = 0; number < 3 * ShapeCache::capacity; ++number)
    flood.push_back(odd_request(number));
  server.deliver_burst(flood);

  EXPECT_EQ(server.take_replies().size(), flood.size());
  EXPECT_EQ(server.fast_path_requests(), before);
  EXPECT_TRUE(takes_fast_path(Machine4(2).discover().frame()));
}

TEST_F(Flood, OfWholeBurstsThatAreAlikeTakesOneShapeForEach) {
  teach(odd_request(0));
  for (uint32_t number = 1; number < ShapeCache::capacity / 4; ++number) {
    server.deliver_burst(std::vector(max_burst, odd_request(number)));
    ASSERT_EQ(server.take_replies().size(), max_burst);
  }

  EXPECT_TRUE(takes_fast_path(odd_request(0)));
}

TEST_F(Flood, OfMoreShapesThanAreRememberedIsAnsweredAndThenForgotten) {
  teach(odd_request(0));
  ASSERT_TRUE(takes_fast_path(odd_request(0)));
  for (uint32_t number = 1; number <= ShapeCache::capacity; ++number) {
    server.deliver_burst(std::vector(max_burst, odd_request(number)));
    ASSERT_EQ(server.take_replies().size(), max_burst);
  }

  EXPECT_FALSE(takes_fast_path(odd_request(0)));
  teach(Machine4(1).discover().frame());
  EXPECT_TRUE(takes_fast_path(Machine4(2).discover().frame()));
}

}  // namespace
}  // namespace leasehold::test
