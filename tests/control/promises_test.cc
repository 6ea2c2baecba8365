// Clients, changes, time and restarts in a random order, against the promises and a model.
// LEASEHOLD_SEEDS=N runs more seeds; LEASEHOLD_SEED=S replays one, and prints its steps.

#include <gtest/gtest.h>

#include <iostream>

#include "tests/control/random_site.h"
#include "tests/support/actor.h"

namespace leasehold::test {
namespace {

constexpr unsigned steps_per_seed = 300;
constexpr unsigned most_workers = 3;

unsigned number_of(Mac mac) { return mac.octets[5]; }

class Story {
 public:
  Story(uint64_t seed, bool aloud)
      : dice_(seed),
        aloud_(aloud),
        with_links_(seed % 2 == 0),
        server_(site_.file(), {.workers = 1 + dice_.below(most_workers), .seed = seed}) {
    sites_[version()] = site_;
    for (unsigned number = 1; number <= RandomSite::machine_count; ++number) {
      const unsigned rack = RandomSite::rack_of(number);
      for (const Kind kind : {Kind::address4, Kind::address6, Kind::prefix}) {
        const Address relay = rack != 0 ? RandomSite::address(family_of(kind), rack, 1) : Address();
        actors_.emplace_back(server_, checker_, actors_.size(), number, kind, relay);
      }
    }
  }

  void step() {
    const unsigned roll = dice_.below(100);
    if (roll < 72) {
      act();
    } else if (roll < 83) {
      apply();
    } else if (roll < 88) {
      change_host();
    } else if (roll < 97) {
      say("time passes");
      server_.advance(dice_.below(20));
    } else {
      act();
      for (unsigned commits = dice_.below(3); commits != 0; --commits) server_.commit();
      restart();
    }
    finish_step();
  }

  // No lease outlives its time.
  void end() {
    server_.advance(1000);
    finish_step();
    if (!server_.leased().empty()) throw Error("a lease never ends");
  }

  const std::vector<ChangeHead>& history() const { return checker_.history(); }

 private:
  uint32_t version() { return server_.core().publisher.current()->snapshot.version; }
  unsigned any_worker() { return dice_.below(server_.options().workers); }
  void say(const std::string& what) const {
    if (aloud_) std::cout << what << std::endl;
  }

  // Each actor makes one move in a step at most.
  void act() {
    using enum Actor::Move;
    constexpr std::array moves{start_over, start_over, renew,  renew,   renew,
                               renew,      rebind,     rebind, release, decline};
    const unsigned actor = dice_.below(actors_.size());
    if (!moved_.insert(actor).second) return;
    const Actor::Move move = moves[dice_.below(moves.size())];
    say("actor " + std::to_string(actor) + " makes move " + std::to_string(static_cast<int>(move)));
    const Buffer frame = actors_[actor].make(move);
    server_.inject(frame, any_worker());
  }

  bool hear_replies() {
    const std::vector<Buffer> replies = server_.take_replies();
    for (const Buffer& reply : replies) {
      const uint32_t actor = Actor::xid_of(reply);
      const Buffer request = actors_.at(actor).hear(reply);
      if (!request.empty()) server_.inject(request, any_worker());
    }
    return !replies.empty();
  }

  void apply() {
    RandomSite next = site_;
    for (unsigned edits = 1 + dice_.below(3); edits != 0; --edits)
      next.edit_file(dice_, with_links_);
    const Removal removal = any_removal();
    say("apply\n" + next.file());
    change(next, removal, [&](bool quiet) {
      const Proposal proposal{next.file(), "test.toml", "apply", removal};
      const Impact foreseen = server_.core().configurator.preview(proposal).impact;
      const size_t before = history().size();
      const bool changed = server_.apply(proposal.text, removal).changed;
      if (quiet && changed) check_foresight(foreseen, before);
    });
  }

  void change_host() {
    RandomSite next = site_;
    HostChange edit = next.edit_stored_host(dice_);
    edit.removal = any_removal();
    say(edit.put.empty() ? "remove " + edit.remove[0] : "put " + edit.put[0]);
    change(next, *edit.removal, [&](bool) { server_.change_hosts(edit); });
  }

  // Whether a split makes a client move is beyond the model.
  Removal any_removal() {
    constexpr std::array removals{Removal::drain, Removal::refuse, Removal::drain, Removal::move,
                                  Removal::revoke};
    const unsigned choice = dice_.below(with_links_ ? 3 : removals.size());
    say("with removal " + std::to_string(static_cast<int>(removals[choice])));
    return removals[choice];
  }

  void change(const RandomSite& next, Removal removal,
              const std::function<void(bool quiet)>& make) {
    const uint32_t next_version = version() + 1;
    sites_[next_version] = next;
    checker_.allow(removal, next_version);
    const bool quiet = dice_.one_in(3);
    if (!quiet) disturb_change();
    try {
      make(quiet);
    } catch (const Refused& refused) {
      say(refused.what());
    } catch (const TestServer::Crash&) {
      restart();
    }
    server_.while_changing(nullptr);
    if (version() == next_version) {
      site_ = next;
    } else {
      checker_.allow(Removal::drain, next_version);
    }
  }

  void disturb_change() {
    server_.while_changing([this, may_crash = dice_.one_in(3)] {
      hear_replies();
      if (may_crash && dice_.one_in(6)) throw TestServer::Crash();
      if (dice_.one_in(2)) server_.lag(any_worker());
      act();
    });
  }

  // What is in flight gets as far as it happens to.
  void restart() {
    hear_replies();
    for (Actor& actor : actors_) actor.give_up_waiting();
    server_.options().workers = 1 + dice_.below(most_workers);
    say("restart with " + std::to_string(server_.options().workers) + " workers");
    server_.restart(TestServer::Stop::crash, dice_.below(10));
  }

  void finish_step() {
    do server_.settle();
    while (hear_replies());
    checker_.check();
    for (; modelled_ < history().size(); ++modelled_) check_event(history()[modelled_]);
    for (const Record& row : server_.rows()) {
      if (row.is_lease()) check_state(row, site_);
    }
    for (const unsigned actor : std::exchange(moved_, {})) {
      // Only a split leaves a renewal unanswered.
      if (actors_[actor].is_owed_an_answer() && !with_links_)
        throw Error("no answer for actor " + std::to_string(actor));
    }
  }

  void check_event(const ChangeHead& event) const {
    if (aloud_) std::cout << "  v" << event.config_version << ' ' << Record{event} << '\n';
    if (event.is_lease() || event.event == Event::revoked)
      check_state(event, sites_.at(event.config_version));
  }

  // A lease is active only where the site gives it. One that it gives may make way for a
  // reservation.
  static void check_state(const ChangeHead& lease, const RandomSite& site) {
    const unsigned machine = number_of(lease.mac);
    const bool given = site.gives(machine, {lease.address, lease.prefix_length});
    if (lease.state == State::active ? given : !given || site.reserves_for(machine)) return;
    throw Error(to_string(lease.address) + " should not be " + std::string(to_string(lease.state)));
  }

  void check_foresight(const Impact& foreseen, size_t first_event) {
    checker_.check();
    const auto count = [&](Event event) {
      return static_cast<size_t>(
          std::ranges::count(std::span(history()).subspan(first_event), event, &ChangeHead::event));
    };
    if (foreseen.displaced != count(Event::draining) + count(Event::revoked) ||
        foreseen.restored != count(Event::restored))
      throw Error("the preview differs from the apply");
  }

  Dice dice_;
  const bool aloud_;
  const bool with_links_;
  RandomSite site_;
  std::map<uint32_t, RandomSite> sites_;  // by version
  TestServer server_;
  PromiseChecker checker_{server_};
  std::deque<Actor> actors_;
  std::set<unsigned> moved_;
  size_t modelled_ = 0;
};

uint64_t setting(const char* name, uint64_t otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::stoull(value) : otherwise;
}

TEST(Promises, HoldUnderRandomClientsChangesAndRestarts) {
  const uint64_t replayed = setting("LEASEHOLD_SEED", 0);
  const uint64_t last = replayed != 0 ? replayed : setting("LEASEHOLD_SEEDS", 12);
  std::set<Event> seen;
  for (uint64_t seed = std::max<uint64_t>(replayed, 1); seed <= last; ++seed) {
    unsigned step = 0;
    try {
      Story story(seed, replayed != 0);
      for (; step < steps_per_seed; ++step) story.step();
      story.end();
      for (const ChangeHead& event : story.history()) seen.insert(event.event);
    } catch (const std::exception& error) {
      ADD_FAILURE() << "LEASEHOLD_SEED=" << seed << ", step " << step << ": " << error.what();
    }
  }
  if (replayed != 0) return;
  using enum Event;
  for (const Event event :
       {granted, renewed, draining, restored, declined, released, expired, revoked, replaced})
    EXPECT_TRUE(seen.contains(event)) << "no story had the event " << event;
}

}  // namespace
}  // namespace leasehold::test
