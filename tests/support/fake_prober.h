#pragma once

#include "tests/support/test_server.h"

namespace leasehold::test {

// The machines of a network, which answer probes at once. It lasts across restarts.
class FakeProber final : public server::Prober {
 public:
  explicit FakeProber(TestServer& server) : server_(server) { server_.set_prober(this); }
  ~FakeProber() override { server_.set_prober(nullptr); }

  server::Sending send(Address address, const Topology&) override {
    if (is_broken || is_full) return is_full ? server::Sending::put_off : server::Sending::failed;
    sent.push_back(address);
    for (auto [at, end] = alive.equal_range(address); at != end; ++at)
      server_.get().neighbours().answered(address, at->second);
    return server::Sending::sent;
  }

  std::multimap<Address, Mac> alive;
  std::vector<Address> sent;
  bool is_broken = false;
  bool is_full = false;

 private:
  TestServer& server_;
};

}  // namespace leasehold::test
