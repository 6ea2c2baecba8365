#include "tests/support/test_server.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <ostream>
#include <utility>

namespace leasehold::test {
namespace {

// A server that is never idle fails its test instead of hanging it.
constexpr size_t max_turns = 10'000'000;

Record record_of(Seq seq, Change change) {
  Record record{change.head(), seq};
  for (uint8_t tag = 0; tag < static_cast<uint8_t>(Attribute::count_); ++tag) {
    const Bytes value = change.attribute(Attribute{tag});
    if (!value.empty()) record.attributes[Attribute{tag}] = buffer(value);
  }
  return record;
}

uint64_t sum(const server::WorkerPool& worker_pool, auto Statistics::* counters) {
  uint64_t total = 0;
  for (unsigned worker = 0; worker < worker_pool.size(); ++worker) {
    for (const Counter& each : worker_pool.statistics(worker).*counters) total += each.get();
  }
  return total;
}

template <class Counts>
Drop first_difference(const Counts& before, const Counts& now) {
  const auto at = std::ranges::mismatch(before, now).in1;
  return at == before.end() ? Drop::none : static_cast<Drop>(at - before.begin());
}

}  // namespace

std::string make_directory() {
  const std::string parent =
      access("/dev/shm", W_OK) == 0 ? "/dev/shm" : std::filesystem::temp_directory_path().string();
  std::string path = parent + "/leasehold-test-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) throw Error("cannot make a directory in " + parent);
  return path;
}

Buffer server_duid() { return join({be16(3), be16(1), wire(server_mac)}); }

Network default_network() {
  return {{{.name = "eth0",
            .kernel_index = 2,
            .mac = server_mac,
            .addresses = {prefix("10.0.0.1/24"), prefix("fd00::1/64"), prefix("fe80::1/64")}}}};
}

Network with_own_addresses(Network network) {
  std::vector<Address>& own = network.own_addresses;
  for (const Interface& interface : network.interfaces) {
    for (const Prefix& each : interface.addresses) own.push_back(each.address);
  }
  std::ranges::sort(own);
  own.erase(std::unique(own.begin(), own.end()), own.end());
  return network;
}

Buffer Record::attribute(Attribute wanted) const {
  const auto found = attributes.find(wanted);
  return found != attributes.end() ? found->second : Buffer();
}

bool Record::operator==(const Record& other) const {
  return seq == other.seq && attributes == other.attributes &&
         std::memcmp(static_cast<const ChangeHead*>(this), static_cast<const ChangeHead*>(&other),
                     sizeof(ChangeHead)) == 0;
}

std::ostream& operator<<(std::ostream& out, const Record& record) {
  return out << '#' << record.seq << ' ' << record.event << ' ' << record.address << ' '
             << record.mac << ' ' << record.state << " until " << record.ends;
}

TestServer::TestServer(std::string_view config, ServerOptions options)
    : options_(std::move(options)), directory_(make_directory()) {
  try {
    start();
    apply(config);
  } catch (...) {
    std::filesystem::remove_all(directory_);
    throw;
  }
}

TestServer::~TestServer() {
  server_.reset();
  store_.reset();
  std::filesystem::remove_all(directory_);
}

void TestServer::start() {
  store_ = std::make_unique<Store>(directory_, options_.store);
  index_ = std::make_unique<server::StoreIndex>(*store_);
  take_over(nullptr);
}

server::WorkerPoolOptions TestServer::worker_pool_options() const {
  return {options_.workers, options_.seed, options_.queue_bytes, options_.fast_path,
          options_.others.has_value()};
}

void TestServer::take_over(std::shared_ptr<server::LeaseTables> tables) {
  const auto step_threads = [this] {
    if (while_changing_) while_changing_();
    server_->tick();
    turn_workers();
    server_->commit();
    server_->compact();
  };
  const server::NeighbourOptions watch{[this] { return clock_.steady_time(); },
                                       options_.max_observations};
  server_ = std::make_unique<server::Server>(
      *store_, *index_, clock_,
      server::ServerParameters{.worker_pool = worker_pool_options(),
                               .step_threads = step_threads,
                               .neighbours = watch,
                               .commit = {.spool = options_.spool},
                               .tables = std::move(tables)});
  if (options_.others) server_->begin_withholding(*options_.others, options_.latest_end);
  server_->neighbours().set_prober(prober_);
  drops_before_ = refusals_before_ = {};
  server_->load(with_own_addresses(options_.network), options_.duid);
  server_->workers().set_serving(true);
  settle();
}

void TestServer::restart(Stop stop, Seconds downtime) {
  if (stop == Stop::clean) settle();
  server_.reset();
  store_.reset();
  crossings_.clear();
  while_changing_ = nullptr;
  clock_.advance(downtime);
  start();
}

server::ApplyResult TestServer::apply(std::string_view config,
                                      std::optional<config::Removal> removal) {
  std::string whole(config);
  if (whole.find("[[port]]") == std::string::npos) whole += "\n[[port]]\ninterface = \"eth0\"\n";
  server::ApplyResult applied = server_->apply({whole, "test.toml", "apply", removal});
  settle();
  return applied;
}

server::ApplyResult TestServer::change_hosts(const server::HostChange& change) {
  server::ApplyResult applied = server_->change_hosts(change);
  settle();
  return applied;
}

void TestServer::follow(Network network) {
  options_.network = std::move(network);
  server_->follow(with_own_addresses(options_.network));
  settle();
}

void TestServer::advance(Seconds duration) {
  clock_.advance(duration);
  settle();
  server_->collect_garbage();
}

void TestServer::pass(std::chrono::milliseconds duration) {
  constexpr std::chrono::milliseconds stride(20);
  for (; duration.count() > 0; duration -= stride) {
    clock_.advance(std::min(duration, stride));
    server_->reclaim();
    settle();
  }
}

void TestServer::set_prober(server::Prober* prober) {
  prober_ = prober;
  server_->neighbours().set_prober(prober);
}

std::vector<Buffer> TestServer::send(Bytes frame, uint16_t port) {
  deliver(frame, port);
  settle();
  return take_replies();
}

void TestServer::deliver(Bytes frame, uint16_t port, unsigned worker) {
  // A copy of the exact size lets a sanitizer see a read past the end.
  deliver_burst(std::array{buffer(frame)}, port, worker);
}

void TestServer::deliver_burst(std::span<const Buffer> frames, uint16_t port, unsigned worker) {
  drops_before_ = total(&Statistics::drops);
  refusals_before_ = total(&Statistics::refusals);
  for (size_t first = 0; first < frames.size(); first += max_burst) {
    std::vector<Frame> burst;
    for (const Buffer& frame : frames.subspan(first, std::min(max_burst, frames.size() - first)))
      burst.push_back({frame, port});
    PacketHandler& service = server_->workers().handler(worker);
    options_.lends_buffers ? lender_.deliver(burst, service, *this) : service.receive(burst, *this);
    run_workers();
  }
}

server::Committer::Outcome TestServer::commit() {
  const server::Committer::Outcome outcome = server_->commit();
  while (server_->compact() == server::Committer::Outcome::committed) {
  }
  run_workers();
  return outcome;
}

void TestServer::settle() {
  run_workers();
  for (size_t turn = 0; commit() == server::Committer::Outcome::committed; ++turn) {
    if (turn == max_turns) throw Error("the committer is never idle");
  }
}

bool TestServer::turn_workers() {
  server_->neighbours().step();
  bool busy = !crossings_.empty();
  for (const Crossing& crossing : std::exchange(crossings_, {}))
    server_->workers().handler(crossing.worker).receive({{{crossing.bytes, crossing.port}}}, *this);
  const std::optional<unsigned> lagging = std::exchange(lagging_, {});
  for (unsigned worker = 0; worker < server_->worker_count(); ++worker)
    busy |= worker == lagging || server_->workers().handler(worker).poll(*this);
  return busy || !crossings_.empty();
}

// Two idle turns, since a worker that asks for memory is idle until it comes.
void TestServer::run_workers() {
  for (size_t turn = 0, idle = 0; idle < 2; ++turn) {
    if (turn == max_turns) throw Error("the workers are never idle");
    server_->tick();
    idle = turn_workers() ? 0 : idle + 1;
  }
}

void TestServer::send(Frame frame) {
  replies_.push_back(buffer(frame.bytes));
  last_reply_port_ = frame.port;
}

void TestServer::send_borrowed(std::span<const BorrowedFrame> frames) {
  for (const BorrowedFrame& frame : frames) {
    const Buffer bytes = lender_.end_leases(frame);
    if (!bytes.empty()) send(Frame{bytes, frame.port});
  }
}

void TestServer::hand_over(Frame frame, unsigned worker) {
  crossings_.push_back({buffer(frame.bytes), frame.port, worker});
}

std::vector<Buffer> TestServer::take_replies() { return std::exchange(replies_, {}); }

std::vector<Record> TestServer::events() const {
  std::vector<Record> records;
  const bool whole = store_->scan_events(store_->oldest() - 1, [&](Seq seq, Stamp, Change change) {
    if (change.head().event != Event::applied) records.push_back(record_of(seq, change));
    return true;
  });
  if (!whole) throw Error("the journal lacks its oldest event");
  return records;
}

std::vector<Event> TestServer::events_for(Address address) const {
  std::vector<Event> types;
  for (const Record& record : events()) {
    if (record.address == address) types.push_back(record.event);
  }
  return types;
}

std::vector<Record> TestServer::rows() const {
  std::vector<Record> records;
  store_->scan_rows(Range::everything(), [&](Seq seq, Change change) {
    records.push_back(record_of(seq, change));
    return true;
  });
  return records;
}

std::optional<Record> TestServer::row(Address address) const {
  std::optional<Record> record;
  store_->scan_rows(Range{address, address}, [&](Seq seq, Change change) {
    record = record_of(seq, change);
    return false;
  });
  return record;
}

std::vector<Address> TestServer::leased() const {
  std::vector<Address> addresses;
  for (const Record& record : rows()) {
    if (record.is_lease()) addresses.push_back(record.address);
  }
  return addresses;
}

TestServer::Counts TestServer::total(std::array<Counter, drop_count> Statistics::* counters) const {
  Counts counts{};
  for (unsigned worker = 0; worker < server_->worker_count(); ++worker) {
    const auto& own = server_->statistics(worker).*counters;
    for (size_t i = 0; i < drop_count; ++i) counts[i] += own[i].get();
  }
  return counts;
}

uint64_t TestServer::drops(Drop reason) const {
  return total(&Statistics::drops)[static_cast<size_t>(reason)];
}

uint64_t TestServer::refusals(Drop reason) const {
  return total(&Statistics::refusals)[static_cast<size_t>(reason)];
}

uint64_t TestServer::received_requests() const {
  return sum(server_->workers(), &Statistics::received);
}

uint64_t TestServer::fast_path_requests() const {
  return sum(server_->workers(), &Statistics::fast_path);
}

Drop TestServer::last_drop() const {
  return first_difference(drops_before_, total(&Statistics::drops));
}

Drop TestServer::last_refusal() const {
  return first_difference(refusals_before_, total(&Statistics::refusals));
}

}  // namespace leasehold::test
