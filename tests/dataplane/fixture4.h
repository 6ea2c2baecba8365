#pragma once

#include <gmock/gmock.h>

#include "tests/support/client4.h"

// A test's name begins with the number of the conformance rule that it checks, if there is one.

namespace leasehold::test {

using testing::ElementsAre;
using testing::IsEmpty;
using Addresses = std::vector<Address>;
using Events = std::vector<Event>;

// 10.0.0.`last`
inline Address at(uint8_t last) { return Address::v4(0x0a000000 | last); }

inline std::string subnet(const std::string& cidr, const std::string& settings = "") {
  return "[[subnet]]\ncidr = '" + cidr + "'\n" + settings + "\n";
}

inline std::string pool(const std::string& range, const std::string& settings = "") {
  return "[[subnet.pool]]\nrange = '" + range + "'\n" + settings + "\n";
}

inline std::string host(uint32_t number, const std::string& settings) {
  return "[[host]]\nname = 'node-" + std::to_string(number) + "'\nmacs = ['" +
         to_string(machine(number)) + "']\n" + settings + "\n";
}

// The server's own subnet, with a pool from .100 to `last`.
inline std::string direct(const std::string& settings = "", uint8_t last = 199) {
  return subnet("10.0.0.0/24", settings) + pool("10.0.0.100-" + to_string(at(last)));
}

// The subnet behind `relay`.
inline std::string relayed(const std::string& settings = "") {
  return subnet("10.0.1.0/24", settings) + pool("10.0.1.100-10.0.1.199");
}

class Fixture4 : public testing::Test {
 protected:
  Reply4 ask(const Request4& request) { return test::ask(server, request); }
  Drop silence(const Request4& request) { return test::silence(server, request); }
  Address acquire(uint32_t number) { return Client4(server, number).acquire(); }

  const Address relay = ip("10.0.1.1");
  TestServer server{direct() + relayed()};
  Client4 a{server, 1};
  Client4 b{server, 2};
};

}  // namespace leasehold::test
