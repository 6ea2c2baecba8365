#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <set>

#include "base/text.h"
#include "control/api/json/change.h"
#include "control/api/routes.h"
#include "control/server/server_view.h"
#include "control/services/events/lease_json.h"

namespace leasehold::api {
namespace {

using Steady = std::chrono::steady_clock;

constexpr size_t default_matches = 50;
constexpr size_t max_matches = 1000;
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
class SearchText {
 public:
  explicit SearchText(std::string_view text)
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

struct SearchMatches {
  Json list = Json::array();
  bool has_more = false;
};

SearchMatches find_leases(const ServerView& server, const SearchText& wanted, size_t limit) {
  const Steady::time_point deadline = Steady::now() + max_time;
  SearchMatches matches;
  size_t rows = 0;
  server.store().scan_rows(wanted.range(), [&](Seq, Change row) {
    const bool fits = wanted.fits(row);
    matches.has_more =
        (fits && matches.list.size() == limit) || (++rows % 4096 == 0 && Steady::now() > deadline);
    if (fits && !matches.has_more)
      matches.list.push_back(services::lease_json(row, server.clock().skew()));
    return !matches.has_more;
  });
  return matches;
}

SearchMatches find_hosts(const HostIndex& hosts, const SearchText& wanted, size_t limit) {
  std::set<std::string_view> first;
  size_t count = 0;
  hosts.for_each([&](const Host& host) {
    if (!wanted.fits(host)) return;
    if (++count <= limit || host.name < *first.rbegin()) first.insert(host.name);
    if (first.size() > limit) first.erase(std::prev(first.end()));
  });
  return {Json(first), count > limit};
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
  const SearchMatches leases = find_leases(server, wanted, limit);
  const SearchMatches hosts = find_hosts(index, wanted, limit);
  return {{"subject", subject_json(text, index)},
          {"leases", leases.list},
          {"hosts", hosts.list},
          {"complete", !leases.has_more && !hosts.has_more}};
}

}  // namespace

// The first leases and hosts that fit what somebody has typed: addresses, a MAC, or a piece of one
// or of a name.
HttpResponse search(const ServerView& server, const HttpRequest& request) {
  return json_response(search_json(server, request));
}

}  // namespace leasehold::api
