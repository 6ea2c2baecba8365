#include "tools/leasectl/import/dnsmasq/directives.h"

#include <algorithm>

#include "base/text.h"

namespace leasehold::importer::masq {
namespace {

constexpr UnsupportedHint advice[] = {
    {"enable-tftp tftp-*",
     "Leasehold serves no TFTP, so run tftpd-hpa, or dnsmasq without dhcp-range"},
    {"server local address rev-server no-resolv resolv-file no-poll no-hosts addn-hosts hostsdir "
     "expand-hosts domain-needed bogus-* cache-size no-negcache max-ttl local-ttl neg-ttl "
     "strict-order "
     "all-servers cname host-record srv-host txt-record ptr-record mx-* dnssec* trust-anchor "
     "auth-* "
     "local-service localise-queries stop-dns-rebind rebind-* filter* dns-* edns-packet-max "
     "interface-name ipset nftset dhcp-fqdn log-queries synth-domain",
     "Leasehold serves no DNS, so keep dnsmasq for it, without dhcp-range"},
    {"log-* quiet-*", remedy::logging},
    {"user group", "set user in [server]"},
    {"pxe-prompt", "Leasehold shows no PXE menu, so let iPXE or the boot loader show one"},
    {"read-ethers", "add the machines of /etc/ethers as hosts"},
    {"dhcp-lease-max", "set max-leases for a subnet"},
    {"dhcp-duid", "set duid in [server], or keep it with leasectl import-leases"},
    {"dhcp-relay dhcp-proxy", "Leasehold is no relay, so keep dnsmasq for that"},
    {"shared-network bridge-interface",
     "set the same `link` in every subnet of one network segment"},
    {"dhcp-luascript dhcp-scriptuser script-*", "use a [[notify]] consumer"},
    {"conf-script", "run it, and import what it prints"},
    {"pid-file keep-in-foreground no-daemon leasefile-ro dhcp-sequential-ip dhcp-broadcast "
     "dhcp-generate-names dhcp-ignore-names dhcp-reply-delay dhcp-alternate-port bootp-dynamic "
     "dhcp-pxe-vendor",
     remedy::own_way},
};

Directive directive_of(SourceLocation place, std::string_view line) {
  const size_t end = std::min(line.find_first_of("= \t"), line.size());
  Directive directive{place, std::string(line.substr(0, end))};
  line.remove_prefix(std::min(line.find_first_not_of(" \t", end), line.size()));
  const bool is_name = directive.name.find_first_not_of(
                           "abcdefghijklmnopqrstuvwxyz0123456789-AR") == std::string::npos;
  if (!is_name || directive.name.empty() || directive.name.starts_with('-') ||
      !(line.empty() || line.starts_with('#') || line.starts_with('=')))
    fail(place, "the line is no directive of dnsmasq", "write it like name=value, in lower case");
  if (line.starts_with('=')) directive.value = line.substr(1);
  return directive;
}

bool is_skipped(std::string_view name, std::span<const std::string> filters) {
  if (name.starts_with('.') || name.ends_with('~') ||
      (name.starts_with('#') && name.ends_with('#')))
    return true;
  bool needs_suffix = false;
  bool has_suffix = false;
  for (const std::string& filter : filters) {
    if (!filter.starts_with('*') && !filter.empty() && name.ends_with(filter)) return true;
    needs_suffix |= filter.starts_with('*');
    has_suffix |= filter.starts_with('*') && name.ends_with(filter.substr(1));
  }
  return needs_suffix && !has_suffix;
}

}  // namespace

std::vector<formats::dnsmasq::LineField> Directive::fields() const {
  try {
    return formats::dnsmasq::fields_of(value, place.line);
  } catch (const config::ConfigError& error) {
    fail(place, error.what(), "dnsmasq would refuse it too");
  }
}

std::vector<std::string> Directive::texts() const {
  std::vector<std::string> texts;
  for (formats::dnsmasq::LineField& field : fields()) texts.push_back(std::move(field.text));
  return texts;
}

Directives::Directives(std::span<const std::string> paths, SourceFiles& files) {
  for (const std::string& path : paths) {
    const SourceFile file = files.open(path);
    if (files_.empty()) start_ = {file.name};
    read(file, files);
  }
}

// dnsmasq reads each file once, however often and by whichever path it is named.
void Directives::read(const SourceFile& file, SourceFiles& files) {
  const std::string_view base_name = file.name.substr(file.name.rfind('/') + 1);
  if (!files_.insert({base_name, std::hash<std::string>()(file.text)}).second) return;
  formats::dnsmasq::for_each_line(file.text, [&](unsigned number, std::string_view line) {
    Directive directive = directive_of({file.name, number}, line);
    if (directive.name == "conf-dir") return read_directory(file, directive, files);
    if (directive.name != "conf-file") return all_.push_back(std::move(directive));
    const std::string path = directive.texts().front();
    if (!path.empty()) read(files.include(file, number, path), files);
  });
}

void Directives::read_directory(const SourceFile& from, const Directive& directive,
                                SourceFiles& files) {
  const std::vector<std::string> texts = directive.texts();
  for (const std::string& path : files.list(from, directive.place.line, texts.front())) {
    if (is_skipped(std::string_view(path).substr(path.rfind('/') + 1), std::span(texts).subspan(1)))
      continue;
    read(files.include(from, directive.place.line, path), files);
  }
}

std::vector<const Directive*> Directives::take(std::string_view names) {
  std::vector<const Directive*> found;
  const auto wanted = split(names, " ");
  for (const std::string_view name : wanted) read_names_.emplace(name);
  for (const Directive& directive : all_) {
    if (std::ranges::count(wanted, directive.name) != 0) found.push_back(&directive);
  }
  return found;
}

void Directives::for_each(std::string_view names, Notes& notes,
                          const std::function<void(const Directive&)>& read) {
  for (const Directive* directive : take(names)) {
    try {
      notes.attempt(directive->place, [&] { read(*directive); });
    } catch (const config::ConfigError& error) {
      notes.add(directive->place, directive->name + " is not carried over", error.what());
    }
  }
}

void Directives::note_unread(Notes& notes) const {
  for (const Directive& directive : all_) {
    if (!read_names_.contains(directive.name))
      notes.attempt(directive.place, [&] { leave_out(directive.name, advice); });
  }
}

}  // namespace leasehold::importer::masq
