#include "control/cluster/log_writer.h"

namespace leasehold::cluster {

using namespace std::chrono_literals;

LogWriter::LogWriter(Mandate& mandate, const etcd::Access& access, Position head)
    : mandate_(mandate), client_(access, 1s), position_(std::move(head)) {}

void LogWriter::add_document(const std::string& key, const std::optional<std::string>& value) {
  if (is_shared(key)) parcel_.add_document(key, value);
}

void LogWriter::replicate(Store& store, Stamp now) {
  // What a failure has left staged must not pass for replicated at a second try.
  if (mandate_.time_left() == 0ms) mandate_.depose(mandate_.reason_for_end());
  const Store::StagedChanges staged = store.staged_changes();
  if (staged.count == 0 && parcel_.size() == 0) return;
  const Seq last_before = position_.mark.event;
  parcel_.add_stamp(now);
  parcel_.add_changes(last_before + 1, staged.bytes);
  const std::vector<std::string> segments = parcel_.take_segments();
  for (const std::string& segment : segments)
    append(segment, last_before + (&segment == &segments.back() ? staged.count : 0));
  position_.stage(store);
}

// A try that timed out may have taken effect, now or later. All tries carry the same bytes and
// demand the same head, so at most one of them counts, and the head tells whether one has.
void LogWriter::append(std::string_view segment, Seq last_event) {
  const Layout& layout = mandate_.layout;
  const Mark before = position_.mark;
  const Mark next{before.index + 1, before.bytes + segment.size(), last_event};
  const std::string head = next.text();
  const etcd::Outcome outcome = mandate_.run(
      client_,
      {.when = {etcd::HasValue{layout.head(), before.text()}},
       .then = {etcd::Put{layout.segment(next.index), segment}, etcd::Put{layout.head(), head}},
       .otherwise = {etcd::Get{{layout.head()}}}});
  if (!outcome.succeeded && (outcome.records.empty() || outcome.records[0].value != head))
    mandate_.depose("the head of the log is not where it left it");
  position_.mark = next;
}

}  // namespace leasehold::cluster
