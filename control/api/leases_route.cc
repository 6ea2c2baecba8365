#include "control/api/leases_route.h"

#include <fmt/core.h>

#include <charconv>
#include <nlohmann/json.hpp>

#include "control/api/lease_json.h"

namespace leasehold::api {
namespace {

constexpr size_t default_limit = 1000;
constexpr size_t max_limit = 100'000;
constexpr size_t usual_lease_bytes = 320;
constexpr std::array listed_states{State::active, State::draining, State::declined};

std::optional<State> parse_state(std::string_view text) {
  const auto* found = std::ranges::find(listed_states, text, [](State s) { return to_string(s); });
  return found == listed_states.end() ? std::nullopt : std::optional(*found);
}

std::optional<size_t> parse_limit(std::string_view text) {
  size_t limit = 0;
  const char* end = text.data() + text.size();
  const bool is_number = std::from_chars(text.data(), end, limit).ptr == end;
  return is_number && limit >= 1 && limit <= max_limit ? std::optional(limit) : std::nullopt;
}

struct Query {
  explicit Query(const Fields& parameters) {
    for (const auto& [name, text] : parameters) set(name, text);
  }

  void set(std::string_view name, std::string_view text) {
    const auto valid = [&](auto parsed, std::string_view form) {
      if (parsed) return *parsed;
      throw HttpError(400, fmt::format("{} \"{}\" is not valid; give {}", name,
                                       to_printable(bytes_of(text)), form));
    };
    if (name == "mac") {
      mac = valid(Mac::parse(text), "six bytes, such as 52:54:00:13:2c:8d");
    } else if (name == "host") {
      host = text;
    } else if (name == "subnet") {
      subnet = valid(Prefix::parse(text), "a prefix, such as 10.0.0.0/24");
    } else if (name == "state") {
      state = valid(parse_state(text), "active, draining or declined");
    } else if (name == "after") {
      after = valid(Address::parse(text), "the address in the last page's \"next\"");
    } else if (name == "limit") {
      limit = valid(parse_limit(text), fmt::format("a number from 1 to {}", max_limit));
    } else {
      throw HttpError(400, fmt::format("unknown parameter \"{}\"; use mac, host, subnet, state, "
                                       "after or limit",
                                       to_printable(bytes_of(name))));
    }
  }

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
  size_t limit = default_limit;
};

class LeasesRoute {
 public:
  LeasesRoute(const Store& store, ClockSkew skew, SubnetOf subnet_of, const RowFinder& find_rows)
      : store_(store),
        skew_(std::move(skew)),
        subnet_of_(std::move(subnet_of)),
        find_rows_(find_rows) {}

  Response operator()(const Request& request) {
    const Query query(request.query);
    const int64_t skew_s = skew_();
    std::string body = R"({"leases":[)";
    body.reserve(query.limit * usual_lease_bytes);
    size_t count = 0;
    Address last;
    Json next;
    store_.scan_rows(ranges_for(query), [&](Seq, Change row) {
      if (!matches(query, row)) return true;
      if (count == query.limit) {
        next = to_string(last);
        return false;
      }
      if (count++ > 0) body += ',';
      last = row.head().address;
      append_listed_lease(body, row, skew_s, subnet_text(last));
      return true;
    });
    body += fmt::format("],\"next\":{}}}\n", to_text(next));
    return {.body = std::move(body)};
  }

 private:
  std::vector<Range> ranges_for(const Query& query) const {
    const Range asked = query.range();
    if (!query.mac && query.host.value_or("").empty()) return {asked};
    std::vector<Range> ranges;
    for (const Range range : find_rows_(query.mac, query.host.value_or(""))) {
      const Range common{std::max(range.first, asked.first), std::min(range.last, asked.last)};
      if (common.first <= common.last) ranges.push_back(common);
    }
    return ranges;
  }

  bool matches(const Query& query, Change row) const {
    const ChangeHead head = row.head();
    if (head.state == State::ended || head.address == query.after) return false;
    if (query.state && head.state != *query.state) return false;
    if (query.mac && head.mac != *query.mac) return false;
    if (query.host && text_of(row.attribute(Attribute::host)) != *query.host) return false;
    return !query.subnet || is_within(query.subnet->range(), head);
  }

  bool is_within(Range range, const ChangeHead& head) const {
    if (range.contains(head.address)) return true;
    const auto delegator = head.prefix_length == 0 ? std::nullopt : subnet_of_(head.address);
    return delegator && range.contains(delegator->range());
  }

  // Neighbours mostly share it.
  std::string_view subnet_text(Address address) {
    const auto subnet = subnet_of_(address);
    if (subnet != std::exchange(subnet_, subnet)) subnet_text_ = subnet ? to_string(*subnet) : "";
    return subnet_text_;
  }

  const Store& store_;
  ClockSkew skew_;
  SubnetOf subnet_of_;
  const RowFinder& find_rows_;
  std::optional<Prefix> subnet_;
  std::string subnet_text_;
};

}  // namespace

void add_leases_route(Router& router, const Store& store, ClockSkew skew, SubnetsInForce subnets,
                      RowFinder find_rows) {
  router.add("GET", "/v1/leases",
             [&store, skew = std::move(skew), subnets = std::move(subnets),
              find_rows = std::move(find_rows)](const Request& request) {
               return LeasesRoute(store, skew, subnets(), find_rows)(request);
             });
}

}  // namespace leasehold::api
