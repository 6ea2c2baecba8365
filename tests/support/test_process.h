#pragma once

#include "control/api/routes.h"
#include "tests/support/test_server.h"

namespace leasehold::test {

// The API of a TestServer, which is alone and has no ports.
class TestProcess final : public api::Process {
 public:
  explicit TestProcess(TestServer& server) : server_(server) {}

  http::HttpResponse handle(http::HttpRequest request) {
    return router_.handle(std::move(request));
  }

  std::shared_ptr<const server::ServerView> view() override { return active(); }
  std::shared_ptr<server::ServerControl> active() const override {
    return {std::shared_ptr<void>(), &server_.get()};
  }
  std::vector<services::ConsumerStatus> consumers() const override { return {}; }
  cluster::Member* cluster() override { return nullptr; }
  const config::ServerConfig& settings() const override { return settings_; }
  const Store& store() const override { return server_.store(); }
  const Clock& clock() const override { return server_.clock(); }
  const sys::Warnings& warnings() const override { return warnings_; }
  const Runtime& runtime() const override { throw Error("a TestServer has no ports"); }
  bool has_usable_port() const override { return false; }

 private:
  TestServer& server_;
  config::ServerConfig settings_;
  sys::Warnings warnings_;
  http::Router router_ = api::make_router(*this);
};

}  // namespace leasehold::test
