// What a reply has that is put together for its client: the name, placeholders and routes.

#include "tests/dataplane/boot_fixture.h"

namespace leasehold::test {
namespace {

class OwnValues : public Fixture4 {
 protected:
  static std::string named(uint32_t number, const std::string& name) {
    return "[[host]]\nname = '" + name + "'\nmac = '" + to_string(machine(number)) + "'\n";
  }
  Buffer option_for(uint32_t number, uint8_t code) {
    return ask(Machine4(number).discover().asking_for({3, code})).option(code);
  }
};

TEST_F(OwnValues, OnlyANameThatTheDnsAllowsIsSent) {
  server.apply(direct() + named(1, "n1.lab") + named(2, "rack 7, slot 2") + named(3, "n_3"));
  EXPECT_EQ(option_for(1, 12), text("n1.lab"));
  for (const uint32_t number : {2, 3, 4}) EXPECT_THAT(option_for(number, 12), IsEmpty()) << number;
  EXPECT_FALSE(ask(a.discover().asking_for({3})).has(12));
}

TEST_F(OwnValues, HostNameOptionBeatsOrWithholdsTheName) {
  server.apply("options.host-name = false\n" + direct() + named(1, "n1") + named(2, "n2") +
               "options.host-name = '{name}-bmc'");
  EXPECT_THAT(option_for(1, 12), IsEmpty());
  EXPECT_EQ(option_for(2, 12), text("n2-bmc"));
}

TEST_F(OwnValues, EachClientOfOneTemplateGetsItsOwnPlaceholders) {
  std::string file =
      subnet("10.0.0.0/24", "options.root-path = '{server}:/{name}/{address}/${x}'") +
      pool("10.0.0.7-10.0.0.199");
  for (uint32_t number = 1; number <= 110; ++number)
    file += named(number, "n" + std::to_string(number));
  server.apply(file);
  for (uint32_t number = 1; number <= 120; ++number) {
    std::string name = number <= 110 ? "n" + std::to_string(number) : to_string(machine(number));
    std::ranges::replace(name, ':', '-');
    EXPECT_EQ(option_for(number, 17),
              text("10.0.0.1:/" + name + "/10.0.0." + std::to_string(6 + number) + "/${x}"));
  }
}

TEST_F(OwnValues, RoutesOfAnyLevelGainADefaultThroughTheClientsOwnRouter) {
  server.apply(direct("options = { routers = '10.0.0.2', 121 = '10.1.0.0/16 via 10.0.0.7' }") +
               host(2, "options.routers = '10.0.0.3'") +
               host(3, "options.121 = '10.2.0.0/16 via 10.0.0.8'") +
               host(4, "options.121 = 'default via 10.0.0.9'"));
  EXPECT_EQ(option_for(1, 121), (Buffer{16, 10, 1, 10, 0, 0, 7, 0, 10, 0, 0, 2}));
  EXPECT_EQ(option_for(2, 121), (Buffer{16, 10, 1, 10, 0, 0, 7, 0, 10, 0, 0, 3}));
  EXPECT_EQ(option_for(3, 121), (Buffer{16, 10, 2, 10, 0, 0, 8, 0, 10, 0, 0, 2}));
  EXPECT_EQ(option_for(4, 121), (Buffer{0, 10, 0, 0, 9}));
}

}  // namespace
}  // namespace leasehold::test
