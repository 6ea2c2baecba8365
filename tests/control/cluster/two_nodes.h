#pragma once

#include "control/cluster/spool.h"
#include "tests/support/client4.h"

namespace leasehold::test {

// An active node and one other, without the etcd between them.
class TwoNodes {
 public:
  static constexpr Seconds grace = 3600;

  explicit TwoNodes(std::string_view config, unsigned workers = 1)
      : active(config, {.workers = workers, .others = server::OtherNodes{0, 0}}),
        other(config, {.workers = workers}) {}

  // The other node gets the active one's store, and says so.
  void catch_up() {
    const Store& from = active.store();
    const auto fill = [&](const Store::Filling& filling) {
      from.scan_rows(Range::everything(), filling.put_row);
      from.scan_documents("", filling.put_document);
    };
    if (!other.store().replace({from.stream(), from.head(), from.last_stamp()}, fill))
      throw Error("the disk is full");
    confirmed_ = from.head();
    report({confirmed_, confirmed_});
  }

  // The other node begins its grace, and the active one has yet to notice.
  void cut_off() {
    other.options().others = server::OtherNodes{confirmed_, server::OtherNodes::none, {"active"}};
    other.options().latest_end = other.now() + grace + 600;
    other.options().spool = &spool_.emplace(other.store());
    other.restart(TestServer::Stop::crash);
  }
  void miss() { report({confirmed_, server::OtherNodes::none, {"other"}}); }
  // The number of conflicts.
  size_t reunite() {
    const size_t conflicts = active.get().replay(cluster::spooled_changes(other.store()));
    catch_up();
    return conflicts;
  }

  void report(const server::OtherNodes& others) {
    active.options().others = others;
    active.get().follow(others);
    active.settle();
  }
  void advance(Seconds time) {
    active.advance(time);
    other.clock().advance(time);
  }

  TestServer active;
  TestServer other;

 private:
  Seq confirmed_ = 0;
  std::optional<cluster::SpoolWriter> spool_;
};

}  // namespace leasehold::test
