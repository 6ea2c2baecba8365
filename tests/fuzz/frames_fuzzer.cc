// Sequences of frames through an Engine with the fast path and one without, which must agree, and
// through the readers of ARP, ND and ICMP.
//
// An input is records with `separator` between them: a byte of `how`, then a frame.

#include <map>

#include "control/services/advertising/advertisement.h"
#include "control/services/neighbours/messages.h"
#include "dataplane/engine/engine.h"
#include "dataplane/wire/checksum.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/site.h"
#include "tests/support/client4.h"
#include "tests/support/client6.h"
#include "tests/support/lender.h"

namespace leasehold::fuzz {
namespace {

using namespace test;

constexpr std::string_view separator = "\xfa\xce\xfe\xed";
constexpr std::array<Seconds, 4> waits = {0, 1, 31, 601};

namespace how {
constexpr uint8_t wait = 3;               // which of `waits` comes first
constexpr uint8_t unrepaired = 1 << 2;    // lengths and checksums stay as they are
constexpr uint8_t in_burst = 1 << 3;      // it arrives together with the next frame
constexpr uint8_t probe_answer = 1 << 4;  // an address that it has probed is in use
constexpr uint8_t repeated = 1 << 5;      // the burst comes three times, which teaches its shapes
}  // namespace how

void set_checksum(std::span<uint8_t> summed, size_t field, uint64_t pseudo_header) {
  store_be16(&summed[field], 0);
  const auto sum = static_cast<uint16_t>(~fold(pseudo_header + sum_words(summed)));
  store(&summed[field], sum == 0 ? uint16_t{0xffff} : sum);
}

// Without this, hardly any mutation would get past the IP and UDP headers.
void repair(std::span<uint8_t> frame) {
  constexpr uint8_t udp = 17;
  const size_t ethernet = frame.size() >= 18 && load_be16(&frame[12]) == 0x8100 ? 18 : 14;
  if (frame.size() <= ethernet) return;
  const std::span<uint8_t> ip = frame.subspan(ethernet);
  const bool v4 = ip[0] >> 4 == 4;
  const size_t header = v4 ? std::max(20, (ip[0] & 0xf) * 4) : 40;
  if (ip.size() < header + 8) return;
  const std::span<uint8_t> body = ip.subspan(header);
  const uint8_t protocol = ip[v4 ? 9 : 6];
  store_be16(&ip[v4 ? 2 : 4], v4 ? ip.size() : body.size());
  if (v4) set_checksum(ip.first(header), 10, 0);
  if (protocol == udp) store_be16(&body[4], body.size());
  const uint64_t pseudo_header = sum_words(v4 ? ip.subspan(12, 8) : ip.subspan(8, 32)) +
                                 __builtin_bswap16(protocol + body.size());
  set_checksum(body, protocol == udp ? 6 : 2, pseudo_header);
}

Snapshot with_another_owner(Snapshot snapshot) {
  for (Link& link : std::const_pointer_cast<Topology>(snapshot.topology)->links) link.owner = 1;
  return snapshot;
}

// One worker, with this in the place of its port, its clock and the whole control side.
class Rig final : TxSink, Clock {
 public:
  explicit Rig(bool fast_path) : fast_path_(fast_path) {
    channel_.memory.push(chunk_.get());
    channel_.serving = true;
  }

  // A new Engine would cost as much as a thousand frames. It forgets its links if they change
  // owner.
  void start_afresh() {
    wait(Engine::timeout + 1);
    adopt(elsewhere_);
    adopt(site_);
    leased_.clear();
    transcript.clear();
    now_ = 1'800'000'000 + ++starts_ % 4096 * 16;  // in another second of the rate meters
  }

  void wait(Seconds duration) {
    channel_.expire_before = now_ += duration;
    settle();
  }

  void receive(std::span<const Buffer> frames, bool probes_are_answered) {
    std::vector<Frame> burst;
    for (const Buffer& frame : frames) burst.push_back({frame});
    probe_result_ =
        probes_are_answered ? NeighbourUpdate::Kind::answered : NeighbourUpdate::Kind::silent;
    fast_path_ ? lender_.deliver(burst, engine_, *this) : engine_.receive(burst, *this);
    settle();
    for (const Counter& each : engine_.statistics().drops) note(be32(each.get()));
    for (const Counter& each : engine_.statistics().refusals) note(be32(each.get()));
  }

  void notice(const services::Claim& claim) {
    channel_.updates.push({claim.address, claim.mac, NeighbourUpdate::Kind::seen});
  }

  Buffer last_reply;
  Buffer transcript;  // of replies, changes and counters

 private:
  void note(Bytes bytes) { transcript.insert(transcript.end(), bytes.begin(), bytes.end()); }

  void adopt(const Snapshot& snapshot) {
    auto pool_states = std::make_unique<PoolStates>(snapshot.topology, nullptr, 1);
    for (const Task& task : {Task(Adopt{&snapshot, pool_states.get()}), Task(Load{})}) {
      WorkerCommand order{task};
      channel_.commands.push(&order);
      settle();
      require(order.done != WorkerCommand::pending);
    }
    pool_states_ = std::move(pool_states);
  }

  void settle() {
    for (bool busy = true; busy;) {
      busy = engine_.poll(*this);
      busy |= commit();
      busy |= channel_.reports.consume_all([&](const NeighbourReport& report) {
        if (report.kind == NeighbourReport::Kind::wants_probe)
          channel_.updates.push({report.address, machine(99), probe_result_});
      }) != 0;
    }
  }

  bool commit() {
    Buffer changes(channel_.changes.read_available());
    channel_.durable += channel_.changes.pop(changes.data(), changes.size());
    note(changes);
    for (Bytes rest = changes; !rest.empty();) {
      const ChangeHead head = Change::checked(rest).value().head();
      if (head.state != State::none) leased_[head.address] |= head.is_lease();
      rest = rest.subspan(head.size);
    }
    return !changes.empty();
  }

  // The tests' decoders throw at whatever is malformed. No lease is told of before it is stored.
  void send(Frame frame) override {
    require(frame.bytes.size() <= max_frame_size);
    last_reply = buffer(frame.bytes);
    note(frame.bytes);
    const Packet packet = Packet::read(frame.bytes);
    if (packet.family() == Family::v4) {
      const Reply4 reply(frame.bytes);
      require(reply.payload.size() >= bootp::min_size);
      if (reply.type() != Type4::offer && reply.yiaddr()) require(leased_[reply.yiaddr()]);
      return;
    }
    const Dhcp6 reply = Dhcp6::read(packet, Type6::relay_reply);
    require(reply.options.find(option6::server_id) == site_.server_duid);
    for (const Ia6& ia : reply.ias()) {
      for (const Lease6& lease : ia.leases)
        require(reply.type == Type6::advertise || lease.valid == 0 || leased_[lease.address]);
    }
  }

  void send_borrowed(std::span<const BorrowedFrame> frames) override {
    for (const BorrowedFrame& frame : frames) send({lender_.end_leases(frame)});
  }

  void hand_over(Frame, unsigned) override { require(false); }
  Seconds now() const override { return now_; }
  int64_t wall_ms() const override { return int64_t{now_} * 1000; }
  int64_t skew() const override { return 0; }

  const bool fast_path_;
  Lender lender_;
  const Snapshot site_ = compile_site();
  const Snapshot elsewhere_ = with_another_owner(compile_site());
  const std::unique_ptr<Chunk> chunk_ = std::make_unique<Chunk>();
  std::unique_ptr<PoolStates> pool_states_;
  ControlWakeups wakeups_;
  Channel channel_{size_t{1} << 20, wakeups_};
  Engine engine_{{.seed = 1, .fast_path = fast_path_}, channel_, *this};
  Seconds now_ = 0;
  uint32_t starts_ = 0;
  NeighbourUpdate::Kind probe_result_ = NeighbourUpdate::Kind::silent;
  std::map<Address, bool> leased_;  // at any time of this input
};

class Rigs {
 public:
  static Rigs& fresh() {
    static const auto rigs = std::make_unique<Rigs>();
    rigs->fast_.start_afresh();
    rigs->general_.start_afresh();
    return *rigs;
  }

  void notice(const services::Claim& claim) {
    fast_.notice(claim);
    general_.notice(claim);
  }

  void receive(std::span<const Buffer> frames, uint8_t manner) {
    for (Rig* rig : {&fast_, &general_}) {
      rig->wait(waits[manner & how::wait]);
      for (unsigned left = (manner & how::repeated) != 0 ? 3 : 1; left != 0; --left)
        rig->receive(frames, (manner & how::probe_answer) != 0);
    }
    require(std::exchange(fast_.transcript, {}) == std::exchange(general_.transcript, {}));
  }

  const Buffer& last_reply() const { return general_.last_reply; }

 private:
  Rig fast_{true};
  Rig general_{false};
};

void read_as_neighbours_do(Rigs& rig, Bytes frame) {
  if (const auto claim = services::read_claim(frame)) {
    require(claim->address && claim->mac && !claim->mac.is_multicast());
    rig.notice(*claim);
  }
  for (const Family family : {Family::v4, Family::v6}) services::is_echo_reply(family, frame, 1);
  for (const Address source : {Address(), Address(1)})
    services::is_router_solicitation(frame, source, 255);
}

// Builds a seed while it talks to the engine, so that each message can follow from a reply.
class Script {
 public:
  void add(const Buffer& frame, uint8_t manner = 0) {
    seed = join({seed, {manner}, frame, text(separator)});
    rig_.receive({&frame, 1}, manner);
  }
  Reply4 ask(const Request4& request) {
    add(request.frame(), how::repeated);
    return Reply4(rig_.last_reply());
  }
  Dhcp6 ask(const Dhcp6& request) {
    add(request.frame(), how::repeated);
    return Dhcp6::read(Packet::read(rig_.last_reply()), Type6::relay_reply);
  }

  Buffer seed;

 private:
  Rigs& rig_ = Rigs::fresh();
};

Buffer life_of(Machine4 machine) {
  Script script;
  machine.address = script.ask(machine.selecting(script.ask(machine.discover()))).yiaddr();
  for (const Request4& request : {machine.renewing(), machine.rebinding(), machine.releasing(),
                                  machine.init_reboot(machine.address), machine.declining()})
    script.add(request.frame(), 1);
  return script.seed;
}

Buffer life_of(const Machine6& machine) {
  Script script;
  const auto message = [&](Type6 type, const std::vector<Ia6>& ias) {
    return machine.message_to(duid_ll(server_mac), type, ias)
        .with(option6::option_request, join({be16(23), be16(24), be16(option6::boot_url)}))
        .with(option6::architectures, be16(7));
  };
  const std::vector<Ia6> ias = script.ask(message(Type6::solicit, {ia_na(1), ia_pd(2)})).ias();
  for (const Type6 type : {Type6::request, Type6::renew, Type6::rebind, Type6::confirm,
                           Type6::release, Type6::request, Type6::decline})
    script.add(message(type, ias).frame(), 1);
  return script.seed;
}

std::vector<Buffer> single_frames() {
  const Machine4 four(1);
  const Buffer uuid = hex("0102030405060708090a0b0c0d0e0f10");
  const Request4 firmware = four.discover()
                                .with(option4::vendor_class, text("PXEClient:Arch:00007"))
                                .with(option4::architecture, be16(7))
                                .with(option4::machine_id, join({{0}, uuid}))
                                .asking_for({1, 3, 43, 60, 66, 67, 119, 121, 224, 225});
  Request4 proxied = firmware;
  proxied.headers.vlan = 7;
  Request4 overloaded = four.discover().with(option4::overload, Buffer{3});
  overloaded.file = overloaded.sname = tlv(option4::hostname, text("bmc-"));
  const Dhcp6 solicit =
      Machine6(1, join({be16(4), uuid})).message_to({}, Type6::solicit, {ia_na(1)});
  const Buffer name = text("\4node\3lab");
  return {
      firmware.frame(),
      proxied.frame(),
      overloaded.frame(),
      firmware.with(option4::user_class, text("iPXE")).frame(),
      four.discover().with(option4::vendor_class, text("onie")).with(80, Buffer()).frame(),
      four.discover().with(option4::fqdn, join({{4, 0, 0}, name})).frame(),
      Machine4(2).message(Type4::bootp).frame(),
      solicit.with(option6::rapid_commit, {}).with(option6::fqdn, join({{0}, name})).frame(),
      solicit.with(option6::vendor_class, join({be32(343), be16(10), text("HTTPClient")})).frame(),
      Machine6(1).message_to({}, Type6::information_request, {}).frame(),
      services::write_question({ip("10.0.0.100"), machine(9)}, ip("10.0.0.1")),
      services::write_question({ip("fd00::100"), machine(9)}, ip("fd00::1")),
      join({{0x45}, Buffer(19), hex("0000fffe00010000")}),  // an echo reply
      hex("85000000000000000101525400000001")};             // a router solicitation
}

}  // namespace

void run(Bytes input) {
  Rigs& rig = Rigs::fresh();
  std::vector<Buffer> burst;
  while (!input.empty()) {
    Bytes record = input.first(std::min(text_of(input).find(separator), input.size()));
    input = input.subspan(std::min(record.size() + separator.size(), input.size()));
    const uint8_t manner = take_byte(record);
    // A copy of the exact size lets the sanitizer see a read past the end.
    Buffer& frame = burst.emplace_back(buffer(record));
    if ((manner & how::unrepaired) == 0) repair(frame);
    read_as_neighbours_do(rig, frame);
    if ((manner & how::in_burst) != 0 && burst.size() < max_burst && !input.empty()) continue;
    rig.receive(std::exchange(burst, {}), manner);
  }
}

std::vector<Buffer> seeds() {
  std::vector<Buffer> all;
  for (const uint32_t number : {1, 2}) {
    Machine4 four(number);
    Machine6 six(number);
    all.insert(all.end(), {life_of(four), life_of(six)});
    const Buffer port = text(number == 1 ? "swp1" : "swp7");
    four.relay = ip("10.0.1.1");
    four.options = {{option4::client_id, join({{1}, wire(four.mac)})},
                    {option4::relay_information, join({tlv(1, port), tlv(2, text("leaf"))})}};
    six.relay = Relay6{ip("fd01::1"), {}, {{option6::interface_id, port}}};
    all.insert(all.end(), {life_of(four), life_of(six)});
  }
  Script crowd;
  for (uint32_t number = 3; number < 9; ++number)
    crowd.add(Machine4(number).discover().frame(), number % 3);
  all.push_back(crowd.seed);
  // A mutation of the second copy meets the shape that the first has taught.
  for (const Buffer& frame : single_frames())
    all.push_back(join({{how::repeated}, frame, text(separator), {0}, frame}));
  return all;
}

}  // namespace leasehold::fuzz
