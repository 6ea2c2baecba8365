#include <fmt/core.h>

#include "base/text_file.h"
#include "control/api/json/reports.h"
#include "control/daemon/arguments.h"
#include "control/formats/csv/leases.h"
#include "control/formats/dnsmasq/leases.h"
#include "control/formats/kea/leases.h"
#include "control/formats/registry.h"
#include "tools/leasectl/commands.h"
#include "tools/leasectl/offline_import.h"
#include "tools/leasectl/output.h"
#include "tools/leasectl/progress_bar.h"

namespace leasehold::leasectl {
namespace {

constexpr size_t max_body_mib = 256;
// Of the progress bar, at the end of each step. The server's part has the rest.
constexpr double when_read = 0.5;
constexpr double when_packed = 0.7;

bool is_format(std::string_view name) { return formats::parse_format(name).has_value(); }

bool is_duid(std::string_view text) {
  const auto duid = parse_hex(text);
  return duid && duid->size() >= 3 && duid->size() <= 130;
}

double share(size_t part, size_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

class LeaseImport {
 public:
  explicit LeaseImport(const Invocation& invocation)
      : invocation_(invocation),
        format_(formats::parse_format(invocation.arguments.at("from")).value()),
        paths_(invocation.lists.at("file")) {
    if (format_ == formats::FileFormat::kea) paths_ = formats::with_older_kea_files(paths_);
  }

  // The server's report, with what never reached it.
  Json run() {
    for (size_t number = 0; number < paths_.size(); ++number) read(number);
    findings_.records.keep_latest();
    std::string csv = packed();
    Buffer duid = duid_to_keep();
    bar_.show("importing", when_packed);
    Json report = has("config") ? import_offline(invocation_.arguments.at("config"), std::move(csv),
                                                 std::move(duid), has("dry-run"))
                                : ask_server(std::move(csv), duid);
    api::add_skips(report.at("skipped"), findings_.skips);
    report["files"] = files_read_;
    if (misses_duid(report)) {
      warnings_.emplace_back(
          "IPv6 clients renew with the old server's DUID, and get no answer until they rebind; "
          "import again with --keep-duid");
    }
    for (const std::string& warning : warnings_) report.at("warnings").push_back(warning);
    return report;
  }

 private:
  bool has(std::string_view argument) const { return invocation_.arguments.contains(argument); }

  Json ask_server(std::string csv, const Buffer& duid) const {
    http::HttpRequest request{.method = "POST",
                              .path = "/v1/leases/import",
                              .headers = {{"content-type", "text/csv"}},
                              .body = std::move(csv)};
    if (has("dry-run")) request.query["dry-run"] = "true";
    if (!duid.empty()) request.query["server-duid"] = to_hex(duid);
    try {
      return invocation_.send(request);
    } catch (const Error& failure) {
      const std::string& socket = invocation_.socket;
      if (socket.find("://") != std::string::npos || file_exists(socket)) throw;
      throw Error(fmt::format("{}\nto import before the server starts, add --config {}",
                              failure.what(), daemon::default_config_file));
    }
  }

  void read(size_t number) {
    const std::string& path = paths_[number];
    const size_t earlier = findings_.records.size();
    const std::string text = formats::load_lease_file(path);
    // Looked for only now: the server makes this copy before it overwrites the file.
    const unsigned copies =
        format_ == formats::FileFormat::dnsmasq ? formats::copies_aside(path) : 0;
    if (const std::string copy = formats::copy_aside_name(path, copies); copies != 0)
      read_text(copy, formats::load_lease_file(copy), number);
    const Buffer duid_of_copy = copies != 0 ? findings_.server_duid : Buffer();
    read_text(path, text, number);
    if (!duid_of_copy.empty()) findings_.server_duid = duid_of_copy;
    if (findings_.records.size() == earlier) warnings_.push_back(path + " has no lease");
  }

  void read_text(const std::string& path, const std::string& text, size_t number) {
    const auto progress = [&](size_t bytes) {
      const double of_file = share(bytes, text.size() * paths_.size());
      bar_.show("reading", when_read * (share(number, paths_.size()) + of_file));
    };
    formats::read_lease_file(format_, {path, text, has("allow-truncated"), progress}, findings_);
    files_read_.push_back(path);
  }

  std::string packed() {
    const formats::LeaseList records = std::move(findings_.records);
    std::string body(formats::csv_header);
    for (size_t i = 0; i < records.size(); ++i) {
      bar_.show("packing", when_read + (when_packed - when_read) * share(i, records.size()));
      const formats::LeaseRecord record = records[i];
      if (record.state == State::ended) {
        findings_.skips[formats::Skip::ended].add(leased_text(record));
        continue;
      }
      has_ipv6_ |= !record.address.is_v4();
      body += formats::csv_row(record);
      if (body.size() > max_body_mib << 20) {
        throw Error(
            fmt::format("the leases take over {} MiB as CSV; import them in parts", max_body_mib));
      }
    }
    return body;
  }

  Buffer old_duid() const {
    if (has("duid")) return parse_hex(invocation_.arguments.at("duid")).value();
    if (format_ != formats::FileFormat::kea || !has_ipv6_) return findings_.server_duid;
    return formats::kea_server_duid_beside(paths_.back());
  }

  // With no IPv6 lease, no client knows the DUID, so one that is missing does no harm.
  Buffer duid_to_keep() const {
    if (!has("keep-duid") && !has("duid")) return {};
    Buffer duid = old_duid();
    if (!duid.empty() || !has_ipv6_) return duid;
    throw Error(fmt::format("--keep-duid: {}; give the old server's DUID with --duid",
                            format_ == formats::FileFormat::kea
                                ? "there is no kea-dhcp6-serverid beside " + paths_.back()
                                : paths_.back() + " does not name its server"));
  }

  bool misses_duid(const Json& report) const {
    if (!has_ipv6_ || has("keep-duid") || has("duid")) return false;
    const auto is_of_pair = [](const Json& each) { return each.at("reason") == "other-share"; };
    if (std::ranges::any_of(report.at("skipped"), is_of_pair)) return false;
    return report.at("server-duid") != to_hex(findings_.server_duid);
  }

  const Invocation& invocation_;
  const formats::FileFormat format_;
  std::vector<std::string> paths_;
  std::vector<std::string> files_read_;
  formats::LeaseFileContents findings_;
  std::vector<std::string> warnings_;
  bool has_ipv6_ = false;
  ProgressBar bar_;
};

void print_skipped(const Json& skipped, bool dry_run) {
  constexpr size_t most_shown = 5;
  fmt::print("{} {}: {}\n", dry_run ? "would skip" : "skipped", cell(skipped, "count"),
             cell(skipped, "explanation"));
  const std::vector<std::string> examples = skipped.at("examples");
  std::string line;
  for (size_t i = 0; i < std::min(examples.size(), most_shown); ++i)
    line += (i == 0 ? "" : ", ") + to_printable(bytes_of(examples[i]));
  fmt::print("  {}{}\n", line, examples.size() > most_shown ? ", ..." : "");
}

void print_report(const Json& report, bool keeps_duid) {
  const bool dry_run = report.at("dry-run");
  if (report.at("files").size() > 1) fmt::print("read {}\n", cell(report, "files"));
  fmt::print("{} {}: {} active, {} draining, {} declined\n", dry_run ? "would import" : "imported",
             counted(report.at("imported"), "lease"), cell(report, "active"),
             cell(report, "draining"), cell(report, "declined"));
  if (report.at("extended") != 0 || report.at("unchanged") != 0) {
    fmt::print("here already: {} unchanged, {} with a later end\n", cell(report, "unchanged"),
               cell(report, "extended"));
  }
  for (const Json& skipped : report.at("skipped")) print_skipped(skipped, dry_run);
  if (keeps_duid)
    fmt::print("the server's DUID {} {}\n", dry_run ? "would be" : "is",
               cell(report, "server-duid"));
  for (const Json& warning : report.at("warnings"))
    complain("warning: " + warning.get<std::string>());
}

int run_import_leases(const Invocation& invocation) {
  if (!invocation.arguments.contains("from") || !invocation.lists.contains("file")) {
    complain("leasectl: import-leases needs --from and a FILE; see leasectl import-leases --help");
    return exit_usage;
  }
  const Json report = LeaseImport(invocation).run();
  if (invocation.json) {
    print_json(report);
  } else {
    print_report(report, invocation.arguments.contains("keep-duid") ||
                             invocation.arguments.contains("duid"));
  }
  return exit_done;
}

}  // namespace

Command import_leases_command() {
  using enum Parameter::Kind;
  return {"import-leases",
          "Import another server's leases, all of them or none",
          {{"--from", "FORMAT", "dhcpd, dnsmasq, kea, or the csv of export-leases", is_format},
           {"file", "FILE", "Lease files, the oldest first", nullptr, list},
           {"--config", "FILE", "Import before the server of this configuration starts"},
           {"--dry-run", "", "Only report what would happen", nullptr, flag},
           {"--keep-duid", "", "Take over the old server's DUID, so that IPv6 renewals go on",
            nullptr, flag},
           {"--duid", "DUID", "The same, with the DUID given in hex", is_duid},
           {"--allow-truncated", "", "Skip a last record that is cut short", nullptr, flag}},
          run_import_leases};
}

}  // namespace leasehold::leasectl
