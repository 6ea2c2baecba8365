#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <thread>

#include "base/text.h"
#include "control/api/parameters.h"
#include "control/api/routes.h"
#include "control/config/notify_config.h"
#include "control/services/events/lease_event.h"

namespace leasehold::api {
namespace {

constexpr size_t default_events = 1000;
constexpr size_t max_events = 100'000;
constexpr size_t max_examined = 1'000'000;  // for one page, however few pass the filter
constexpr Seconds heartbeat_s = 10;

std::vector<Event> types_in(std::string_view list) {
  std::vector<Event> types;
  for (const std::string_view name : split(list, ", ")) {
    const std::optional<Event> type = parse_event(normalized(name));
    if (!type) {
      throw HttpError(400, fmt::format("type {} is not known; use {}", in_quotes(name),
                                       alternatives(config::event_names())));
    }
    types.push_back(*type);
  }
  return types;
}

struct EventsQuery {
  explicit EventsQuery(const HttpRequest& request) {
    after = request.number("after", 0, std::numeric_limits<Seq>::max()).value_or(0);
    limit = request.number("limit", 1, max_events).value_or(default_events);
    types = types_in(request.parameter("type").value_or(""));
    follow = is_set(request, "follow");
  }

  Seq after;
  size_t limit;
  config::EventFilter types;
  bool follow;
};

struct EventsPage {
  std::string events;
  Seq last = 0;  // examined
};

class EventsRoute {
 public:
  explicit EventsRoute(const Process& process) : process_(process) {}

  HttpResponse operator()(const HttpRequest& request) const {
    const EventsQuery query(request);
    if (const auto stream = request.parameter("stream"); stream && *stream != store_.stream()) {
      return gone(fmt::format(
          "the numbering of events has restarted, as after a restore: the stream is now {}, not {}",
          store_.stream(), in_quotes(*stream)));
    }
    if (query.after > store_.head()) {
      throw HttpError(400, fmt::format("event {} has not happened; the last one is {}, so check "
                                       "that the number came from this server",
                                       query.after, store_.head()));
    }
    const Seq head = store_.head();
    std::optional<EventsPage> page = read(query, query.after);
    if (!page) return gone(not_retained(query.after));
    if (!query.follow) return paged(*page, head);
    return {.content_type = "application/x-ndjson",
            .produce = [*this, query, first = std::move(*page)](http::Stream& out) {
              follow(query, first, out);
            }};
  }

 private:
  static std::string not_retained(Seq after) {
    return fmt::format("event {} is no longer in the journal", after + 1);
  }

  Json gone_json(const std::string& cause) const {
    const Seq oldest = store_.oldest();
    return {{"error", fmt::format("{}; the oldest retained is {}, so list all leases again and "
                                  "then follow the events from after=0",
                                  cause, oldest)},
            {"stream", store_.stream()},
            {"oldest", oldest}};
  }

  HttpResponse gone(const std::string& cause) const { return json_response(gone_json(cause), 410); }

  // `head` is from before the page was read, or a busy server's list would have no last page.
  HttpResponse paged(const EventsPage& page, Seq head) const {
    const Json next = page.last < head ? Json(page.last) : Json();
    return {.body = fmt::format("{{\"stream\":{},\"events\":[{}],\"last\":{},\"next\":{}}}\n",
                                to_text(store_.stream()), page.events, page.last, to_text(next))};
  }

  // Nothing if the event after `after` is gone. The oldest may be trimmed while it is looked up.
  std::optional<EventsPage> read(const EventsQuery& query, Seq after) const {
    if (after != 0) return scan(query, after);
    while (true) {
      if (auto page = scan(query, store_.oldest() - 1)) return page;
    }
  }

  std::optional<EventsPage> scan(const EventsQuery& query, Seq after) const {
    const services::EventFactory factory{store_.stream(), clock_.skew()};
    EventsPage page{.last = after};
    size_t count = 0;
    const bool is_whole = store_.scan_events(after, [&](Seq seq, Stamp stamp, Change change) {
      page.last = seq;
      if (config::passes(query.types, change.type())) {
        if (count++ > 0 && !query.follow) page.events += ',';
        page.events += to_text(to_json(factory.change(seq, stamp, change)));
        if (query.follow) page.events += '\n';
      }
      return count < query.limit && seq - after < max_examined;
    });
    return is_whole ? std::optional(std::move(page)) : std::nullopt;
  }

  // A quiet stream carries a space now and then. JSON readers skip it, and it shows each end that
  // the other is still there.
  void follow(const EventsQuery& query, EventsPage page, http::Stream& out) const {
    for (Seconds spoke = clock_.now();;) {
      if (page.events.empty() && clock_.now() >= spoke + heartbeat_s) page.events.push_back(' ');
      if (!page.events.empty()) spoke = clock_.now();
      if (!out.write(page.events)) return;
      await_event(page.last);
      std::optional<EventsPage> next = scan(query, page.last);
      if (!next) {
        out.write(to_text(gone_json(not_retained(page.last))) + '\n');
        return;
      }
      page = std::move(*next);
    }
  }

  // Returns when there may be an event after this one, and within a fraction of a second.
  void await_event(Seq last) const {
    using namespace std::chrono_literals;
    const auto active = process_.active();
    active ? active->await_event(last, 200ms) : std::this_thread::sleep_for(100ms);
  }

  const Process& process_;
  const Store& store_ = process_.store();
  const Clock& clock_ = process_.clock();
};

}  // namespace

HttpResponse get_events(Process& process, const HttpRequest& request) {
  return EventsRoute(process)(request);
}

}  // namespace leasehold::api
