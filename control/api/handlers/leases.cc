#include "control/api/handlers/leases.h"

#include <fmt/core.h>

#include <charconv>
#include <nlohmann/json.hpp>

#include "control/api/parameters.h"
#include "control/api/routes.h"
#include "control/services/events/lease_json.h"

namespace leasehold::api {
namespace {

constexpr size_t default_leases = 1000;
constexpr size_t max_leases_in_page = 100'000;
constexpr size_t usual_lease_bytes = 320;
constexpr std::array listed_states{State::active, State::draining, State::declined};

std::optional<State> state_in(const HttpRequest& request) {
  const auto text = request.parameter("state");
  if (!text) return std::nullopt;
  const auto* found =
      std::ranges::find(listed_states, *text, [](State each) { return to_string(each); });
  if (found == listed_states.end()) throw invalid("state", *text, "active, draining or declined");
  return *found;
}

struct LeasesQuery {
  explicit LeasesQuery(const HttpRequest& request)
      : mac(parsed<Mac>(request, "mac", "six bytes, such as 52:54:00:13:2c:8d")),
        host(request.parameter("host")),
        subnet(subnet_in(request)),
        state(state_in(request)),
        after(parsed<Address>(request, "after", "the address in the last page's \"next\"")),
        limit(request.number("limit", 1, max_leases_in_page).value_or(default_leases)) {}

  // An IPv6 subnet may delegate prefixes that lie outside it, so it narrows nothing.
  Range range() const {
    Range range = subnet && subnet->address.is_v4() ? subnet->range() : Range::everything();
    if (after) range.first = std::max(range.first, *after);
    return range;
  }

  std::optional<Mac> mac;
  std::optional<std::string> host;
  std::optional<Prefix> subnet;
  std::optional<State> state;
  std::optional<Address> after;
  size_t limit;
};

class LeasesRoute {
 public:
  explicit LeasesRoute(const LeaseSource& source) : source_(source) {}

  HttpResponse operator()(const HttpRequest& request) {
    const LeasesQuery query(request);
    std::string body = R"({"leases":[)";
    body.reserve(query.limit * usual_lease_bytes);
    size_t count = 0;
    Address last;
    Json next;
    source_.store.scan_rows(ranges_for(query), [&](Seq, Change row) {
      if (!matches(query, row)) return true;
      if (count == query.limit) {
        next = to_string(last);
        return false;
      }
      if (count++ > 0) body += ',';
      last = row.head().address;
      services::append_listed_lease(body, row, source_.skew_s, subnet_text(last));
      return true;
    });
    body += fmt::format("],\"next\":{}}}\n", to_text(next));
    return {.body = std::move(body)};
  }

 private:
  std::vector<Range> ranges_for(const LeasesQuery& query) const {
    const Range asked = query.range();
    if (!query.mac && query.host.value_or("").empty()) return {asked};
    std::vector<Range> ranges;
    for (const Range range :
         source_.rows_with(query.mac ? server::key_of(*query.mac)
                                     : server::key_of_host(query.host.value_or("")))) {
      const Range common{std::max(range.first, asked.first), std::min(range.last, asked.last)};
      if (common.first <= common.last) ranges.push_back(common);
    }
    return ranges;
  }

  bool matches(const LeasesQuery& query, Change row) const {
    const ChangeHead head = row.head();
    if (head.state == State::ended || head.address == query.after) return false;
    if (query.state && head.state != *query.state) return false;
    if (query.mac && head.mac != *query.mac) return false;
    if (query.host && text_of(row.attribute(Attribute::host)) != *query.host) return false;
    return !query.subnet || is_within(query.subnet->range(), head);
  }

  bool is_within(Range range, const ChangeHead& head) const {
    if (range.contains(head.address)) return true;
    const auto delegator = head.prefix_length == 0 ? std::nullopt : source_.subnet_of(head.address);
    return delegator && range.contains(delegator->range());
  }

  // Neighbours mostly share it.
  std::string_view subnet_text(Address address) {
    const auto subnet = source_.subnet_of(address);
    if (subnet != std::exchange(subnet_, subnet)) subnet_text_ = subnet ? to_string(*subnet) : "";
    return subnet_text_;
  }

  const LeaseSource& source_;
  std::optional<Prefix> subnet_;
  std::string subnet_text_;
};

}  // namespace

HttpResponse list_leases(const LeaseSource& source, const HttpRequest& request) {
  return LeasesRoute(source)(request);
}

HttpResponse get_leases(const ServerView& server, const HttpRequest& request) {
  const auto published = server.published();
  const auto subnet_of = [&](Address address) -> std::optional<Prefix> {
    const Subnet* subnet = published ? published->snapshot.topology->subnet_at(address) : nullptr;
    return subnet != nullptr ? std::optional(subnet->cidr) : std::nullopt;
  };
  const auto rows_with = [&](server::IndexKey key) { return server.rows_with({&key, 1}); };
  return list_leases({server.store(), server.clock().skew(), subnet_of, rows_with}, request);
}

}  // namespace leasehold::api
