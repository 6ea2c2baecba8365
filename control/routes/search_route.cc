#include "control/routes/search_route.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <set>

#include "control/api/lease_json.h"
#include "control/config/spelling.h"
#include "control/core/core.h"
#include "control/routes/change_json.h"

namespace leasehold {
namespace {

using api::Json;
using Steady = std::chrono::steady_clock;

constexpr size_t default_limit = 50;
constexpr size_t max_limit = 1000;
constexpr std::chrono::seconds max_time{2};

constexpr char lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

// Whole bytes of a MAC, such as 2c:8d, 2C-8D or 2c8d.
Buffer mac_piece_in(std::string_view text) {
  const std::optional<Buffer> bytes = parse_hex(text);
  return bytes && bytes->size() >= 2 ? *bytes : Buffer();
}

// What was typed, in each way that it can be read.
class Wanted {
 public:
  explicit Wanted(std::string_view text)
      : text_(text), range_(Range::parse(text)), mac_piece_(mac_piece_in(text)) {}

  Range range() const { return range_.value_or(Range::everything()); }

  // A machine that is looked for by name may well be one that has lost its lease.
  bool fits(Change row) const {
    if (range_) return row.head().state != State::ended;
    return fits(row.head().mac) || is_in(text_of(row.attribute(Attribute::hostname))) ||
           is_in(text_of(row.attribute(Attribute::host)));
  }

  bool fits(const Host& host) const {
    if (range_)
      return std::ranges::any_of(host.addresses, [&](Address it) { return range_->contains(it); });
    return is_in(host.name) || std::ranges::any_of(host.macs, [&](Mac mac) { return fits(mac); });
  }

 private:
  bool fits(Mac mac) const { return mac && !std::ranges::search(mac.octets, mac_piece_).empty(); }
  bool is_in(std::string_view name) const {
    return !std::ranges::search(name, text_, {}, lower, lower).empty();
  }

  std::string_view text_;
  std::optional<Range> range_;
  Buffer mac_piece_;
};

// The parameter for /v1/show, if the text names just one thing.
Json subject_json(std::string_view text, const HostIndex& hosts) {
  if (const auto address = Address::parse(text); address && *address)
    return {{"address", to_string(*address)}};
  if (hosts.by_name(text) != nullptr) return {{"host", text}};
  if (const auto mac = Mac::parse(text); mac && *mac) return {{"mac", to_string(*mac)}};
  return nullptr;
}

struct Finds {
  Json list = Json::array();
  bool has_more = false;
};

Finds find_leases(const Core& core, const Wanted& wanted, size_t limit) {
  const Steady::time_point deadline = Steady::now() + max_time;
  Finds finds;
  size_t rows = 0;
  core.store.scan_rows(wanted.range(), [&](Seq, Change row) {
    const bool fits = wanted.fits(row);
    finds.has_more =
        (fits && finds.list.size() == limit) || (++rows % 4096 == 0 && Steady::now() > deadline);
    if (fits && !finds.has_more) finds.list.push_back(api::lease_json(row, core.clock.skew()));
    return !finds.has_more;
  });
  return finds;
}

Finds find_hosts(const HostIndex& hosts, const Wanted& wanted, size_t limit) {
  std::set<std::string_view> first;
  size_t count = 0;
  hosts.for_each([&](const Host& host) {
    if (!wanted.fits(host)) return;
    if (++count <= limit || host.name < *first.rbegin()) first.insert(host.name);
    if (first.size() > limit) first.erase(std::prev(first.end()));
  });
  return {Json(first), count > limit};
}

std::string_view text_in(const api::Request& request) {
  std::string_view text = request.parameter("text").value_or("");
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  text = text.substr(0, text.find_last_not_of(" \t") + 1);
  if (!text.empty() && text.size() <= max_attribute_size) return text;
  throw api::HttpError(400, fmt::format("text {} is not valid; give 1 to {} bytes of an address, a "
                                        "MAC or a name",
                                        shown(text), max_attribute_size));
}

Json search_json(const Core& core, const api::Request& request) {
  request.allow_only({"text", "limit"});
  const std::string_view text = text_in(request);
  const size_t limit = request.number("limit", 1, max_limit).value_or(default_limit);
  const auto edition = core.configurator.edition();
  const HostIndex& index = *edition->snapshot.hosts;
  const Wanted wanted(text);
  const Finds leases = find_leases(core, wanted, limit);
  const Finds hosts = find_hosts(index, wanted, limit);
  return {{"subject", subject_json(text, index)},
          {"leases", leases.list},
          {"hosts", hosts.list},
          {"complete", !leases.has_more && !hosts.has_more}};
}

}  // namespace

void add_search_route(api::Router& router, const Core& core) {
  router.add("GET", "/v1/search",
             refusable([&](const api::Request& request) { return search_json(core, request); }));
}

}  // namespace leasehold
