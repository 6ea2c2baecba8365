#include "control/services/events/cursor.h"

#include <nlohmann/json.hpp>

#include "base/json.h"
#include "control/services/events/lease_event.h"

namespace leasehold::services {
namespace {

constexpr std::string_view key_prefix = "notify/cursor/";

std::string cursor_key(std::string_view name) { return std::string(key_prefix).append(name); }

}  // namespace

std::map<std::string, ConsumerCursor> stored_cursors(const Store& store) {
  std::map<std::string, ConsumerCursor> cursors;
  store.scan_documents(key_prefix, [&](std::string_view key, std::string_view text) {
    const Json json = Json::parse(text);
    cursors[std::string(key.substr(key_prefix.size()))] = {
        json.at("stream"), json.at("seq"), Address::parse(json.value("states-from", ""))};
  });
  return cursors;
}

void put_cursor(server::WriteBatch& batch, std::string_view name, const ConsumerCursor& cursor) {
  Json json{{"stream", cursor.stream}, {"seq", cursor.seq}};
  if (cursor.states_from) json["states-from"] = to_string(*cursor.states_from);
  batch.put(cursor_key(name), to_text(json));
}

void erase_cursor(server::WriteBatch& batch, std::string_view name) {
  batch.erase(cursor_key(name));
}

}  // namespace leasehold::services
