#pragma once

#include <deque>
#include <map>

#include "control/server/server.h"
#include "tests/support/frames.h"
#include "tests/support/lender.h"

namespace leasehold::test {

inline constexpr Mac server_mac{{0x02, 0, 0, 0, 0, 0x01}};
Buffer server_duid();

// A new one, in memory if it can be. The caller removes it.
std::string make_directory();

// eth0 on port 0, with server_mac, 10.0.0.1/24, fd00::1/64 and fe80::1/64.
Network default_network();
// Its own_addresses gain those of its interfaces.
Network with_own_addresses(Network network);

class FakeClock final : public Clock {
 public:
  Seconds now() const override { return static_cast<Seconds>(now_.count() / 1000); }
  int64_t wall_ms() const override { return now_.count(); }
  int64_t skew() const override { return 0; }
  std::chrono::milliseconds steady_time() const { return now_; }
  void advance(Seconds duration) { now_ += std::chrono::seconds(duration); }
  void advance(std::chrono::milliseconds duration) { now_ += duration; }

 private:
  std::chrono::milliseconds now_{1'800'000'000'000};
};

// A stored change: an event, or an address's row.
struct Record : ChangeHead {
  Seq seq = 0;
  std::map<Attribute, Buffer> attributes;

  Buffer attribute(Attribute wanted) const;  // empty if absent
  bool operator==(const Record& other) const;
};
std::ostream& operator<<(std::ostream& out, const Record& record);

struct ServerOptions {
  unsigned workers = 1;
  Network network = default_network();
  uint64_t seed = 1;
  size_t queue_bytes = size_t{1} << 20;
  StoreOptions store;
  Buffer duid = server_duid();
  size_t max_observations = server::NeighbourOptions().max_observations;
  bool fast_path = true;
  bool lends_buffers = false;                // else frames are of their exact size, for a sanitizer
  std::optional<server::OtherNodes> others;  // makes it a cluster's node
  Seconds latest_end = infinite;             // puts that in its grace, for which it needs a spool
  server::Spool* spool = nullptr;
};

// The real Server on a real Store, with a fake clock and no threads.
class TestServer : private TxSink {
 public:
  enum class Stop : uint8_t { clean, crash };  // a crash loses what is not committed

  // A text with no [[port]] gets one for eth0, here and in apply().
  explicit TestServer(std::string_view config, ServerOptions options = {});
  ~TestServer() override;

  // Delivers, settles, and returns the replies that have not been taken.
  std::vector<Buffer> send(Bytes frame, uint16_t port = 0);

  // The same by hand. These two run the workers, but not the committer.
  void deliver(Bytes frame, uint16_t port = 0, unsigned worker = 0);
  void deliver_burst(std::span<const Buffer> frames, uint16_t port = 0, unsigned worker = 0);
  // One step of the committer, then the workers.
  server::Committer::Outcome commit();
  // Runs everything until nothing is left to do.
  void settle();
  std::vector<Buffer> take_replies();
  uint16_t last_reply_port() const { return last_reply_port_; }

  Seconds now() const { return clock_.now(); }
  // Moves the clock and settles. clock().advance() only moves it.
  void advance(Seconds duration);
  // Lets time pass in steps that are short enough for probes, and runs the reclaimer too.
  void pass(std::chrono::milliseconds duration);
  // With none, a client that waits for a probe is let through at once.
  void set_prober(server::Prober* prober);
  // Throws ChangeRejected.
  server::ApplyResult apply(std::string_view config, std::optional<config::Removal> removal = {});
  void follow(Network network);
  // Calls `hook` each time that a change waits for the workers or the disk. It may inject(), lag()
  // or throw Crash; after that, only restart(Stop::crash) is safe. Null removes it.
  struct Crash {};
  void while_changing(std::function<void()> hook) { while_changing_ = std::move(hook); }
  // Queues a frame for a worker's next turn.
  void inject(Bytes frame, unsigned worker = 0) { hand_over({frame, 0}, worker); }
  // The worker skips its control tasks for one turn.
  void lag(unsigned worker) { lagging_ = worker; }
  server::ApplyResult change_hosts(const server::HostChange& change);
  // Starts again from the store alone. A change to options() takes effect here.
  void restart(Stop stop = Stop::clean, Seconds downtime = 0);
  // Goes on with another Server on the open store, which may be given a standby's tables.
  void take_over(std::shared_ptr<server::LeaseTables> tables);
  server::WorkerPoolOptions worker_pool_options() const;

  // What is committed. events() leaves out `applied`.
  std::vector<Record> events() const;
  std::vector<Event> events_for(Address address) const;
  std::vector<Record> rows() const;
  std::optional<Record> row(Address address) const;
  std::vector<Address> leased() const;  // active or draining

  // Over all workers, since the last start.
  uint64_t drops(Drop reason) const;
  uint64_t refusals(Drop reason) const;
  uint64_t received_requests() const;
  uint64_t fast_path_requests() const;
  // What was counted since the last delivery began; Drop::none if nothing.
  Drop last_drop() const;
  Drop last_refusal() const;

  size_t borrowed_buffers() const { return lender_.borrowed(); }
  // As when the workers stop.
  void return_buffers() { server_->workers().handler(0).return_buffers(*this); }

  server::Server& get() { return *server_; }
  Store& store() { return *store_; }
  FakeClock& clock() { return clock_; }
  ServerOptions& options() { return options_; }

 private:
  struct Crossing {
    Buffer bytes;
    uint16_t port;
    unsigned worker;
  };
  using Counts = std::array<uint64_t, drop_count>;

  void send(Frame frame) override;
  void send_borrowed(std::span<const BorrowedFrame> frames) override;
  void hand_over(Frame frame, unsigned worker) override;
  void start();
  bool turn_workers();
  void run_workers();
  Counts total(std::array<Counter, drop_count> Statistics::* counters) const;

  ServerOptions options_;
  std::string directory_;
  FakeClock clock_;
  server::Prober* prober_ = nullptr;
  std::unique_ptr<Store> store_;
  std::unique_ptr<server::StoreIndex> index_;
  std::unique_ptr<server::Server> server_;
  Lender lender_;
  std::deque<Crossing> crossings_;
  std::function<void()> while_changing_;
  std::optional<unsigned> lagging_;
  std::vector<Buffer> replies_;
  uint16_t last_reply_port_ = 0;
  Counts drops_before_{};
  Counts refusals_before_{};
};

}  // namespace leasehold::test
