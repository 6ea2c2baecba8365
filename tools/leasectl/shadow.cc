#include <fmt/core.h>
#include <poll.h>

#include <nlohmann/json.hpp>
#include <set>

#include "control/config/compile.h"
#include "control/config/parse.h"
#include "control/explain/shadow.h"
#include "control/server/change_rejected.h"
#include "control/services/host_files/host_files.h"
#include "control/sys/network/watcher.h"
#include "tools/leasectl/capture.h"
#include "tools/leasectl/commands.h"
#include "tools/leasectl/output.h"
#include "tools/leasectl/until.h"

namespace leasehold::leasectl {
namespace {

// Each difference once, by client, and their sums by field.
class Findings {
 public:
  static constexpr size_t max_kept = 100'000;

  explicit Findings(bool prints_at_once) : prints_at_once_(prints_at_once) {}

  void add(const explain::Shadow::Difference& difference) {
    const auto& [client, request, field, theirs, ours] = difference;
    if (list_.size() == max_kept || !seen_.insert({client, field, theirs, ours}).second) return;
    clients_by_field_[field].insert(client);
    list_.push_back({{"client", client},
                     {"request", request},
                     {"field", field},
                     {"theirs", theirs.empty() ? Json() : Json(theirs)},
                     {"ours", ours.empty() ? Json() : Json(ours)}});
    if (!prints_at_once_) return;
    table_.add({client, request, field, cell(list_.back(), "theirs"), cell(list_.back(), "ours")});
    table_.print();
    flush_output();
  }

  Json json(const explain::Shadow& shadow) const {
    Json fields = Json::object();
    for (const auto& [field, clients] : clients_by_field_) fields[field] = clients.size();
    return {{"compared", shadow.compared()},
            {"differing", shadow.differing()},
            {"clients-by-field", fields},
            {"differences", list_}};
  }

  void print_summary(const explain::Shadow& shadow) const {
    fmt::print("{}{} compared, {} with a difference\n", list_.empty() ? "" : "\n",
               counted(shadow.compared(), "request"), shadow.differing());
    for (const auto& [field, clients] : clients_by_field_)
      fmt::print("  {}: {}\n", field, counted(clients.size(), "client"));
  }

 private:
  bool prints_at_once_;
  std::set<std::array<std::string, 4>> seen_;
  std::map<std::string, std::set<std::string>> clients_by_field_;
  Json list_ = Json::array();
  TextTable table_{{{"CLIENT"}, {"REQUEST"}, {"FIELD"}, {"THEIRS"}, {"OURS"}}};
};

config::Config read_config(const std::string& path) {
  config::ParsedConfig parsed = config::parse_config(config::read_config_file(path), path);
  if (!parsed.ok()) throw server::ChangeRejected(parsed.errors);
  return std::move(parsed.config);
}

std::vector<std::string> interfaces_of(const Invocation& invocation, const config::Config& config) {
  if (invocation.lists.contains("interface")) return invocation.lists.at("interface");
  std::vector<std::string> names;
  for (const PortSpec& port : config.ports) names.push_back(port.interface);
  return names;
}

Snapshot snapshot_of(const config::Config& config, std::span<const std::string> interfaces) {
  const Network network = sys::read_network(interfaces);
  for (const std::string& name : interfaces) {
    if (std::ranges::count(network.interfaces, name, &Interface::name) == 0)
      throw Error(
          fmt::format("this machine has no interface {}; name the one that the other server "
                      "answers on with --interface",
                      name));
  }
  return {.topology = config::compile_topology({config, network}),
          .hosts = std::make_shared<const HostIndex>(HostIndex().changed({}, config.hosts)),
          .server_duid = Buffer(4)};
}

void follow_files(services::HostFiles& files, explain::Shadow& shadow) {
  files.refresh({});
  if (files.parsed().has_changes()) files.parsed().apply_to(shadow.snapshot());
}

void read_capture(const std::string& path, explain::Shadow& shadow) {
  Capture capture = Capture::from_file(path);
  while (const auto packet = capture.next()) shadow.see({packet->frame, 0}, packet->time);
}

void listen(const Invocation& invocation, std::span<const std::string> interfaces,
            services::HostFiles& files, explain::Shadow& shadow) {
  constexpr int burst = 1000;
  const Until until(invocation);
  std::vector<Capture> captures;
  std::vector<pollfd> readable;
  for (const std::string& name : interfaces)
    readable.push_back({captures.emplace_back(Capture::from_interface(name)).descriptor(), POLLIN});
  complain("Listening, and sending nothing. Ctrl-C gives the summary.");
  for (bool is_last = false; !is_last;) {
    is_last = until.has_come();
    poll(readable.data(), readable.size(), is_last ? 0 : 200);
    follow_files(files, shadow);
    for (size_t port = 0; port < captures.size(); ++port) {
      for (int count = 0; count < burst; ++count) {
        const auto packet = captures[port].next();
        if (!packet) break;
        shadow.see({packet->frame, static_cast<uint16_t>(port)}, packet->time);
      }
    }
    if (std::ranges::count(readable, 0, &pollfd::revents) == std::ssize(readable))
      shadow.pass_time(static_cast<Seconds>(std::time(nullptr)));
  }
  for (const Capture& capture : captures) {
    if (capture.lost() != 0)
      complain(
          fmt::format("warning: {} came too fast to be seen", counted(capture.lost(), "frame")));
  }
}

int run_shadow(const Invocation& invocation) {
  const config::Config config = read_config(invocation.arguments.at("file"));
  const std::vector<std::string> interfaces = interfaces_of(invocation, config);
  Findings findings(!invocation.json);
  explain::Shadow shadow(snapshot_of(config, interfaces),
                         std::bind_front(&Findings::add, &findings));
  services::HostFiles files(config.server.dnsmasq);
  follow_files(files, shadow);
  for (const std::string& problem : files.problems()) complain("warning: " + problem);
  if (invocation.arguments.contains("pcap")) {
    read_capture(invocation.arguments.at("pcap"), shadow);
  } else {
    listen(invocation, interfaces, files, shadow);
  }
  invocation.json ? print_json(findings.json(shadow)) : findings.print_summary(shadow);
  return exit_done;
}

}  // namespace

Command shadow_command() {
  return {
      "shadow",
      "Show where another server's replies differ from a file's; sends nothing, needs no server",
      {{"file", "FILE", "The TOML file"},
       {.name = "--interface",
        .placeholder = "NAME",
        .help = "Listen here instead of on the file's ports",
        .kind = Parameter::Kind::list},
       {"--pcap", "FILE", "Read a capture from the first port instead"},
       Until::parameter()},
      run_shadow};
}

}  // namespace leasehold::leasectl
