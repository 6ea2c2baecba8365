#include <gmock/gmock.h>

#include <atomic>

#include "dataplane/kernel/cores.h"
#include "tests/dataplane/runtime/echo.h"
#include "tests/dataplane/runtime/private_network.h"

namespace leasehold {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Cores = std::vector<unsigned>;

TEST(Cores, KernelsListIsRead) {
  EXPECT_THAT(parse_core_list("0-2,8,10-11"), ElementsAre(0, 1, 2, 8, 10, 11));
  EXPECT_THAT(parse_core_list(""), IsEmpty());
}

TEST(Cores, WorkersGoNearTheirDevicesWhileThereIsRoom) {
  const Cores all = {0, 1, 2, 3, 4, 5};
  const Cores first_node = {0, 1, 2};
  const Cores second_node = {3, 4, 5};
  EXPECT_THAT(choose_cores(all, std::vector{first_node, second_node}), ElementsAre(2, 5));
  EXPECT_THAT(choose_cores(all, std::vector(3, first_node)), ElementsAre(2, 1, 5));
  EXPECT_THAT(choose_cores(all, std::vector(6, first_node)), IsEmpty());
}

RuntimeOptions on_core(unsigned core) {
  return {.ports = {{.interface = "rings", .driver = Driver::rings}}, .cores = {core}};
}

TEST(Cores, WorkerRunsOnTheCoreThatItIsGiven) {
  const unsigned core = usable_cores().back();
  std::atomic<bool> pinned = false;
  Echo echo(0);
  echo.on_poll = [&](TxSink&) { return pinned = usable_cores() == Cores{core}, false; };
  Runtime runtime(on_core(core));
  runtime.start(std::array<PacketHandler*, 1>{&echo});
  EXPECT_TRUE(eventually([&] { return pinned.load(); }));
}

TEST(Cores, MissingCoreIsNamed) {
  Echo echo(0);
  Runtime runtime(on_core(1023));
  EXPECT_THAT(error_of([&] { runtime.start(std::array<PacketHandler*, 1>{&echo}); }),
              testing::HasSubstr("core 1023"));
}

}  // namespace
}  // namespace leasehold
