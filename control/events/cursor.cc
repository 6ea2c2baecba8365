#include "control/events/cursor.h"

#include <nlohmann/json.hpp>

#include "control/events/event_json.h"

namespace leasehold::events {
namespace {

constexpr std::string_view key_prefix = "notify/cursor/";

std::string key_of(std::string_view name) { return std::string(key_prefix).append(name); }

}  // namespace

std::map<std::string, Cursor> stored_cursors(const Store& store) {
  std::map<std::string, Cursor> cursors;
  store.scan_documents(key_prefix, [&](std::string_view key, std::string_view text) {
    const Json json = Json::parse(text);
    cursors[std::string(key.substr(key_prefix.size()))] = {
        json.at("stream"), json.at("seq"), Address::parse(json.value("states-from", ""))};
  });
  return cursors;
}

void put_cursor(Submission& submission, std::string_view name, const Cursor& cursor) {
  Json json{{"stream", cursor.stream}, {"seq", cursor.seq}};
  if (cursor.states_from) json["states-from"] = to_string(*cursor.states_from);
  submission.put(key_of(name), api::to_text(json));
}

void erase_cursor(Submission& submission, std::string_view name) { submission.erase(key_of(name)); }

}  // namespace leasehold::events
