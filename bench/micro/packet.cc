// A relayed boot client's REQUEST, stage by stage, on one thread with no port and no disk.

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "control/config/parse.h"
#include "control/core/compile.h"
#include "dataplane/engine/service.h"
#include "dataplane/protocol/exchange.h"
#include "dataplane/protocol/recognise.h"
#include "dataplane/protocol/reply4.h"
#include "dataplane/protocol/reply6.h"
#include "lease-db/error.h"
#include "tools/leasestorm/fleet.h"

namespace leasehold {
namespace {

constexpr uint32_t clients = 60'000;
constexpr uint32_t links = 64;
constexpr Mac server_mac{{2, 0, 0, 0, 0, 1}};

Address ip(std::string_view text) { return Address::parse(text).value(); }

Snapshot compile_racks() {
  std::string text =
      "[[port]]\ninterface = 'eth0'\n"
      "[options]\ndns-servers = ['10.0.0.2', 'fd00::2']\ndomain-search = ['lab.example']\n";
  for (uint32_t link = 0; link < links; ++link) {
    text += fmt::format(
        "[[subnet]]\ncidr = '10.{0}.0.0/16'\noptions = {{ routers = ['10.{0}.0.1'] }}\n"
        "[[subnet.pool]]\nrange = '10.{0}.128.0/17'\n"
        "[[subnet]]\ncidr = 'fd00:1:0:{1:x}::/64'\n"
        "[[subnet.pool]]\nrange = 'fd00:1:0:{1:x}:1::/80'\n",
        64 + link, link);
  }
  const ParsedConfig parsed = parse_config(text, "racks.toml");
  if (!parsed.ok()) throw Error(parsed.errors.front());
  const Network network{
      {{.mac = server_mac, .addresses = {{ip("10.0.0.1"), 24}, {ip("fd00::1"), 64}}}},
      {ip("10.0.0.1"), ip("fd00::1")}};
  return {.topology = compile_topology({parsed.config, {}, network, 1, nullptr}),
          .hosts = std::make_shared<const HostIndex>(),
          .server_duid = {0, 3, 0, 1, 2, 0, 0, 0, 0, 1}};
}

// A worker's state once every client has a lease, and the REQUESTs that won them.
struct Rig {
  explicit Rig(Family family) {
    ledger.adopt(snapshot, stock);
    ledger.table().add_chunk(*chunk);
    while (ledger.table().spread()) continue;
    next_second();
    lease_to_all(family);
  }

  void lease_to_all(Family family) {
    const bool v4 = family == Family::v4;
    storm::Fleet fleet({.family = family,
                        .shape = storm::Shape::uefi_pxe,
                        .clients = clients,
                        .links = links,
                        .first_subnet = {ip(v4 ? "10.64.0.0" : "fd00:1::"), uint8_t(v4 ? 16 : 64)},
                        .server = ip(v4 ? "10.0.0.1" : "fd00::1"),
                        .relay_mac = {{2, 0, 0, 0, 0, 2}},
                        .turns = clients});
    fleet.set_next_hop(server_mac);
    std::array<uint8_t, storm::max_request_size> frame{};
    while (const size_t size = fleet.next_request(frame, {})) {
      const Verdict verdict = answer({frame.data(), size});
      if (verdict.waits_for_disk) frames.emplace_back(frame.data(), frame.data() + size);
      fleet.receive({out.data(), verdict.frame_size}, storm::UdpChecksum::finished, {});
    }
    if (fleet.tally().leases != clients) throw Error("not every client got a lease");
  }

  void parse(Bytes frame) {
    if (parse_request(snapshot, frame, 0, request) != Drop::none ||
        find_subnet(request) != Drop::none || find_link(request) != Drop::none)
      throw Error("a request is bad");
    recognise_by_mac(snapshot, request);
  }

  Verdict answer(Bytes frame) {
    parse(frame);
    recognise(snapshot, ledger.table(), request);
    const Exchange exchange{request, ledger, allocator, out.data()};
    ledger.outbox().clear();
    return request.family() == Family::v4 ? serve4(exchange) : serve6(exchange);
  }

  // Each round is a second later, since a repeat within a second would write no change.
  size_t next_client() {
    if (++turn == clients) next_second();
    return turn;
  }

  void next_second() {
    turn = 0;
    ledger.set_time(ledger.now() + 1);
  }

  const Snapshot snapshot = compile_racks();
  const Stock stock{snapshot.topology, nullptr, 1};
  const std::unique_ptr<Chunk> chunk = std::make_unique<Chunk>();
  Ledger ledger{1};
  Allocator allocator{ledger};
  Request request;
  std::array<uint8_t, max_frame_size> out{};
  std::vector<Buffer> frames;
  size_t turn = 0;
};

// Checksums, options, the link and the client's identity. The frames are in the cache.
void parse(benchmark::State& state, Family family) {
  Rig rig(family);
  for ([[maybe_unused]] auto turn : state) rig.parse(rig.frames[rig.next_client() % max_burst]);
  state.SetItemsProcessed(state.iterations());
}

// Finds the client's lease, extends it and writes the change, without a burst's prefetching.
void decide(benchmark::State& state, Family family) {
  Rig rig(family);
  std::vector<std::pair<const Link*, Client>> askers;
  for (const Buffer& frame : rig.frames) {
    rig.parse(frame);
    askers.emplace_back(rig.request.link, rig.request.client);
  }
  const Kind kind = family == Family::v4 ? Kind::address4 : Kind::address6;
  for ([[maybe_unused]] auto turn : state) {
    const auto& [link, client] = askers[rig.next_client()];
    Grant grant;
    if (rig.allocator.choose({*link, client, kind}, grant) != Drop::none) throw Error("no lease");
    rig.ledger.bind(grant, client, grant.place.pool->lease_time);
    rig.ledger.outbox().clear();
  }
  state.SetItemsProcessed(state.iterations());
}

// The whole frame, with its options and checksums.
void build(benchmark::State& state, Family family) {
  Rig rig(family);
  rig.parse(rig.frames.front());
  const Request& request = rig.request;
  const Place place = rig.snapshot.place({request.subject, 0});
  const Answer4 ack{Type4::ack, place, request.subject, 600};
  const IaAnswer ia{
      family == Family::v6 ? request.v6.ias().data() : nullptr, {request.subject, 0}, 600};
  const Answer6 reply{.ias = {&ia, 1}, .place = place};
  for ([[maybe_unused]] auto turn : state) {
    const Verdict verdict =
        family == Family::v4
            ? write_reply4(request, ack, rig.out.data())
            : write_reply6(request, reply, rig.snapshot.server_duid, rig.out.data());
    if (verdict.frame_size == 0) throw Error("no reply");
  }
  state.SetItemsProcessed(state.iterations());
}

// All three.
void answer(benchmark::State& state, Family family) {
  Rig rig(family);
  for ([[maybe_unused]] auto turn : state) {
    if (!rig.answer(rig.frames[rig.next_client()]).waits_for_disk) throw Error("no lease");
  }
  state.SetItemsProcessed(state.iterations());
}

BENCHMARK_CAPTURE(parse, v4, Family::v4);
BENCHMARK_CAPTURE(parse, v6, Family::v6);
BENCHMARK_CAPTURE(decide, v4, Family::v4);
BENCHMARK_CAPTURE(decide, v6, Family::v6);
BENCHMARK_CAPTURE(build, v4, Family::v4);
BENCHMARK_CAPTURE(build, v6, Family::v6);
BENCHMARK_CAPTURE(answer, v4, Family::v4);
BENCHMARK_CAPTURE(answer, v6, Family::v6);

}  // namespace
}  // namespace leasehold
