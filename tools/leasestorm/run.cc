#include "tools/leasestorm/run.h"

#include <fmt/core.h>
#include <unistd.h>

#include <ctime>
#include <fstream>
#include <system_error>
#include <thread>

#include "base/error.h"
#include "tools/leasestorm/neighbours.h"
#include "tools/leasestorm/transport.h"

namespace leasehold::storm {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr Time tick_interval = 200ms;
constexpr std::chrono::seconds resolve_timeout = 10s;

// To be woken for each frame costs both sides more than the frame does. A server with this many
// turns before it has work enough while replies gather for a moment.
constexpr uint64_t busy_turns = 256;
constexpr Time nap = 50us;

class AckLog {
 public:
  explicit AckLog(std::string path) : path_(std::move(path)) {
    if (!path_.empty()) file_.open(path_);
    flush();
  }

  Fleet::AckListener listener() {
    if (path_.empty()) return {};
    return [this](Mac mac, Address address, uint32_t lease_time_s) {
      lines_ += fmt::format("{} {} {}\n", to_string(mac), to_string(address), lease_time_s);
    };
  }

  // Whole lines only, so that the file can be read while it grows.
  void flush() {
    if (path_.empty()) return;
    if (!(file_ << lines_ << std::flush)) {
      throw std::system_error(errno, std::generic_category(), "cannot write --ack-log " + path_);
    }
    lines_.clear();
  }

 private:
  std::string path_;
  std::ofstream file_;
  std::string lines_;
};

// Not the interface's own MAC, so that the kernel on this side drops the replies at once instead
// of routing them or answering with ICMP.
LoadPlan with_relay_mac(LoadPlan plan, Mac interface_mac) {
  plan.relay_mac = interface_mac;
  plan.relay_mac.octets[0] = (interface_mac.octets[0] | 2) ^ 4;
  return plan;
}

class Storm {
 public:
  Storm(const Settings& settings, const std::atomic<bool>& interrupted)
      : settings_(settings),
        interrupted_(interrupted),
        port_((settings.memif ? open_memif_port : open_packet_port)(settings.interface,
                                                                    settings.plan.window)),
        ack_log_(settings.ack_log),
        plan_(with_relay_mac(settings.plan, port_->mac())),
        fleet_(plan_, ack_log_.listener()),
        neighbours_(plan_, fleet_) {
    fleet_.set_next_hop(settings.server_mac);
  }

  RunResult run() {
    if (resolves_server()) resolve_server();
    start_ = Clock::now();
    if (settings_.warm_up) warm_up();
    measured_from_ = now();
    const uint64_t dropped_at_start = port_->dropped();
    const std::clock_t cpu_at_start = std::clock();
    work_until(measured_from_ + std::min(settings_.duration, Time::max() - measured_from_));

    RunResult outcome{.measured = now() - measured_from_,
                      .completed_in_time = fleet_.tally().completed};
    const std::chrono::duration<double> cpu(static_cast<double>(std::clock() - cpu_at_start) /
                                            CLOCKS_PER_SEC);
    outcome.cpu_share = cpu / outcome.measured;

    fleet_.start_no_more();
    work_until(Time::max());
    ack_log_.flush();
    show_progress("");
    outcome.tally = fleet_.tally();
    outcome.dropped_locally = port_->dropped() - dropped_at_start;
    return outcome;
  }

 private:
  Time now() const { return Clock::now() - start_; }
  bool resolves_server() const { return plan_.relayed() && !settings_.server_mac; }

  void resolve_server() {
    for (Time next_question = now(); !neighbours_.server_mac() && !interrupted_;) {
      if (now() > resolve_timeout) {
        throw Error(fmt::format(
            "{} does not answer on {}. If it has no route to {}, add one or give --source an "
            "address in its subnet; if it is behind a router, give --server-mac",
            to_string(plan_.server), settings_.interface, to_string(plan_.source_of(0))));
      }
      if (now() >= next_question) {
        port_->queue(neighbours_.ask_for_server(port_->space()));
        next_question += tick_interval;
      }
      port_->flush();
      port_->wait(next_question - now());
      receive();
    }
  }

  void warm_up() {
    fleet_.start_afresh(plan_.clients, now());
    work_until(Time::max());
    if (!interrupted_) fleet_.start_afresh(plan_.turns, now());
  }

  void work_until(Time end) {
    while (!fleet_.finished() && !interrupted_ && now() < end) {
      if (now() >= next_tick_) tick();
      const size_t received = receive();
      if (received + send() == 0 && !fleet_.finished()) {
        rest(std::min({fleet_.next_due(), next_tick_, end}) - now());
      }
    }
  }

  void rest(Time limit) {
    if (fleet_.tally().under_way() < busy_turns) return port_->wait(limit);
    std::this_thread::sleep_for(std::min(limit, nap));
    if (limit > nap) port_->wait(limit - nap);
  }

  size_t receive() {
    const Time time = now();
    const auto arrivals = port_->receive();
    for (const Bytes frame : fleet_.receive(arrivals, time)) {
      port_->queue(neighbours_.receive(frame, port_->space(), time));
      if (resolves_server()) fleet_.set_next_hop(neighbours_.server_mac());
    }
    return arrivals.size();
  }

  size_t send() {
    const Time time = now();
    size_t count = 0;
    for (; count < batch_size; ++count) {
      const size_t size = fleet_.next_request(port_->space(), time);
      if (size == 0) break;
      port_->queue(size);
    }
    port_->flush();
    return count;
  }

  void tick() {
    const RunCounters& tally = fleet_.tally();
    // A server that has gone quiet may come back with another MAC.
    if (resolves_server() && tally.under_way() > 0 && tally.received == received_at_tick_) {
      port_->queue(neighbours_.ask_for_server(port_->space()));
    }
    received_at_tick_ = tally.received;
    next_tick_ = now() + tick_interval;
    ack_log_.flush();
    show_progress(progress_line(tally, now() - measured_from_));
  }

  void show_progress(std::string_view line) const {
    if (on_terminal_) fmt::print(stderr, "\r{}\x1b[K", line);
  }

  const Settings& settings_;
  const std::atomic<bool>& interrupted_;
  const bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  std::unique_ptr<Transport> port_;
  AckLog ack_log_;
  const LoadPlan plan_;
  Fleet fleet_;
  Neighbours neighbours_;
  Clock::time_point start_ = Clock::now();
  Time measured_from_{};
  Time next_tick_ = tick_interval;
  uint64_t received_at_tick_ = 0;
};

}  // namespace

RunResult run(const Settings& settings, const std::atomic<bool>& interrupted) {
  return Storm(settings, interrupted).run();
}

}  // namespace leasehold::storm
