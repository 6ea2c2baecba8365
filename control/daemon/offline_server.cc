#include "control/daemon/offline_server.h"

#include <fmt/core.h>

#include <filesystem>

#include "control/cluster/key_schema.h"
#include "control/daemon/config_loader.h"
#include "control/server/server.h"
#include "control/server/versions/server_duid.h"
#include "control/services/events/notifier.h"
#include "control/services/host_files/host_file_service.h"
#include "control/sys/network/watcher.h"
#include "control/sys/privileges/privileges.h"
#include "lease-db/data_directory.h"

namespace leasehold::daemon {
namespace {

using Work = std::function<void(server::ServerControl&)>;

// A port that owns its wire has no interface yet, but its table says what that will have.
Network network_at_start(std::span<const PortSpec> ports) {
  std::vector<std::string> names;
  for (const PortSpec& port : ports) names.push_back(port.is_shared() ? port.interface : "");
  Network network = sys::read_network(names);
  for (size_t index = 0; index < ports.size(); ++index) {
    if (ports[index].is_shared()) continue;
    const auto add = [&](uint16_t vlan, const std::vector<Prefix>& addresses) {
      Interface& twin = network.interfaces.emplace_back();
      twin.port = static_cast<uint16_t>(index);
      twin.vlan = vlan;
      twin.addresses = addresses;
    };
    add(0, ports[index].addresses);
    for (const TapVlan& vlan : ports[index].vlans) add(vlan.id, vlan.addresses);
  }
  return network;
}

class OfflineServer final : private TxSink {
 public:
  OfflineServer(Store& store, const config::Config& settings, bool discards)
      : settings_(settings),
        index_(store),
        clock_(store, server::SystemTime::real()),
        server_(store, index_, clock_,
                {.worker_pool = {.workers = settings.server.workers},
                 .step_threads = [this] { step(); },
                 .commit = {.discards = discards},
                 .started_with = settings}) {}

  // The notifier only stores each consumer's cursor, so that the events are owed to it.
  void run(const server::CandidateConfig& file, const Work& work) {
    sys::Warnings warnings;
    ConfigLoader loader(server_, warnings, file.file_name);
    const services::Notifier notifier(server_, {.threads = false});
    std::optional<services::HostFileService> host_files;
    if (services::has_host_files(settings_.server.dnsmasq))
      host_files.emplace(server_, &warnings, settings_.server.dnsmasq);
    if (auto batch = clock_.unsaved_state()) server_.submit(std::move(*batch));
    server_.load(network_at_start(settings_.ports),
                 server::server_duid(settings_.server.duid, true, server_), file,
                 clock_.take_gap());
    loader.start(file);
    work(server_);
    server_.write({});
  }

 private:
  // Nobody is there to make room, so a full disk ends every wait.
  void step() {
    server_.tick();
    for (unsigned worker = 0; worker < server_.worker_count(); ++worker)
      server_.workers().handler(worker).poll(*this);
    if (server_.commit() == server::Committer::Outcome::disk_full) server_.abandon_waits();
  }
  void send(Frame) override {}
  void hand_over(Frame, unsigned) override {}

  const config::Config& settings_;
  server::StoreIndex index_;
  server::LeaseClock clock_;
  server::Server server_;
};

void run_in(const std::string& directory, const server::CandidateConfig& file,
            const config::Config& settings, bool discards, const Work& work) {
  Store store(directory, {settings.server.journal_bytes, settings.server.journal_age});
  std::exception_ptr failure;
  try {
    if (store.document(cluster::AppliedPosition::key)) {
      throw Error(directory +
                  ": the store belongs to a cluster, and only its active server may change it; "
                  "run the command there, without --config");
    }
    OfflineServer(store, settings, discards).run(file, work);
  } catch (const sys::Stopping&) {
    failure = std::make_exception_ptr(
        Error(directory + ": the disk is full; free some space, then try again"));
  } catch (const Error&) {
    failure = std::current_exception();
  }
  store.discard_staged();
  std::ignore = store.close();  // what a full disk keeps out of data.mdb is safe in the log
  if (failure) std::rethrow_exception(failure);
}

struct ScratchDirectory {
  ScratchDirectory() {
    if (mkdtemp(path.data()) != nullptr) return;
    throw Error(fmt::format("cannot create {}: {}; set TMPDIR", path,
                            std::generic_category().message(errno)));
  }
  ScratchDirectory(const ScratchDirectory&) = delete;
  ~ScratchDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::string path = std::filesystem::temp_directory_path() / "leasehold-XXXXXX";
};

}  // namespace

void with_offline_server(const server::CandidateConfig& file, const config::Config& settings,
                         bool dry_run, const Work& work) {
  const std::string& directory = settings.server.data_dir;
  if (is_store_in_use(directory))
    throw Error(directory +
                ": a server is using this store; leave out --config to ask that server");
  if (dry_run && !has_had_store(directory))
    return run_in(ScratchDirectory().path, file, settings, true, work);
  sys::Privileges::for_command(directory, settings.server.user).in_data_directory(directory, [&] {
    run_in(directory, file, settings, dry_run, work);
  });
}

}  // namespace leasehold::daemon
