// What the packet path does by a quicker way, against the plain one.

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "dataplane/leases/client_attributes.h"
#include "dataplane/snapshot/hash.h"

namespace leasehold {
namespace {

Buffer noise(size_t size, std::mt19937& random) {
  Buffer bytes(size);
  for (uint8_t& each : bytes) each = static_cast<uint8_t>(random());
  return bytes;
}

TEST(Digest, DependsOnEveryStoredBitAndOnTheSize) {
  std::set<uint64_t> seen{digest({})};
  for (size_t size = 1; size <= 40; ++size) {
    Buffer identifier(size);
    ASSERT_TRUE(seen.insert(digest(identifier)).second) << size << " zeros";
    for (size_t bit = 0; bit < 8 * size; ++bit) {
      identifier[bit / 8] ^= 1 << bit % 8;
      ASSERT_TRUE(seen.insert(digest(identifier)).second) << "bit " << bit << " of " << size;
      identifier[bit / 8] ^= 1 << bit % 8;
    }
  }
}

TEST(Digest, TellsApartTheIdentifiersOfAFleet) {
  constexpr uint32_t machines = 50'000;
  for (const size_t size : {7, 10, 14, 18, 19}) {
    std::set<uint64_t> seen;
    Buffer identifier(size, 1);
    for (uint32_t machine = 0; machine < machines; ++machine) {
      store_be32(&identifier[size - 4], machine);
      seen.insert(digest(identifier));
    }
    EXPECT_EQ(seen.size(), machines) << size;
    EXPECT_GE(*seen.begin(), uint64_t{1} << 48) << "it could pass for a MAC";
  }
}

TEST(ClientAttributes, WritesWhatAChangeWriterWould) {
  constexpr std::array attributes{Attribute::client_id, Attribute::vendor_class,
                                  Attribute::circuit_id, Attribute::remote_id};
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    const Buffer frame = noise(ClientAttributes::headroom + 1000, random);
    const uint8_t* const message = &frame[ClientAttributes::headroom];
    std::array<uint8_t, max_change_size> expected{};
    ChangeWriter writer(expected.data(), {});
    ClientAttributes planned;
    planned.clear();
    for (const Attribute attribute : attributes) {
      const size_t longest = std::array{0, 8, 70, 300}[random() % 4];
      const Extent value(random() % 700, random() % (longest + 1));
      writer.add(attribute, value.in(message));
      planned.add(attribute, value);
    }
    planned.finish();

    std::array<uint8_t, max_change_size> written{};
    uint8_t* const out = &written[sizeof(ChangeHead)];
    const Bytes wanted = writer.finish().bytes().subspan(sizeof(ChangeHead));
    ASSERT_EQ(Buffer(out, out + planned.write(out, message)), Buffer(wanted.begin(), wanted.end()))
        << "round " << round;
  }
}

}  // namespace
}  // namespace leasehold
