#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <set>

#include "base/text.h"
#include "control/api/json/change.h"
#include "control/api/routes.h"
#include "control/api/search_text.h"
#include "control/formats/csv/columns.h"
#include "control/server/server_view.h"
#include "control/services/events/lease_json.h"

namespace leasehold::api {
namespace {

using Steady = std::chrono::steady_clock;

constexpr size_t default_matches = 50;
constexpr size_t max_matches = 1000;
constexpr std::chrono::seconds max_time{2};

// Whole bytes of a MAC, such as 2c:8d, 2C-8D or 2c8d.
Buffer mac_piece_in(std::string_view text) {
  const std::optional<Buffer> bytes = parse_hex(text);
  return bytes && bytes->size() >= 2 ? *bytes : Buffer();
}

// A whole name comes before a piece of one, or node-100 to node-199 could hide a second node-1.
enum class Fit : uint8_t { whole, piece, none };

// What was typed, in each way that it can be read. A name may be written as the API gives it, with
// \xNN.
class SearchText {
 public:
  explicit SearchText(std::string_view text)
      : range_(Range::parse(text)),
        partial_address_(parse_partial_address(text)),
        name_(formats::unescaped(text, "\\x")) {
    // 10.0.1 is no MAC's 10:00:01, but 52:54 may well be one's.
    if (!partial_address_ || !partial_address_->first.is_v4()) mac_piece_ = mac_piece_in(text);
  }

  Range range() const { return range_.value_or(Range::everything()); }

  // A machine that is looked for by name may well be one that has lost its lease.
  Fit fit_of(Change row) const {
    const ChangeHead head = row.head();
    const bool is_held = head.state != State::ended;
    if (range_) return is_held ? Fit::whole : Fit::none;
    const bool has_piece = has_piece_of(head.mac) || (is_held && has_piece_of(head.address));
    return std::min({fit_of(text_of(row.attribute(Attribute::hostname))),
                     fit_of(text_of(row.attribute(Attribute::host))),
                     has_piece ? Fit::piece : Fit::none});
  }

  Fit fit_of(const Host& host) const {
    bool has_piece = false;
    host.for_each_reservation([&](Prefix reserved) {
      has_piece |= range_ ? range_->contains(reserved.address) : has_piece_of(reserved.address);
    });
    if (range_) return has_piece ? Fit::whole : Fit::none;
    for (const Mac mac : host.macs) has_piece |= has_piece_of(mac);
    return std::min(fit_of(host.name), has_piece ? Fit::piece : Fit::none);
  }

 private:
  Fit fit_of(std::string_view name) const {
    if (!name_.is_in(name)) return Fit::none;
    return name_.is_all_of(name) ? Fit::whole : Fit::piece;
  }
  bool has_piece_of(Mac mac) const {
    return mac && !std::ranges::search(mac.octets, mac_piece_).empty();
  }
  bool has_piece_of(Address address) const {
    return partial_address_ && partial_address_->contains(address);
  }

  std::optional<Range> range_;
  std::optional<Range> partial_address_;
  NamePiece name_;
  Buffer mac_piece_;
};

struct SearchMatches {
  Json list = Json::array();
  bool has_more = false;
  bool has_namesake = false;  // another machine goes by the name of the host that the text names
};

bool is_of(const Host& host, Change row) {
  return text_of(row.attribute(Attribute::host)) == host.name ||
         std::ranges::count(host.macs, row.head().mac) != 0;
}

SearchMatches find_leases(const ServerView& server, const SearchText& wanted, const Host* named,
                          size_t limit) {
  const Steady::time_point deadline = Steady::now() + max_time;
  SearchMatches matches;
  Json pieces = Json::array();
  size_t rows = 0;
  size_t count = 0;
  server.store().scan_rows(wanted.range(), [&](Seq, Change row) {
    if (const Fit fit = wanted.fit_of(row); fit != Fit::none) {
      Json& list = fit == Fit::whole ? matches.list : pieces;
      if (list.size() < limit) list.push_back(services::lease_json(row, server.clock().skew()));
      matches.has_namesake |= fit == Fit::whole && named != nullptr && !is_of(*named, row);
      matches.has_more = ++count > limit;
    }
    const bool is_late = ++rows % 4096 == 0 && Steady::now() > deadline;
    matches.has_more |= is_late;
    return !is_late && !(matches.has_more && matches.list.size() == limit);
  });
  for (Json& lease : pieces) {
    if (matches.list.size() < limit) matches.list.push_back(std::move(lease));
  }
  return matches;
}

SearchMatches find_hosts(const HostIndex& hosts, const SearchText& wanted, const Host* named,
                         size_t limit) {
  std::set<std::pair<Fit, std::string_view>> first;
  SearchMatches matches;
  hosts.for_each([&](const Host& host) {
    const std::pair<Fit, std::string_view> match(wanted.fit_of(host), host.name);
    if (match.first == Fit::none) return;
    matches.has_namesake |= match.first == Fit::whole && &host != named;
    matches.has_more |= first.size() == limit;
    if (first.size() < limit || match < *first.rbegin()) first.insert(match);
    if (first.size() > limit) first.erase(std::prev(first.end()));
  });
  for (const auto& [fit, name] : first) matches.list.push_back(name);
  return matches;
}

// The parameter for /v1/show, if the text names just one thing.
Json subject_json(std::string_view text, bool names_one_host) {
  if (const auto address = Address::parse(text); address && *address)
    return {{"address", to_string(*address)}};
  if (names_one_host) return {{"host", text}};
  if (const auto mac = Mac::parse(text); mac && *mac) return {{"mac", to_string(*mac)}};
  return nullptr;
}

std::string_view search_text_in(const HttpRequest& request) {
  const std::string_view text = trimmed(request.parameter("text").value_or(""));
  if (!text.empty() && text.size() <= max_attribute_size) return text;
  throw HttpError(400, fmt::format("text {} is not valid; give 1 to {} bytes of an address, a "
                                   "MAC or a name",
                                   in_quotes(text), max_attribute_size));
}

Json search_json(const ServerView& server, const HttpRequest& request) {
  const std::string_view text = search_text_in(request);
  const size_t limit = request.number("limit", 1, max_matches).value_or(default_matches);
  const auto published = server.in_force();
  const HostIndex& index = *published->snapshot.hosts;
  const SearchText wanted(text);
  const Host* named = index.by_name(text);
  const SearchMatches leases = find_leases(server, wanted, named, limit);
  const SearchMatches hosts = find_hosts(index, wanted, named, limit);
  const bool names_one_host = named != nullptr && !leases.has_namesake && !hosts.has_namesake;
  return {{"subject", subject_json(text, names_one_host)},
          {"leases", leases.list},
          {"hosts", hosts.list},
          {"complete", !leases.has_more && !hosts.has_more}};
}

}  // namespace

// The first leases and hosts that fit what somebody has typed: addresses, a MAC, a name, or a piece
// of one of these.
HttpResponse search(const ServerView& server, const HttpRequest& request) {
  return json_response(search_json(server, request));
}

}  // namespace leasehold::api
