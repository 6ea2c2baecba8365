#include "tools/leasestorm/settings.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <charconv>

#include "base/error.h"

namespace leasehold::storm {
namespace {

constexpr uint32_t max_clients = 1 << 24, max_links = 1 << 20, paced_window = 1 << 16;

constexpr const char* description =
    "Plays a fleet of DHCP clients against any server, checks the replies, and reports rate, loss\n"
    "and latency. It takes real leases: use it only on a network that is yours to load.";

constexpr const char* footer = R"(Examples:
  leasestorm -i eth1 --clients 500
  leasestorm -i eth1 -6 --mode renew --rate 2000 --duration 30
  leasestorm -i eth1 --server 10.0.0.1 --source 10.0.0.2 --subnet 10.64.0.0/24 --links 100

Exit status: 0 done, 1 a reply broke a rule, 2 wrong usage or set-up, 3 nothing answered.)";

const std::map<std::string, Mode> modes = {{"lease", Mode::lease},       {"renew", Mode::renew},
                                           {"release", Mode::release},   {"decline", Mode::decline},
                                           {"discover", Mode::discover}, {"echo", Mode::echo}};

const std::map<std::string, ClientType> client_type_names = {
    {"plain", ClientType::plain},         {"uefi-pxe", ClientType::uefi_pxe},
    {"uefi-http", ClientType::uefi_http}, {"ipxe", ClientType::ipxe},
    {"mixed", ClientType::mixed},         {"varied", ClientType::varied}};

class CommandLine {
 public:
  CommandLine() {
    app_.footer(footer)->set_version_flag("--version", "leasestorm " LEASEHOLD_VERSION);
    app_.get_formatter()->column_width(26);
    auto* interface =
        add("-i,--interface", "NAME", settings_.interface, "Where to send and listen");
    add("--memif", "SOCKET", settings_.interface, "Or: be the client of this memif socket")
        ->excludes(interface);
    auto* v4 = app_.add_flag("-4")->description("DHCPv4 (the default, unless --server is IPv6)");
    app_.add_flag("-6")->description("DHCPv6")->excludes(v4);
    add_fleet_options();
    add_relay_options();
    add_load_options();
    app_.option_defaults()->group("Output");
    app_.add_flag("--json", settings_.json, "Print the summary as JSON");
    add("--ack-log", "FILE", settings_.ack_log, "Write `MAC ADDRESS SECONDS` for each ACK");
  }

  std::optional<Settings> parse(int argc, const char* const* argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& request) {
      app_.exit(request);
      return std::nullopt;
    } catch (const CLI::ParseError& error) {
      throw Error(fmt::format("{}; see leasestorm --help", error.what()));
    }
    settings_.memif = given("--memif");
    if (!settings_.memif && !given("--interface")) {
      throw Error("--interface or --memif is required; see leasestorm --help");
    }
    const bool v6 = given("-6") || (!given("-4") && plan_.server && !plan_.server.is_v4());
    plan_.family = v6 ? Family::v6 : Family::v4;
    settle_macs();
    if (given("--server")) settle_links();
    settle_load();
    return settings_;
  }

 private:
  void add_fleet_options() {
    app_.option_defaults()->group("Fleet");
    add_number("-n,--clients", plan_.clients, 1, max_clients, "How many machines (1000)");
    add_choice("--shape", plan_.shape, client_type_names,
               "plain (default), uefi-pxe, uefi-http, ipxe, mixed or varied");
    add_value("--mac-base", "MAC", mac_base_, "The first MAC (02:4c:00:00:00:00)");
    add_number("--mac-offset", mac_offset_, 0, UINT32_MAX, "Start this far past the base (0)");
    add_number("--seed", plan_.seed, 0, UINT32_MAX, "Decides the order of the clients (1)");
  }

  void add_relay_options() {
    app_.option_defaults()->group("Relays (without these, the clients are on the server's link)");
    auto* server = add_value("--server", "ADDRESS", plan_.server, "Relay to this address");
    auto* subnet = add_value("--subnet", "CIDR", plan_.first_subnet,
                             "The first link; its relay is the address after the network's");
    server->needs(subnet);
    subnet->needs(server);
    add_number("--links", plan_.links, 1, max_links, "How many links, one subnet after another (1)")
        ->needs(server);
    add_value("--source", "ADDRESS", plan_.source, "Send from here, not from each relay's address")
        ->needs(server);
    add_value("--server-mac", "MAC", settings_.server_mac, "The next hop, if not the server itself")
        ->needs(server);
  }

  void add_load_options() {
    app_.option_defaults()->group("Load");
    add_choice("-m,--mode", plan_.mode, modes,
               "What each client does: lease (default); renew; release or decline\n"
               "after a lease; discover, which requests nothing;\n"
               "echo, for a peer that only reflects frames");
    app_.add_flag("--warm-up", settings_.warm_up, "First run each client once without measuring");
    add_number("-c,--count", plan_.turns, 1, 1e15,
               "How many client runs in all (one for each client; renew: two)");
    add_seconds("-d,--duration", settings_.duration, "Repeat the clients for this long");
    add_number("-r,--rate", plan_.rate, 0.001, 1e9,
               "Client runs to start each second (as fast as replies come)");
    add_number("-w,--window", plan_.window, 1, max_clients,
               "Client runs under way at once (64; with --rate 65536)");
    add_seconds("--timeout", plan_.timeout, "Wait this long for a reply (1)");
    add_number("--retries", plan_.retries, 0, 250, "Then send again this often (3; discover: 0)");
  }

  CLI::Option* add(const char* name, const char* type, std::string& target, const char* help) {
    return app_.add_option(name, target, help)->type_name(type);
  }

  // `take` returns whether it understood the text.
  CLI::Option* add_parsed(const std::string& name, const char* type, const char* help,
                          const std::string& wanted, std::function<bool(const std::string&)> take) {
    const auto parse = [=](const std::string& text) {
      if (take(text)) return;
      throw Error(
          fmt::format("{} takes {}, not \"{}\"", name.substr(name.find("--")), wanted, text));
    };
    return app_.add_option_function<std::string>(name, parse, help)->type_name(type);
  }

  template <class T>
  CLI::Option* add_value(const char* name, const char* type, T& target, const char* help) {
    return add_parsed(name, type, help, fmt::format("one {}", type), [&](const std::string& text) {
      const auto value = T::parse(text);
      if (value) target = *value;
      return value.has_value();
    });
  }

  template <class T>
  void add_choice(const char* name, T& target, const std::map<std::string, T>& choices,
                  const char* help) {
    std::string wanted = "one of";
    for (const auto& choice : choices) wanted += " " + choice.first;
    add_parsed(name, "NAME", help, wanted, [&](const std::string& text) {
      if (choices.contains(text)) target = choices.at(text);
      return choices.contains(text);
    });
  }

  static std::optional<double> number_within(std::string_view text, double least, double most) {
    double value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    const bool fits = error == std::errc() && end == text.end() && least <= value && value <= most;
    return fits ? std::optional(value) : std::nullopt;
  }

  template <class T>
  CLI::Option* add_number(const char* name, T& target, double least, double most,
                          const char* help) {
    const auto wanted = fmt::format("a {} from {} to {}",
                                    std::is_integral_v<T> ? "whole number" : "number", least, most);
    return add_parsed(name, "N", help, wanted, [&target, least, most](const std::string& text) {
      const auto value = number_within(text, least, most);
      if (value) target = static_cast<T>(*value);
      return value == static_cast<double>(target);
    });
  }

  void add_seconds(const char* name, Time& target, const char* help) {
    add_parsed(name, "SECONDS", help, "0.000001 to 1000000 seconds", [&](std::string_view text) {
      if (text.ends_with('s')) text.remove_suffix(1);
      const auto value = number_within(text, 1e-6, 1e6);
      if (value) target = std::chrono::round<Time>(std::chrono::duration<double>(*value));
      return value.has_value();
    });
  }

  bool given(const char* name) const { return app_.count(name) > 0; }

  void settle_macs() {
    plan_.first_mac = LoadPlan::number_of(mac_base_) + mac_offset_;
    const bool carries = (plan_.first_mac + plan_.clients - 1) >> 40 != mac_base_.octets[0];
    if (plan_.first_mac == 0 || mac_base_.is_multicast() || carries) {
      throw Error(fmt::format(
          "--mac-base {} gives clients a MAC that is zero or multicast; try 02:00:00:00:00:00",
          to_string(mac_base_)));
    }
  }

  void settle_links() {
    Prefix& subnet = plan_.first_subnet;
    if (plan_.server.family() != plan_.family || subnet.address.family() != plan_.family ||
        (given("--source") && plan_.source.family() != plan_.family)) {
      throw Error("-4 or -6, --server, --subnet and --source must agree on IPv4 or IPv6");
    }
    plan_.links = std::max(plan_.links, 1U);
    subnet.address = subnet.range().first;
    const Address top = Prefix{subnet.address, 0}.range().last;
    if (subnet.length == 0 || subnet.host_bits() < 2 ||
        (top.bits() - subnet.address.bits()) >> subnet.host_bits() < plan_.links - 1) {
      throw Error(
          fmt::format("--subnet {} has no room for {} link(s) with a relay and clients; "
                      "choose another size or a lower start",
                      to_string(subnet), plan_.links));
    }
    const auto link = plan_.link_with(plan_.server);
    if (plan_.server == plan_.source || (link && plan_.server == plan_.relay_of(*link))) {
      throw Error(
          fmt::format("{} would be both the server and a relay; choose another --subnet or "
                      "--source",
                      to_string(plan_.server)));
    }
  }

  void settle_load() {
    if (plan_.mode == Mode::echo && !plan_.relayed()) {
      throw Error("--mode echo needs --server and --subnet, to address its frames");
    }
    if (!given("--count")) {
      const uint64_t rounds = plan_.mode == Mode::renew && !settings_.warm_up ? 2 : 1;
      plan_.turns = given("--duration") ? UINT64_MAX : rounds * plan_.clients;
    }
    if (given("--rate") && !given("--window")) plan_.window = paced_window;
    if (plan_.mode == Mode::discover && !given("--retries")) plan_.retries = 0;
  }

  CLI::App app_{description, "leasestorm"};
  Settings settings_;
  LoadPlan& plan_ = settings_.plan;
  Mac mac_base_ = plan_.mac_of(0);
  uint32_t mac_offset_ = 0;
};

}  // namespace

std::optional<Settings> parse_command_line(int argc, const char* const* argv) {
  return CommandLine().parse(argc, argv);
}

}  // namespace leasehold::storm
