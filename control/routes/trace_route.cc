#include "control/routes/trace_route.h"

#include <nlohmann/json.hpp>
#include <thread>

#include "control/config/spelling.h"
#include "control/core/core.h"
#include "control/routes/decoded_json.h"
#include "control/routes/parameters.h"

namespace leasehold {
namespace {

using namespace std::chrono_literals;
using api::Json;

Drop reason_in(const api::Request& request) {
  const auto name = request.parameter("reason");
  if (!name) return Drop::none;
  std::vector<std::string_view> names;
  for (const DropText& text : std::span(drop_texts).subspan(1)) {
    if (text.name == folded(*name)) return text.drop;
    names.push_back(text.name);
  }
  throw invalid("reason", *name, "a drop reason, such as " + std::string(nearest(*name, names)));
}

TraceFilter filter_in(const api::Request& request, const Snapshot& snapshot) {
  request.allow_only({"mac", "host", "subnet", "reason"});
  TraceFilter filter{.mac = mac_in(request), .reason = reason_in(request)};
  if (const auto name = request.parameter("host")) {
    if (snapshot.hosts->by_name(*name) == nullptr)
      throw invalid("host", *name, "a name that `leasectl hosts` lists");
    filter.host = host_id(*name);
  }
  if (const auto subnet = subnet_in(request)) filter.subnet = subnet->range();
  return filter;
}

Json unless_empty(std::string_view text) { return text.empty() ? Json() : Json(text); }

Json record_json(const TraceHub::Heard& heard, const Snapshot& snapshot) {
  const TraceRecord& record = heard.record;
  const Frame request = record.request.view();
  const Frame reply = record.reply.view();
  const Host* host = record.host != 0 ? snapshot.hosts->by_id(record.host) : nullptr;
  const DropText& reason = drop_texts.at(static_cast<size_t>(record.reason));
  const bool has_reason = record.reason != Drop::none;
  return {{"time", api::to_rfc3339(record.wall_ms / 1000)},
          {"unix-time-ms", record.wall_ms},
          {"mac", record.mac ? Json(to_string(record.mac)) : Json()},
          {"host", host != nullptr ? Json(host->name) : Json()},
          {"subnet", record.subnet.address ? Json(to_string(record.subnet)) : Json()},
          {"request", to_json(decode(request.bytes))},
          {"reply", to_json(decode(reply.bytes))},
          {"reason", has_reason ? Json(reason.name) : Json()},
          {"meaning", has_reason ? Json(reason.meaning) : Json()},
          {"missed", heard.missed},
          {"request-frame", unless_empty(to_hex(request.bytes))},
          {"reply-frame", unless_empty(to_hex(reply.bytes))}};
}

// The core must outlive the listener, so it comes first.
struct Trace {
  Trace(std::shared_ptr<Core> serving, const TraceFilter& filter)
      : core(std::move(serving)), listener(core->traces, filter) {}

  // A space, which JSON readers skip, tells that the trace has begun and is still there.
  void run(api::Stream& out) {
    constexpr int turns_between_spaces = 10;
    for (int turn = 0; core->crew.is_serving(); ++turn) {
      std::string lines;
      const auto edition = core->publisher.current();
      for (const TraceHub::Heard& heard : listener.take())
        lines += api::to_text(record_json(heard, edition->snapshot)) + '\n';
      if (!out.write(lines.empty() && turn % turns_between_spaces == 0 ? " " : lines)) return;
      std::this_thread::sleep_for(20ms);
    }
  }

  std::shared_ptr<Core> core;
  TraceHub::Listener listener;
};

}  // namespace

void add_trace_route(api::Router& router, ServingCore serving_core) {
  router.add(
      "GET", "/v1/trace",
      [serving_core = std::move(serving_core)](const api::Request& request) -> api::Response {
        const std::shared_ptr<Core> core = serving_core();
        if (!core || !core->crew.is_serving())
          throw api::HttpError(409,
                               "this server answers no clients now; trace on the one that does");
        try {
          const auto trace = std::make_shared<Trace>(
              core, filter_in(request, core->configurator.edition()->snapshot));
          return {.content_type = "application/x-ndjson",
                  .produce = [trace](api::Stream& out) { trace->run(out); }};
        } catch (const Refused& refusal) {
          throw api::HttpError(503, refusal.what());
        }
      });
}

}  // namespace leasehold
