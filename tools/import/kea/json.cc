#include "tools/import/kea/json.h"

#include <algorithm>
#include <charconv>
#include <deque>

#include "control/config/spelling.h"
#include "control/config/values.h"

namespace leasehold::importer::kea {
namespace {

constexpr Advice advice[] = {
    {"lease-database", remedy::lease_store},
    {"hosts-database* config-control", "export what it holds, and add the hosts through the API"},
    {"hooks-libraries",
     "use a [cluster] for high availability, [[notify]] for scripts, and the API for commands"},
    {"control-socket* Control-agent", "use leasectl or the API"},
    {"loggers Logging", remedy::logging},
    {"dhcp-ddns ddns-* hostname-char-* DhcpDdns", remedy::dns_updates},
    {"renew-timer rebind-timer calculate-tee-times t1-percent t2-percent preferred-lifetime "
     "min-preferred-lifetime max-preferred-lifetime",
     remedy::timers},
    {"min-valid-lifetime max-valid-lifetime", "each client gets lease-time, whatever it wishes"},
    {"server-id", "set duid in [server], or keep it with leasectl import-leases"},
    {"server-hostname", "clients find the server by the profile's address, or by tftp-server-name"},
    {"multi-threading", "set workers in [server]"},
    {"excluded-prefix*", "number the link to the client from a subnet of its own"},
    {"flex-id", "match the host by its MAC, client-id, UUID or switch port"},
    {"expired-leases-processing sanity-checks dhcp-queue-control cache-* store-extended-info "
     "dhcp-socket-type outbound-interface re-detect service-sockets-* server-tag "
     "host-reservation-identifiers mac-sources reservation* authoritative echo-client-id",
     remedy::own_way},
};

class Parser {
 public:
  Parser(File file, Files& files) : files_(files) { open(std::move(file)); }

  Json whole() {
    Json json = value("", 0);
    if (skip_space()) refuse("something follows the last }", "remove it");
    return json;
  }

 private:
  struct Source {
    File file;
    std::string_view rest;
    unsigned line = 1;
  };

  void open(File file) {
    sources_.push_back({std::move(file)});
    rest() = sources_.back().file.text;
  }

  std::string_view& rest() { return sources_.back().rest; }
  Place here() const { return {sources_.back().file.name, sources_.back().line}; }
  [[noreturn]] void refuse(const std::string& cause, const std::string& remedy) const {
    fail(here(), cause, remedy);
  }

  std::string_view advance(size_t size) {
    const std::string_view passed = rest().substr(0, size);
    sources_.back().line += static_cast<unsigned>(std::ranges::count(passed, '\n'));
    rest().remove_prefix(passed.size());
    return passed;
  }

  std::string_view advance_past(std::string_view end) {
    const size_t at = rest().find(end, 2);
    if (at == std::string_view::npos) refuse("this is never closed", "add " + std::string(end));
    return advance(at + end.size());
  }

  // Returns whether anything follows.
  bool skip_space() {
    for (;;) {
      advance(rest().find_first_not_of(" \t\n"));
      if (rest().starts_with('#') || rest().starts_with("//")) {
        advance(rest().find('\n'));
      } else if (rest().starts_with("/*")) {
        advance_past("*/");
      } else if (rest().starts_with("<?")) {
        include();
      } else if (rest().empty() && sources_.size() > 1) {
        sources_.pop_back();
      } else {
        return !rest().empty();
      }
    }
  }

  void include() {
    const auto parts = split(advance_past("?>"), "\"");
    if (parts.size() != 3 || parts[0].find("include") == std::string_view::npos)
      refuse("the directive is malformed", "write it like <?include \"file\"?>");
    open(files_.include(sources_.back().file, here().line, std::string(parts[1])));
  }

  bool take(char letter) {
    if (!skip_space() || rest().front() != letter) return false;
    advance(1);
    return true;
  }

  Json value(const std::string& key, unsigned depth) {
    if (depth > max_nesting) refuse("brackets nest more than 64 deep", "flatten them");
    skip_space();
    Json json{.place = here(), .key = key};
    if (take('{')) {
      read_children(json, '}', depth);
    } else if (take('[')) {
      json.kind = Json::Kind::list;
      read_children(json, ']', depth);
    } else if (take('"')) {
      json.kind = Json::Kind::string;
      json.scalar = string();
    } else {
      json.kind = Json::Kind::word;
      json.scalar = folded(advance(rest().find_first_of(" \t\n,]}#/")));
      const bool is_number = json.scalar.find_first_not_of("0123456789+-.e") == json.scalar.npos;
      if (json.scalar.empty() || (!is_number && !is_among(json.scalar, "true false null")))
        refuse("a value is missing or malformed", "put text in straight double quotes");
    }
    return json;
  }

  void read_children(Json& parent, char closing, unsigned depth) {
    std::set<std::string> keys;
    for (bool may_follow = true; !take(closing);) {
      if (take(',')) {
        may_follow = true;
        continue;
      }
      if (!skip_space())
        fail(parent.place, "this is never closed", std::string("add its ") + closing);
      if (!std::exchange(may_follow, false))
        refuse(std::string("a comma or ") + closing + " is missing before this", "add it");
      std::string key = parent.key.substr(0, 64);
      if (closing == '}') {
        if (!take('"')) refuse("a key is missing", "put it in straight double quotes");
        key = string();
        if (!take(':')) refuse("a colon is missing after the key", "add it");
        if (!keys.insert(key).second) refuse(shown(key) + " is given twice", "keep one");
      }
      parent.children.push_back(value(key, depth + 1));
    }
  }

  std::string string() {
    std::string text;
    for (;;) {
      text += advance(rest().find_first_of("\"\\\n"));
      if (rest().empty() || rest().front() == '\n') refuse("a quote is not closed", "close it");
      if (advance(1) == "\"") return text;
      text += escape();
    }
  }

  // Kea's \u stands for one byte.
  char escape() {
    constexpr std::string_view written = "\"\\/bfnrt", meant = "\"\\/\b\f\n\r\t";
    const std::string_view letter = advance(1);
    if (!letter.empty() && written.find(letter) != written.npos) return meant[written.find(letter)];
    const std::string_view digits = rest().substr(0, 4);
    uint8_t byte = 0;
    const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), byte, 16);
    if (letter != "u" || failure != std::errc() || end - digits.begin() != 4)
      refuse("a backslash starts no escape that Kea knows",
             "double it, or write the character itself");
    advance(4);
    return static_cast<char>(byte);
  }

  Files& files_;
  std::deque<Source> sources_;
};

void require(bool holds, const Json& json, const std::string& what) {
  if (!holds) fail(json.place, shown(json.key) + " is not " + what, "correct it");
}

}  // namespace

const Json* Json::find(std::string_view name) const {
  const auto found = std::ranges::find(members(), name, &Json::key);
  return found == children.end() ? nullptr : &*found;
}

const Json& Json::at(std::string_view name) const {
  const Json* member = find(name);
  if (member == nullptr) fail(place, "this entry has no " + shown(name), "add it");
  return *member;
}

const std::string& Json::text() const {
  require(kind == Kind::string, *this, "text in quotes");
  return scalar;
}

int64_t Json::number() const {
  const int64_t value = parse_integer(scalar).value_or(-1);
  require(value >= 0 && value <= UINT32_MAX, *this, "a whole number of 32 bits");
  return value;
}

bool Json::flag() const {
  require(scalar == "true" || scalar == "false", *this, "true or false");
  return scalar == "true";
}

const std::vector<Json>& Json::items() const {
  require(kind == Kind::list, *this, "a list in [ ]");
  return children;
}

const std::vector<Json>& Json::members() const {
  require(kind == Kind::map, *this, "a map in { }");
  return children;
}

std::string Json::text_at(std::string_view name, std::string_view otherwise) const {
  return find(name) != nullptr ? at(name).text() : std::string(otherwise);
}

bool Json::flag_at(std::string_view name, bool otherwise) const {
  return find(name) != nullptr ? at(name).flag() : otherwise;
}

std::span<const Json> Json::items_at(std::string_view name) const {
  return find(name) != nullptr ? std::span(at(name).items()) : std::span<const Json>();
}

Json parse(File file, Files& files) { return Parser(std::move(file), files).whole(); }

// What config-get writes for a setting that is not in use needs no note.
void note_others(const Json& map, std::string_view known, Notes& notes) {
  for (const Json& member : map.members()) {
    if (is_among(member.key, known) || is_among(member.key, "comment user-context")) continue;
    if (member.scalar.empty() && member.children.empty()) continue;
    if (member.scalar == "true" && is_among(member.key, "authoritative echo-client-id")) continue;
    notes.attempt(member.place, [&] { leave_out(member.key, advice); });
  }
}

}  // namespace leasehold::importer::kea
