#include "control/events/events_route.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "control/config/notify_config.h"
#include "control/config/spelling.h"
#include "control/events/event_json.h"

namespace leasehold::events {
namespace {

using api::HttpError;

constexpr size_t default_limit = 1000;
constexpr size_t max_limit = 100'000;
constexpr size_t max_examined = 1'000'000;  // for one page, however few pass the filter
constexpr Seconds heartbeat_s = 10;

std::vector<Event> types_in(std::string_view list) {
  std::vector<Event> types;
  for (const std::string_view name : split(list, ", ")) {
    const std::optional<Event> type = parse_event(folded(name));
    if (!type) {
      throw HttpError(400, fmt::format("type {} is not known; use {}", shown(name),
                                       alternatives(event_names())));
    }
    types.push_back(*type);
  }
  return types;
}

struct Query {
  explicit Query(const api::Request& request) {
    request.allow_only({"after", "limit", "stream", "type", "follow"});
    after = request.number("after", 0, std::numeric_limits<Seq>::max()).value_or(0);
    limit = request.number("limit", 1, max_limit).value_or(default_limit);
    types = types_in(request.parameter("type").value_or(""));
    const std::string_view follows = request.parameter("follow").value_or("false");
    follow = follows == "true";
    if (!follow && follows != "false")
      throw HttpError(400,
                      fmt::format("follow {} is not valid; give true or false", shown(follows)));
  }

  Seq after;
  size_t limit;
  EventFilter types;
  bool follow;
};

struct Page {
  std::string events;
  Seq last = 0;  // examined
};

class EventsRoute {
 public:
  EventsRoute(const Store& store, const Clock& clock, AwaitEvent await)
      : store_(store), clock_(clock), await_(std::move(await)) {}

  api::Response operator()(const api::Request& request) const {
    const Query query(request);
    if (const auto stream = request.parameter("stream"); stream && *stream != store_.stream()) {
      return gone(fmt::format("the events are numbered anew, in stream {} instead of {}",
                              store_.stream(), shown(*stream)));
    }
    if (query.after > store_.head()) {
      throw HttpError(400, fmt::format("event {} has not happened; the last one is {}, so check "
                                       "that the number came from this server",
                                       query.after, store_.head()));
    }
    std::optional<Page> page = read(query, query.after);
    if (!page) return gone(trimmed(query.after));
    if (!query.follow) return paged(*page);
    return {.content_type = "application/x-ndjson",
            .produce = [*this, query, first = std::move(*page)](api::Stream& out) {
              follow(query, first, out);
            }};
  }

 private:
  static std::string trimmed(Seq after) {
    return fmt::format("event {} is no longer in the journal", after + 1);
  }

  Json gone_json(const std::string& cause) const {
    const Seq oldest = store_.oldest();
    return {{"error", fmt::format("{}; the oldest retained is {}, so list the leases afresh and "
                                  "start after 0",
                                  cause, oldest)},
            {"stream", store_.stream()},
            {"oldest", oldest}};
  }

  api::Response gone(const std::string& cause) const {
    return api::json_response(gone_json(cause), 410);
  }

  api::Response paged(const Page& page) const {
    const Json next = page.last < store_.head() ? Json(page.last) : Json();
    return {.body = fmt::format("{{\"stream\":{},\"events\":[{}],\"last\":{},\"next\":{}}}\n",
                                api::to_text(store_.stream()), page.events, page.last,
                                api::to_text(next))};
  }

  // Nothing if the event after `after` is gone. The oldest may be trimmed while it is looked up.
  std::optional<Page> read(const Query& query, Seq after) const {
    if (after != 0) return scan(query, after);
    while (true) {
      if (auto page = scan(query, store_.oldest() - 1)) return page;
    }
  }

  std::optional<Page> scan(const Query& query, Seq after) const {
    const EventWriter writer{store_.stream(), clock_.skew()};
    Page page{.last = after};
    size_t count = 0;
    const bool is_whole = store_.scan_events(after, [&](Seq seq, Stamp stamp, Change change) {
      page.last = seq;
      if (passes(query.types, change.head().event)) {
        if (count++ > 0 && !query.follow) page.events += ',';
        page.events += api::to_text(writer.event(seq, stamp, change));
        if (query.follow) page.events += '\n';
      }
      return count < query.limit && seq - after < max_examined;
    });
    return is_whole ? std::optional(std::move(page)) : std::nullopt;
  }

  // A quiet stream carries a space now and then. JSON readers skip it, and it shows each end that
  // the other is still there.
  void follow(const Query& query, Page page, api::Stream& out) const {
    for (Seconds spoke = clock_.now();;) {
      if (page.events.empty() && clock_.now() >= spoke + heartbeat_s) page.events.push_back(' ');
      if (!page.events.empty()) spoke = clock_.now();
      if (!out.write(page.events)) return;
      await_(page.last);
      std::optional<Page> next = scan(query, page.last);
      if (!next) {
        out.write(api::to_text(gone_json(trimmed(page.last))) + '\n');
        return;
      }
      page = std::move(*next);
    }
  }

  const Store& store_;
  const Clock& clock_;
  AwaitEvent await_;
};

}  // namespace

void add_events_route(api::Router& router, const Store& store, const Clock& clock,
                      AwaitEvent await) {
  router.add("GET", "/v1/events", EventsRoute(store, clock, std::move(await)));
}

}  // namespace leasehold::events
