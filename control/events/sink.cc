#include "control/events/sink.h"

namespace leasehold::events {

std::unique_ptr<Sink> make_sink(const NotifyConfig& config) {
  switch (config.kind) {
    case SinkKind::exec: return exec_sink(config);
    case SinkKind::webhook: return webhook_sink(config);
    default: break;
  }
  throw Error("this kind of consumer is not built in");
}

}  // namespace leasehold::events
