// What control reads of a frame: `explain`, `trace`, `shadow` and leasequeries.
//
// An input is a byte that chooses the family, then a UDP payload.

#include <filesystem>

#include "control/explain/explanation.h"
#include "control/explain/shadow.h"
#include "control/services/leasequery/answer.h"
#include "tests/fuzz/site.h"
#include "tests/support/client4.h"

namespace leasehold::fuzz {
namespace {

using namespace test;

constexpr Seconds now = 1000;

// The store goes on working in files that have no name any more.
const Store& store_with_leases() {
  static const std::unique_ptr<Store> store = [] {
    std::string directory = std::filesystem::temp_directory_path() / "leasehold-fuzz-XXXXXX";
    require(mkdtemp(directory.data()) != nullptr);
    auto made = std::make_unique<Store>(directory);
    for (const Address address :
         {ip("10.0.0.100"), ip("10.0.1.100"), ip("fd00::100"), ip("fd01::100")}) {
      std::array<uint8_t, max_change_size> room{};
      ChangeWriter row(
          room.data(),
          {.address = address, .ends = 2 * now, .mac = machine(1), .state = State::active});
      row.add(address.is_v4() ? Attribute::client_id : Attribute::duid, duid_ll(machine(1)));
      row.add(Attribute::circuit_id, Buffer(max_attribute_size, 'p'));
      made->stage(row.finish());
    }
    require(made->commit({0, now}));
    std::filesystem::remove_all(directory);
    return made;
  }();
  return *store;
}

bool is_printable(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char letter) { return std::isprint(letter) != 0; });
}

void answer_leasequery(const explain::DryRun& dry_run, const Snapshot& snapshot) {
  static const services::Bindings bindings(store_with_leases());
  Buffer out(max_frame_size);
  const services::Query query{dry_run.request(), snapshot, bindings, now, out.data()};
  const Verdict verdict =
      query.request.family() == Family::v4 ? services::answer4(query) : services::answer6(query);
  require(verdict.frame_size == 0 ||
          Packet::read(Bytes(out).first(verdict.frame_size)).payload.size() >= 4);
}

Buffer seed_of(Family family, const Buffer& payload) { return seed_for(family, text_of(payload)); }

}  // namespace

void run(Bytes input) {
  static explain::DryRun dry_run(compile_site(), now);
  static explain::Shadow shadow(compile_site(), [](const explain::Shadow::Difference& difference) {
    require(is_printable(difference.theirs) && is_printable(difference.ours));
  });
  const bool is_v4 = take_byte(input) % 2 == 0;
  const Buffer frame = explain::frame_of(
      is_v4 ? PacketHeaders{{ip("10.0.0.2"), relay_mac, 67}, {ip("10.0.0.1"), server_mac, 67}}
            : PacketHeaders{{ip("fd00::2"), relay_mac, 547}, {ip("fd00::1"), server_mac, 547}},
      input);
  const explain::Explanation explanation = explain::explain(dry_run, {frame}, [](const Link&) {});
  require(is_printable(explanation.outcome()));
  for (const explain::Explanation::Step& step : explanation.steps) require(is_printable(step.text));
  if (explanation.reason == Drop::leasequery) answer_leasequery(dry_run, dry_run.snapshot());
  shadow.see({frame}, now);
  shadow.see({dry_run.reply()}, now);
  shadow.pass_time(now + explain::Shadow::timeout);
  dry_run.empty_table();
}

std::vector<Buffer> seeds() {
  Machine4 four(1);
  four.options = {{option4::vendor_class, text("PXEClient:Arch:00007")},
                  {option4::parameter_list, {1, 3, 67}}};
  Machine6 six(1);
  six.relay = Relay6{ip("fd01::1"), {}, {{option6::interface_id, text("swp1")}}};
  const Buffer by_duid = join({{2}, Buffer(16), Options6{{option6::client_id, six.duid}}.bytes()});
  const Buffer by_address =
      join({{1},
            Buffer(16),
            Options6{{option6::ia_address, join({wire(ip("fd00::100")), Buffer(8)})}}.bytes()});
  std::vector all{
      seed_of(Family::v4, four.discover().payload()),
      seed_of(Family::v4, four.init_reboot(ip("10.0.0.100")).payload()),
      seed_of(Family::v4, four.message(Type4::leasequery).via(ip("10.0.0.2")).payload()),
      seed_of(Family::v6, six.message_to({}, Type6::solicit, {ia_na(1), ia_pd(2)}).payload())};
  for (const Buffer& question : {by_duid, by_address}) {
    const Dhcp6 query{
        .type = Type6::leasequery,
        .options = {{option6::client_id, duid_ll(relay_mac)}, {option6::query, question}}};
    all.push_back(seed_of(Family::v6, query.payload()));
  }
  return all;
}

}  // namespace leasehold::fuzz
