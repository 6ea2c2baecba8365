#include "control/cluster/membership.h"
#include "tests/lease-db/fixture.h"

namespace leasehold::cluster {
namespace {

using Names = std::vector<std::string>;

NodeInfo live_node(std::string name, EtcdLeaseId session, Seq event = 0, bool has_data = false) {
  return {.node = std::move(name),
          .role = Role::standby,
          .event = event,
          .session = session,
          .has_data = has_data,
          .joined = session};
}

MemberRecord record_of(const std::string& name, EtcdLeaseId session, Seq event = 0) {
  return {.node = name,
          .store = "of-" + name,
          .founding = "first",
          .session = session,
          .event = event,
          .grace = 100,
          .grace_ends = 1100,
          .leases_end = 1700};
}

TEST(Roster, DeadNodeCountsUntilItsGraceAndALeaseTimeHavePassed) {
  const ClusterState state{
      .checkpoint = Checkpoint{.founding = "first"},
      .nodes = {live_node("a", 1), live_node("b", 2)},
      .members = {record_of("a", 1, 5), record_of("b", 2, 20), record_of("c", 3, 10)}};
  const server::OtherNodes others = other_nodes(state, "of-a", 1700);
  EXPECT_EQ(std::tuple(others.confirmed_by_all, others.confirmed_by_live, others.dead.size()),
            std::tuple(10, 20, 1));
  EXPECT_TRUE(other_nodes(state, "of-a", 1710).dead.empty());
  EXPECT_EQ(listed_nodes(state, 1710).back().node, "c");
}

TEST(Roster, EventsOfAnEarlierFoundingCountOnlyAsFarAsTheyAreShared) {
  ClusterState state{.checkpoint = Checkpoint{.founding = "second", .predecessor = {"first", 7}},
                     .members = {record_of("b", 2, 20)}};
  EXPECT_EQ(other_nodes(state, "", 0).confirmed_by_all, 7);
  state.checkpoint->predecessor.founding = "another";
  EXPECT_EQ(other_nodes(state, "", 0).confirmed_by_all, 0);
}

TEST(Roster, StoppedNodeOfTheFirstFormatHoldsTheUpgradeBack) {
  ClusterState state{.nodes = {live_node("a", 1), live_node("old", 2)},
                     .members = {record_of("a", 1)}};
  state.nodes.back().format = first_format;
  state.members.push_back(tidying_of(state, 0).added.at(0));
  state.nodes.pop_back();
  EXPECT_FALSE(are_all_upgraded(state));
  EXPECT_TRUE(tidying_of(state, 0).dropped.empty());

  state.nodes.push_back(live_node("old", 3));
  state.members.push_back(record_of("old", 3));
  EXPECT_EQ(tidying_of(state, 0).dropped.at(0).format, first_format);
}

TEST(Founding, EmptyNodeWaitsItsTimeAndYieldsToOneWithLeases) {
  ClusterState state{.nodes = {live_node("empty", 1)}};
  EXPECT_EQ(awaited_before_founding(state, {1, false}), Names());
  EXPECT_EQ(awaited_before_founding(state, {1, true}), std::nullopt);
  state.nodes.push_back(live_node("full", 2, 0, true));
  EXPECT_EQ(awaited_before_founding(state, {1, true}), Names{"full"});
  EXPECT_EQ(awaited_before_founding(state, {2, false}), std::nullopt);
}

TEST(Founding, NodeThatMayHaveTheWrongEtcdWaitsForThoseThatItRemembers) {
  const std::array peers{record_of("b", 0), record_of("c", 0)};
  ClusterState state{.nodes = {live_node("a", 1, 9, true)}};
  EXPECT_EQ(awaited_before_founding(state, {1, true, false, peers}), (Names{"b", "c"}));
  state.nodes.push_back(live_node("b", 2, 8, true));
  EXPECT_EQ(awaited_before_founding(state, {1, false, false, peers}), Names{"c"});
  EXPECT_EQ(awaited_before_founding(state, {1, true, true, peers}), Names{"c"});
  EXPECT_EQ(awaited_before_founding(state, {1, true, false, peers}), std::nullopt);
}

class OwnGrace : public StoreFixture {
 protected:
  // The node writes its record, and reads it back.
  void agree(EtcdLeaseId session) {
    state.nodes = {live_node("a", session), live_node("b", 9)};
    state.nodes.back().role = Role::active;
    state.nodes.back().lease_time = 600;
    state.members = {membership.next_record(state, session, 1000)};
    membership.agree(state, session);
  }

  const config::ClusterConfig config{.node = "a"};
  Membership membership{config, *store};
  ClusterState state{.leader = Leader{"b", 9}, .checkpoint = Checkpoint{.founding = "first"}};
};

TEST_F(OwnGrace, LastsAnHourAndIsForfeitedWhileANewSessionCatchesUp) {
  agree(1);
  EXPECT_EQ(std::pair(membership.own().grace_ends, membership.own().leases_end),
            std::pair(4600U, 5200U));
  membership.forfeit_unless_agreed(state, 1);
  EXPECT_TRUE(membership.has_grace(1000));
  membership.forfeit_unless_agreed(state, 2);
  EXPECT_FALSE(membership.has_grace(1000));
  agree(2);
  EXPECT_TRUE(membership.has_grace(1000));
}

TEST_F(OwnGrace, IsNotRegainedWithoutAnActiveNodeToTellTheTime) {
  agree(1);
  membership.forfeit_unless_agreed(state, 2);
  state.leader.reset();
  agree(2);
  EXPECT_FALSE(membership.has_grace(1000));
}

TEST_F(OwnGrace, IsNoneWhileANodeOfTheFirstFormatCouldLead) {
  state.checkpoint->format = first_format;
  agree(1);
  EXPECT_FALSE(membership.has_grace(1000));
}

}  // namespace
}  // namespace leasehold::cluster
