#include "control/server/change_record.h"

#include "control/sys/log.h"

namespace leasehold::server {

void add_events(WriteBatch& batch, std::string_view author, std::span<const ChangeRecord> records,
                uint32_t version) {
  constexpr std::string_view of_host = "host ";
  std::array<uint8_t, max_change_size> room;
  for (const ChangeRecord& record : records) {
    ChangeWriter event(room.data(), {.config_version = version, .event = Event::applied});
    event.add(Attribute::author, bytes_of(author));
    event.add(Attribute::action, bytes_of(record.action));
    event.add(Attribute::detail, bytes_of(record.detail));
    // A host's history finds it by the name.
    if (const std::string_view object = record.object; object.starts_with(of_host)) {
      event.add(Attribute::host, bytes_of(object.substr(of_host.size())));
    } else {
      event.add(Attribute::object, bytes_of(object));
    }
    batch.add(event.finish());
  }
}

// Beyond some thousands of lines, journald would drop what the server has to say next.
void log_changes(std::string_view author, std::span<const ChangeRecord> records) {
  constexpr size_t max_lines = 1000;
  const auto printable = [](std::string_view text) { return to_printable(bytes_of(text)); };
  for (const ChangeRecord& record : records.first(std::min(records.size(), max_lines))) {
    log::info("{} {} {}{}{}", printable(author), record.action, printable(record.object),
              record.detail.empty() ? "" : ": ", printable(record.detail));
  }
  if (records.size() <= max_lines) return;
  log::info("{} changed {} more; `leasectl events --type changed` lists them", printable(author),
            records.size() - max_lines);
}

}  // namespace leasehold::server
