#include "tests/simulator/scenario.h"

#include <fmt/core.h>

#include <deque>
#include <ranges>

#include "tests/simulator/client.h"
#include "tests/simulator/node.h"

namespace leasehold::test {
namespace {

constexpr unsigned steps_per_story = 2000;
constexpr unsigned most_turns_of_a_wait = 100'000;
constexpr unsigned turns_of_a_probe = 8;

class Scenario {
 public:
  Scenario(uint64_t seed, bool aloud, Tally& tally)
      : dice_(seed), aloud_(aloud), tally_(tally), splits_links_(seed % 2 == 0) {
    for (unsigned machine = 1; machine <= Site::machine_count; ++machine) {
      for (const Kind kind : {Kind::address4, Kind::address6, Kind::prefix})
        clients_.emplace_back(clients_.size(), machine, kind, first_site(), checker_, requests_);
    }
  }

  void play() {
    inherit_leases();
    start();
    while (node_->version() == 0) surviving([&] { apply_as_previewed(first_site()); });
    for (unsigned left = steps_per_story; left != 0; --left) surviving([&] { step(); });
    surviving([&] { pass_time(1'000'000); });
    rest();
    if (checker_.lease_count() != 0) throw Error("promise 4: a lease never ends");
    for (const ChangeHead& event : checker_.history()) count(to_string(event.event));
  }

  unsigned steps() const { return steps_; }

 private:
  Site first_site() const { return {.has_links = splits_links_}; }

  // The first machine of each rack has its addresses from a server whose store is lost.
  void inherit_leases() {
    for (SimulatedClient& client : std::views::take(clients_, 3 * Site::rack_count)) {
      if (client.kind() == Kind::prefix) continue;
      const unsigned rack = Site::rack_of(client.claim().machine.octets[5]);
      client.inherit(Site::address(family_of(client.kind()), rack, Site::pools_start),
                     inherited_until_);
    }
  }

  std::optional<std::vector<Mac>> users_of(Address address) const {
    if (!can_probe_) return std::nullopt;
    std::vector<Mac> users;
    for (const SimulatedClient& client : clients_) {
      if (client.uses(address)) users.push_back(client.claim().machine);
    }
    return users;
  }

  void step() {
    turns_waited_ = 0;
    const unsigned roll = dice_.below(1000);
    if (roll < 15) return edit_file();
    if (roll < 22) return edit_host();
    if (roll < 30) return rest_and_try_a_client();
    if (roll < 34) return rest_and_try_a_new_board();
    if (roll < 39) return node_->server.collect_garbage();
    background_step();
  }

  // All that goes on by itself, also while the server starts or changes its configuration.
  void background_step() {
    node_->check_alive();
    ++steps_;
    if (dice_.one_in(4)) node_->turn_watch();
    const unsigned roll = dice_.below(1000);
    if (roll < 200) {
      clients_[dice_.below(clients_.size())].act(dice_);
    } else if (roll < 400) {
      node_->receive_burst();
    } else if (roll < 600) {
      hear_reply();
    } else if (roll < 750) {
      node_->turn_worker(node_->any_worker());
    } else if (roll < 770) {
      if (node_->compact() == server::Committer::Outcome::committed) count("checkpoints");
    } else if (roll < 890) {
      if (node_->commit() == server::Committer::Outcome::disk_full) count("commits on a full disk");
    } else if (roll < 930) {
      node_->tick();
    } else if (roll < 975) {
      pass_time(dice_.one_in(8) ? dice_.below(30) : 1);
    } else {
      fault();
    }
    node_->check_alive();
    check();
  }

  void fault() {
    const unsigned roll = dice_.below(25);
    if (disk_.is_full()) {
      note("disk has room");
      disk_.set_room(Disk::Room::ample);
    } else if (roll < 3) {
      note("disk fills");
      disk_.set_room(dice_.one_in(2) ? Disk::Room::only_in_place : Disk::Room::none);
    } else if (roll < 6) {
      note("wall clock steps");
      time_.step_wall_clock(dice_.among(std::array{-86'400, -60, 60, 86'400}));
    } else if (roll < 9) {
      disk_.cut_after(dice_.below(12));
    } else if (roll < 11 && time_.now() > inherited_until_) {
      note("probes that cannot be sent");
      can_probe_ = false;
    }
  }

  void hear_reply() {
    const std::optional<Wire::Flight> reply = replies_.take();
    if (reply) clients_.at(SimulatedClient::addressee_of(reply->frame)).hear(reply->frame);
  }

  // No worker misses a whole second.
  void pass_time(Seconds duration) {
    say(fmt::format("{} s pass", duration));
    time_.advance(duration);
    requests_.lose_overdue(time_.now());
    replies_.lose_overdue(time_.now());
    if (node_) node_->turn_workers();
  }

  void check() {
    const size_t known = checker_.history().size();
    if (aloud_) {
      static_cast<void>(node_->store.scan_events(known, [&](Seq seq, Stamp, Change change) {
        say(fmt::format("  event {}: {} {} of {} in version {}, {} s left", seq,
                        to_string(change.head().event), to_string(change.head().address),
                        to_string(change.head().mac), change.head().config_version,
                        remaining(node_->clock.now(), change.head().ends)));
        return true;
      }));
    }
    checker_.check(node_->store, node_->clock.now());
  }

  // Starting and dying.

  void surviving(const std::function<void()>& action) {
    try {
      action();
    } catch (const Outage&) {
      recover();
      start();
    }
    checker_.in_force(node_->version());
  }

  void start() {
    for (;;) {
      try {
        open_node();
        node_->check_alive();
        checker_.check_recovery(node_->store);
        check();
        return node_->start();
      } catch (const Outage&) {
        count("outages while starting");
        recover();
      }
    }
  }

  void open_node() {
    try {
      const auto users = [this](Address address) { return users_of(address); };
      node_.emplace(Environment{dice_, disk_, time_, requests_, replies_, users},
                    [this] { wait(); });
    } catch (const Error& refusal) {
      std::string cause = refusal.what();
      // The directory's name is not the seed's.
      if (cause.starts_with(disk_.directory())) cause.erase(0, disk_.directory().size() + 1);
      throw Error("promise 3: the start is refused: " + cause);
    }
  }

  void recover() {
    node_.reset();
    resting_ = false;
    pass_time(dice_.below(10));
    if (dice_.one_in(3)) {
      note("kills");
      time_.restart();
      return disk_.recover_from_kill();
    }
    note("power cuts");
    const Disk::Loss loss = disk_.recover_from_power_loss(dice_);
    if (loss.of_database != 0) note("power cuts that lost writes");
    if (loss.of_log != 0) note("power cuts that tore the log");
    time_.reboot();
  }

  void wait() {
    if (++turns_waited_ > most_turns_of_a_wait) throw Error("promise 6: the server waits for ever");
    if (!resting_) return background_step();
    node_->tick();
    node_->turn_workers();
    node_->commit();
  }

  // The operator.

  void edit_file() {
    Site next = checker_.site();
    for (unsigned edits = 1 + dice_.below(3); edits != 0; --edits) next.edit_file(dice_);
    dice_.one_in(4) ? apply_as_previewed(next) : apply(next);
  }

  void apply(const Site& next) {
    const server::CandidateConfig candidate{next.file(), "site.toml", "apply", propose(next)};
    say("apply\n" + candidate.text);
    unless_refused([&] { node_->server.apply(candidate); });
  }

  // With nothing else going on, `diff` tells exactly what `apply` does.
  void apply_as_previewed(const Site& next) {
    rest();
    const server::CandidateConfig candidate{next.file(), "site.toml", "apply", propose(next)};
    say("apply at rest\n" + candidate.text);
    const size_t first_event = checker_.history().size();
    resting_ = true;
    unless_refused([&] {
      const server::Impact foreseen = node_->server.preview(candidate).impact;
      if (!node_->server.apply(candidate).changed) return;
      check();
      // Only a worker knows for how long a relay keeps a reserved address from its host.
      for (const Family family : {Family::v4, Family::v6}) {
        if (next.reserves(next.relay(family, Site::rack_count - 1))) return;
      }
      const auto events = std::span(checker_.history()).subspan(first_event);
      const auto number_of = [&](Event event) {
        return static_cast<size_t>(std::ranges::count(events, event, &ChangeHead::event));
      };
      if (foreseen.displaced - foreseen.stranded !=
              number_of(Event::draining) + number_of(Event::revoked) ||
          foreseen.restored != number_of(Event::restored))
        throw Error("the preview differs from the apply");
    });
    resting_ = false;
  }

  void edit_host() {
    Site next = checker_.site();
    server::HostChange edit = next.edit_stored_host(dice_);
    edit.removal = propose(next);
    say(edit.put.empty() ? "remove " + edit.remove[0] : "put " + edit.put[0]);
    unless_refused([&] { node_->server.change_hosts(edit); });
  }

  // Whether a split makes a client move is beyond the model.
  config::Removal propose(const Site& next) {
    constexpr std::array<std::pair<config::Removal, std::string_view>, 5> choices{
        {{config::Removal::drain, "drain"},
         {config::Removal::drain, "drain"},
         {config::Removal::refuse, "refuse"},
         {config::Removal::move, "move"},
         {config::Removal::revoke, "revoke"}}};
    const auto& [removal, name] = choices[dice_.below(splits_links_ ? 3 : choices.size())];
    say(fmt::format("on removal, {}", name));
    checker_.proposed(next, removal);
    return removal;
  }

  void unless_refused(const std::function<void()>& change) {
    try {
      change();
    } catch (const server::ChangeRejected& refused) {
      say(refused.what());
    }
  }

  // With the faults repaired, all that is under way must come to an end.

  // A lease that came to its end while it changed workers waits for the next second's expiry.
  void rest() {
    pass_time(1);
    settle();
  }

  void settle() {
    disk_.set_room(Disk::Room::ample);
    disk_.call_off_cut();
    can_probe_ = true;
    requests_.set_flawless(true);
    replies_.set_flawless(true);
    for (unsigned idle = 0, turns = 0; idle < turns_of_a_probe; ++turns) {
      if (turns == most_turns_of_a_wait) throw Error("promise 6: the server is never idle");
      idle = turn_everything() ? 0 : idle + 1;
    }
    requests_.set_flawless(false);
    replies_.set_flawless(false);
    time_.note_stored();
    checker_.check_rest(node_->store, node_->clock.now());
  }

  bool turn_everything() {
    node_->tick();
    node_->receive_burst();
    bool busy = node_->turn_workers();
    busy |= node_->commit() != server::Committer::Outcome::idle;
    busy |= node_->compact() != server::Committer::Outcome::idle;
    check();
    hear_reply();
    return busy || !requests_.empty() || !replies_.empty();
  }

  // Only a split of its link leaves a lease's renewal unanswered, or changes its machine's address.
  void rest_and_try_a_client() {
    rest();
    SimulatedClient& client = clients_[dice_.below(clients_.size())];
    const Claim claim = client.claim();
    if (splits_links_ || !client.is_bound() || !checker_.is_promised(claim)) return;
    if (!checker_.site().may_displace(claim.machine, claim.leased) && dice_.one_in(2)) {
      note("next boot stages");
      client.boot_next_stage();
      settle();
      require(checker_.is_promised(claim), 5, claim, "is not given to its next boot stage");
    } else {
      client.make(SimulatedClient::Move::renew);
      settle();
      const bool has_missed_its_end = with_row(claim.leased.address, [&](Change row) {
        return row.head().state == State::draining && told_end_of(row) <= node_->clock.now();
      });
      require(!client.is_renewing() || has_missed_its_end, 3, claim,
              "gets no answer to its renewal");
    }
  }

  // A request of the last stage that was still under way would take the lease back.
  void boot_at_rest(SimulatedClient& client) {
    settle();
    client.boot_next_stage();
    settle();
  }

  // Random edits seldom meet a board that holds its host's address.
  void replace_a_board_in_use() {
    // Of each machine's three clients, the last is for a prefix.
    const unsigned machine = 1 + dice_.below(Site::machine_count);
    SimulatedClient& old = clients_[3 * size_t{machine - 1} + dice_.below(2)];
    boot_at_rest(old);
    Site next = checker_.site();
    const auto [mac, leased] = old.claim();
    if (!old.is_bound() || !next.gives(mac, leased) || !next.reserve(machine, leased.address))
      return;
    apply(next);
    checker_.in_force(node_->version());
    boot_at_rest(old);
    next.replace_board(machine);
    apply(next);
    checker_.in_force(node_->version());
    if (old.is_bound()) old.make(SimulatedClient::Move::reboot);
  }

  // A host's new board gets its address as soon as the old one is gone.
  void rest_and_try_a_new_board() {
    if (!splits_links_) replace_a_board_in_use();
    settle();
    pass_time(6);  // for which the verdict of a probe that was under way holds
    settle();
    for (SimulatedClient& client : clients_) {
      const Mac mac = client.claim().machine;
      const auto host = checker_.site().hosts.find(mac.octets[5]);
      if (splits_links_ || host == checker_.site().hosts.end()) continue;
      for (const Address address : host->second.addresses) {
        if (kind_of({address, 0}) != client.kind() ||
            !is_left_by_old_board(address, mac, host->second.name))
          continue;
        note("new boards");
        client.boot_next_stage();
        settle();
        const Claim claim{mac, {address, 0}};
        require(checker_.is_promised(claim), 5, claim, "is not given to its host's new board");
      }
    }
  }

  bool is_left_by_old_board(Address address, Mac new_board, std::string_view host) const {
    const auto is_used = [&](const SimulatedClient& each) { return each.uses(address); };
    return checker_.site().gives(new_board, {address, 0}) &&
           std::ranges::none_of(clients_, is_used) && with_row(address, [&](Change row) {
             return row.head().is_lease() && row.head().mac != new_board &&
                    text_of(row.attribute(Attribute::host)) == host;
           });
  }

  // False if there is none.
  bool with_row(Address address, const std::function<bool(Change)>& test) const {
    bool passes = false;
    node_->store.scan_rows(Range{address, address},
                           [&](Seq, Change row) { return passes = test(row); });
    return passes;
  }

  void say(std::string_view what) const {
    if (aloud_) fmt::print("{:5} {}\n", steps_, what);
  }
  void count(std::string_view what) { ++tally_[std::string(what)]; }
  void note(std::string_view what) {
    say(what);
    count(what);
  }

  Dice dice_;
  const bool aloud_;
  Tally& tally_;
  const bool splits_links_;
  MachineTime time_;
  const Seconds inherited_until_ = time_.now() + Site::Rack().lease_time;
  bool can_probe_ = true;
  Disk disk_;
  Wire requests_{dice_};
  Wire replies_{dice_};
  Checker checker_{time_};
  std::deque<SimulatedClient> clients_;
  std::optional<Node> node_;
  bool resting_ = false;
  unsigned steps_ = 0;
  unsigned turns_waited_ = 0;
};

}  // namespace

void play_story(uint64_t seed, bool aloud, Tally& tally) {
  Scenario story(seed, aloud, tally);
  try {
    story.play();
  } catch (const std::exception& breach) {
    throw Error(fmt::format("step {}: {}", story.steps(), breach.what()));
  }
  tally["steps"] += story.steps();
}

}  // namespace leasehold::test
