#include <gtest/gtest.h>

#include "control/services/advertising/advertisement.h"

namespace leasehold {
namespace {

using namespace std::chrono_literals;
using Time = services::AdvertisingSchedule::Time;

const Address machine = *Address::parse("fe80::2");

TEST(Advertising, Rule108AsksForDhcpAndOffersNoRouteUnlessTold) {
  services::Advertisement advertisement{*Mac::parse("02:00:00:00:00:01"),
                                        {*Prefix::parse("fd00::/64")}};
  EXPECT_EQ(advertisement.encode(),
            *parse_hex("8600000000c00000.0000000000000000.0101020000000001."
                       "0304408000278d00.00093a8000000000.fd00000000000000.0000000000000000"));
  advertisement.default_route = true;
  EXPECT_EQ(load_be16(&advertisement.encode()[6]), 1800);
}

TEST(Advertising, Rule109OnlyValidSolicitationsCount) {
  const auto is_valid = [](std::string_view hex, Address source = machine, int hop_limit = 255) {
    return services::is_router_solicitation(*parse_hex(hex), source, hop_limit);
  };
  EXPECT_TRUE(is_valid("8500000000000000", {}));
  EXPECT_TRUE(is_valid("8500000000000000.0101020000000002"));
  EXPECT_FALSE(is_valid("8500000000000000.0101020000000002", {}));
  EXPECT_FALSE(is_valid("8500000000000000", machine, 254));
  EXPECT_FALSE(is_valid("8501000000000000"));
  EXPECT_FALSE(is_valid("85000000000000"));
  EXPECT_FALSE(is_valid("8500000000000000.0100020000000002"));
  EXPECT_FALSE(is_valid("8500000000000000.0102020000000002"));
}

TEST(Advertising, Rule109AnswersWithinHalfASecondAndKeepsMulticastsApart) {
  services::AdvertisingSchedule schedule(1);
  std::vector<Time> multicasts;
  std::vector<Time> answers;
  for (Time now = 1ms; now < 60s; ++now) {
    schedule.solicited({}, now);
    if (now == 10s) schedule.solicited(machine, now);
    for (const Address to : schedule.take_due(now)) (to ? answers : multicasts).push_back(now);
  }
  ASSERT_EQ(answers.size(), 1U);
  EXPECT_LE(answers[0], 10500ms);
  ASSERT_GE(multicasts.size(), 15U);
  for (size_t i = 1; i < multicasts.size(); ++i) EXPECT_GE(multicasts[i] - multicasts[i - 1], 3s);
}

}  // namespace
}  // namespace leasehold
