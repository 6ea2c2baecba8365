// Replies that are written over their requests, and wait for the disk in the port's own buffers.

#include <gtest/gtest.h>

#include "dataplane/engine/engine.h"
#include "tests/support/client4.h"

namespace leasehold::test {
namespace {

class BorrowedBuffers : public testing::Test {
 protected:
  // Each ends in a parked ACK.
  void request_leases(uint32_t count) {
    std::vector<Buffer> requests;
    for (uint32_t number = 1; number <= count; ++number)
      requests.push_back(Machine4(number).discover().with(option4::rapid_commit, Buffer()).frame());
    server.deliver_burst(requests);
  }

  void expect_acks_in_order(uint32_t count) {
    const std::vector<Buffer> replies = server.take_replies();
    ASSERT_EQ(replies.size(), count);
    for (uint32_t number = 1; number <= count; ++number) {
      const Reply4 reply(replies[number - 1]);
      ASSERT_EQ(reply.type(), Type4::ack);
      ASSERT_EQ(reply.field(bootp::chaddr, sizeof(Mac)), wire(machine(number)));
    }
  }

  TestServer server{
      "[[subnet]]\ncidr = '10.0.0.0/16'\nrapid-commit = true\nprobe = false\n"
      "[[subnet.pool]]\nrange = '10.0.16.0/20'\n",
      {.queue_bytes = 4 << 20, .lends_buffers = true}};
};

TEST_F(BorrowedBuffers, AckWaitsForTheDiskInItsRequestsBuffer) {
  request_leases(3);
  EXPECT_EQ(server.borrowed_buffers(), 3U);
  EXPECT_TRUE(server.take_replies().empty());

  server.commit();
  expect_acks_in_order(3);
  EXPECT_EQ(server.borrowed_buffers(), 0U);
}

TEST_F(BorrowedBuffers, BeyondTheirLimitRepliesAreCopiedAndKeepTheirOrder) {
  constexpr uint32_t count = max_borrowed + 500;
  request_leases(count);
  EXPECT_EQ(server.borrowed_buffers(), max_borrowed);

  server.settle();
  expect_acks_in_order(count);
  EXPECT_EQ(server.borrowed_buffers(), 0U);
}

TEST_F(BorrowedBuffers, ComeBackWhenTheDiskStalls) {
  request_leases(3);
  server.clock().advance(Engine::timeout + 1);
  server.settle();

  EXPECT_TRUE(server.take_replies().empty());
  EXPECT_EQ(server.drops(Drop::store_stalled), 3U);
  EXPECT_EQ(server.borrowed_buffers(), 0U);
}

TEST_F(BorrowedBuffers, ComeBackWhenTheWorkerStopsAndNoReplyIsLost) {
  request_leases(3);
  server.return_buffers();
  EXPECT_EQ(server.borrowed_buffers(), 0U);
  EXPECT_TRUE(server.take_replies().empty());

  server.commit();
  expect_acks_in_order(3);
}

}  // namespace
}  // namespace leasehold::test
