#include <gmock/gmock.h>

#include <random>

#include "dataplane/ports/sizing.h"
#include "tests/dataplane/runtime/private_network.h"

namespace leasehold {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using PortSpecs = std::vector<PortSpec>;

std::vector<unsigned> plan(const PortSpecs& ports, unsigned workers, unsigned device_queues = 1) {
  return plan_queues(ports, workers, [&](const PortSpec&) { return device_queues; });
}

TEST(QueuePlan, EachDriverHasItsOwnDefault) {
  const PortSpecs ports = {
      {"a"}, {"b", Driver::af_xdp}, {"c", Driver::tap}, {"d", Driver::memif}, {"e", Driver::pci}};
  EXPECT_THAT(plan(ports, 2, 48), ElementsAre(2, 48, 2, 1, 2));
  EXPECT_THAT(plan(ports, 64, 48), ElementsAre(16, 48, 4, 1, 64));
}

TEST(QueuePlan, NoDriverGetsMoreThanItHas) {
  const PortSpecs ports = {{"a", Driver::af_packet, 256},
                           {"b", Driver::af_xdp, 256},
                           {"c", Driver::tap, 256},
                           {"d", Driver::memif, 256}};
  EXPECT_THAT(plan(ports, 1, 48), ElementsAre(256, 48, 4, 255));
}

TEST(QueuePlan, PortsThatAskForTooManyShareWhatThereIs) {
  EXPECT_THAT(plan(PortSpecs(32, {"a", Driver::af_packet, 256}), 64), Each(32));
  EXPECT_THAT(plan(PortSpecs(32, {"a", Driver::pci}), 64), Each(8));
}

TEST(QueuePlan, DevicesOfTooManyQueuesAreRefusedWithTheRemedy) {
  EXPECT_THAT(error_of([] { plan(PortSpecs(5, {"a", Driver::af_xdp}), 1, 256); }),
              HasSubstr("1280 queues, and DPDK has room for 1024"));
}

TEST(QueuePlan, AnyMixWithinTheLimitsFitsAndLeavesNoPortWithoutAQueue) {
  std::mt19937 random(15);
  constexpr Driver drivers[] = {Driver::automatic, Driver::af_packet, Driver::tap, Driver::memif,
                                Driver::pci};
  for (int round = 0; round < 500; ++round) {
    PortSpecs ports(1 + random() % max_devices);
    for (PortSpec& port : ports) {
      port.driver = drivers[random() % std::size(drivers)];
      port.queues = random() % 2 == 0 ? 0 : 1 + random() % max_queues_of_port;
    }
    const std::vector<unsigned> queues = plan(ports, 1 + random() % 64);
    unsigned weight = 0;
    for (size_t index = 0; index < ports.size(); ++index) {
      ASSERT_GE(queues[index], 1U);
      ASSERT_TRUE(ports[index].queues == 0 || queues[index] <= ports[index].queues);
      weight += queues[index] * (ports[index].driver == Driver::pci ? pci_queue_weight : 1);
    }
    ASSERT_LE(weight, max_queues_in_all);
  }
}

}  // namespace
}  // namespace leasehold
