#include <nlohmann/json.hpp>
#include <thread>

#include "base/text.h"
#include "control/api/json/decoded.h"
#include "control/api/parameters.h"
#include "control/api/routes.h"
#include "control/server/server_view.h"

namespace leasehold::api {
namespace {

using namespace std::chrono_literals;

Drop reason_in(const HttpRequest& request) {
  const auto name = request.parameter("reason");
  if (!name) return Drop::none;
  std::vector<std::string_view> names;
  for (const DropText& text : std::span(drop_texts).subspan(1)) {
    if (text.name == normalized(*name)) return text.drop;
    names.push_back(text.name);
  }
  throw invalid("reason", *name, "a drop reason, such as " + std::string(nearest(*name, names)));
}

TraceFilter filter_in(const HttpRequest& request, const Snapshot& snapshot) {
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

Json record_json(const server::TraceHub::Batch& heard, const Snapshot& snapshot) {
  const TraceRecord& record = heard.record;
  const Frame request = record.request.view();
  const Frame reply = record.reply.view();
  const Host* host = record.host != 0 ? snapshot.hosts->by_id(record.host) : nullptr;
  const DropText& reason = drop_texts.at(static_cast<size_t>(record.reason));
  const bool has_reason = record.reason != Drop::none;
  return {{"time", to_rfc3339(record.wall_ms / 1000)},
          {"unix-time-ms", record.wall_ms},
          {"mac", record.mac ? Json(to_string(record.mac)) : Json()},
          {"host", host != nullptr ? Json(host->name) : Json()},
          {"subnet", record.subnet.address ? Json(to_string(record.subnet)) : Json()},
          {"request", to_json(explain::decode(request.bytes))},
          {"reply", to_json(explain::decode(reply.bytes))},
          {"reason", has_reason ? Json(reason.name) : Json()},
          {"meaning", has_reason ? Json(reason.meaning) : Json()},
          {"missed", heard.missed},
          {"request-frame", unless_empty(to_hex(request.bytes))},
          {"reply-frame", unless_empty(to_hex(reply.bytes))}};
}

// The server must outlive the listener, so it comes first.
struct Trace {
  Trace(std::shared_ptr<ServerControl> serving, const TraceFilter& filter)
      : server(std::move(serving)), listener(server->traces(), filter) {}

  // A space, which JSON readers skip, tells that the trace has begun and is still there.
  void run(http::Stream& out) {
    constexpr int turns_between_spaces = 10;
    for (int turn = 0; server->is_serving(); ++turn) {
      std::string lines;
      const auto published = server->published();
      for (const server::TraceHub::Batch& heard : listener.take())
        lines += to_text(record_json(heard, published->snapshot)) + '\n';
      if (!out.write(lines.empty() && turn % turns_between_spaces == 0 ? " " : lines)) return;
      std::this_thread::sleep_for(20ms);
    }
  }

  std::shared_ptr<ServerControl> server;
  server::TraceHub::Listener listener;
};

}  // namespace

// A trace keeps its server alive, and ends when that stops answering.
HttpResponse get_trace(Process& process, const HttpRequest& request) {
  const std::shared_ptr<ServerControl> server = process.active();
  if (!server || !server->is_serving())
    throw HttpError(409,
                    "this server is not answering clients now; run the trace on the active server");
  try {
    const auto trace =
        std::make_shared<Trace>(server, filter_in(request, server->in_force()->snapshot));
    return {.content_type = "application/x-ndjson",
            .produce = [trace](http::Stream& out) { trace->run(out); }};
  } catch (const server::ChangeRejected& rejection) {
    throw HttpError(503, rejection.what());
  }
}

}  // namespace leasehold::api
