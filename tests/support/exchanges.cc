// The part of the clients that needs a TestServer. The fuzzers link the rest without it.

#include "tests/support/client4.h"
#include "tests/support/client6.h"

namespace leasehold::test {
namespace {

std::string name_of(Type4 type) { return std::string(to_string(type)); }

}  // namespace

std::optional<Reply4> try_ask(TestServer& server, const Request4& request) {
  const std::vector<Buffer> replies = server.send(request.frame(), request.port);
  if (replies.size() > 1) throw Error("several replies to one " + name_of(request.type));
  return replies.empty() ? std::nullopt : std::optional(Reply4(replies[0]));
}

Reply4 ask(TestServer& server, const Request4& request) {
  if (std::optional<Reply4> reply = try_ask(server, request)) return *reply;
  throw Error(name_of(request.type) + " dropped: " + std::string(to_string(server.last_drop())));
}

Drop silence(TestServer& server, const Request4& request) {
  if (const std::optional<Reply4> reply = try_ask(server, request))
    throw Error(name_of(request.type) + " answered with " + name_of(reply->type()));
  return server.last_drop();
}

Reply4 Client4::acquire_ack() {
  Reply4 ack = ask(server_, selecting(ask(server_, discover())));
  if (ack.type() != Type4::ack) throw Error("the offer ended in " + name_of(ack.type()));
  address = ack.yiaddr();
  server_id = ack.address(option4::server_id);
  return ack;
}

Dhcp6 ask(TestServer& server, const Dhcp6& request) {
  const std::vector<Buffer> replies = server.send(request.frame());
  if (replies.empty()) throw Error("no reply: " + std::string(to_string(server.last_drop())));
  if (replies.size() > 1) throw Error("several replies to one request");
  return Dhcp6::read(Packet::read(replies[0]), Type6::relay_reply);
}

Drop silence(TestServer& server, const Dhcp6& request) {
  if (!server.send(request.frame()).empty()) throw Error("there is a reply");
  return server.last_drop();
}

Dhcp6 Client6::acquire_reply() {
  Dhcp6 reply = ask(server_, message(Type6::request, send(Type6::solicit).ias()));
  ias = reply.ias();
  return reply;
}

}  // namespace leasehold::test
