#include "control/services/advertising/advertisement.h"

#include <algorithm>
#include <array>

namespace leasehold::services {
namespace {

using namespace std::chrono_literals;

constexpr uint8_t solicitation_type = 133, advertisement_type = 134;
constexpr uint8_t source_link_layer = 1, prefix_information = 3;
constexpr uint16_t lifetime_s = 1800;
constexpr size_t max_prefixes = 32;  // what fits the least MTU
constexpr size_t max_waiting = 256;  // beyond that, the next multicast must do

// §4.6.2: on the link, and not for autoconfiguration. Its lifetime outlasts our downtime.
std::array<uint8_t, 32> prefix_option(Prefix prefix) {
  constexpr uint8_t on_link = 0x80;
  std::array<uint8_t, 32> option{prefix_information, 4, prefix.length, on_link};
  store_be32(&option[4], 30 * 24 * 3600);
  store_be32(&option[8], 7 * 24 * 3600);
  prefix.address.write_v6(&option[16]);
  return option;
}

}  // namespace

// §4.2. A router lifetime of 0 says that we are no router.
Buffer Advertisement::encode() const {
  constexpr uint8_t managed = 0x80, other_configuration = 0x40;
  const auto prefixes = std::span(on_link).first(std::min(on_link.size(), max_prefixes));
  Buffer message(24 + 32 * prefixes.size());
  message[0] = advertisement_type;
  message[5] = managed | other_configuration;
  store_be16(&message[6], default_route ? lifetime_s : 0);
  store(&message[16], std::array<uint8_t, 2>{source_link_layer, 1});
  store(&message[18], mac);
  for (size_t i = 0; i < prefixes.size(); ++i)
    store(&message[24 + 32 * i], prefix_option(prefixes[i]));
  return message;
}

bool is_router_solicitation(Bytes message, Address source, int hop_limit) {
  if (hop_limit != 255 || message.size() < 8 || message[0] != solicitation_type || message[1] != 0)
    return false;
  for (Bytes options = message.subspan(8); !options.empty();
       options = options.subspan(size_t{8} * options[1])) {
    if (options.size() < 2 || options[1] == 0 || size_t{8} * options[1] > options.size())
      return false;
    if (!source && options[0] == source_link_layer) return false;
  }
  return true;
}

// §6.2.6. One who has no address yet waits for the next multicast, which is never far off.
void AdvertisingSchedule::solicited(Address by, Time now) {
  if (!by || answers_.size() == max_waiting || std::ranges::count(answers_, by, &Answer::to) != 0)
    return;
  answers_.push_back({by, now + between(0ms, 400ms)});
}

// Multicasts come as often as §6.2.1 allows, since UEFI stalls after its Reply until the next one.
std::vector<Address> AdvertisingSchedule::take_due(Time now) {
  std::vector<Address> due;
  if (now >= next_multicast_) {
    due.emplace_back();
    next_multicast_ = now + between(3s, 4s);
  }
  std::erase_if(answers_, [&](const Answer& answer) {
    if (answer.due <= now) due.push_back(answer.to);
    return answer.due <= now;
  });
  return due;
}

AdvertisingSchedule::Time AdvertisingSchedule::between(Time least, Time most) {
  return Time(std::uniform_int_distribution(least.count(), most.count())(random_));
}

}  // namespace leasehold::services
