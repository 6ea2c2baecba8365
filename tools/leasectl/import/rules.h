#pragma once

#include <map>

#include "base/seconds.h"
#include "control/config/option_table.h"
#include "tools/leasectl/import/condition.h"
#include "tools/leasectl/import/notes.h"

// A peer's scopes, branches and tags all come down to rules: where a condition holds, a key has a
// value, unless a stronger rule gives it another.

namespace leasehold::importer {

struct Key {
  enum class Kind : uint8_t {
    setting,    // `name` is Leasehold's key, and the value is TOML
    time,       // in decimal seconds
    boot,       // "file" or "server"
    option,     // `name` is its space
    container,  // an option that holds those of the space that its value names
    forced,     // an option that is sent unasked
  };

  Kind kind = Kind::option;
  std::string name;
  uint32_t code = 0;

  auto operator<=>(const Key&) const = default;
};

inline std::string top_space(Family family) { return family == Family::v4 ? "dhcp" : "dhcp6"; }

namespace keys {
inline Key setting(std::string name) { return {Key::Kind::setting, std::move(name)}; }
inline Key option(Family family, uint16_t code) {
  return {Key::Kind::option, top_space(family), code};
}
inline Key boot_option(Family family) { return option(family, family == Family::v4 ? 67 : 59); }
inline const Key lease_time{Key::Kind::time, "lease-time"};
inline const Key longest_lease{Key::Kind::time, "longest"};
inline const Key shortest_lease{Key::Kind::time, "shortest"};
inline const Key boot_file{Key::Kind::boot, "file"};
inline const Key boot_server{Key::Kind::boot, "server"};
}  // namespace keys

// The bytes that a sub-option's code and length take.
struct Framing {
  uint8_t code = 1;
  uint8_t length = 1;
};

struct Rule {
  SourceLocation place;
  Key key;
  std::optional<std::string> value;  // none takes back that of a weaker rule
  config::OptionType type = config::OptionType::hex;
  bool always = false;
  Framing framing;  // of a container
  MatchCondition when;
};

// Both have the weakest first.
using Rules = std::vector<Rule>;
using Layers = std::vector<const Rules*>;

struct RuleValue {
  std::string bytes;
  bool always = false;
  const Rule* rule = nullptr;

  bool operator==(const RuleValue& other) const {
    return bytes == other.bytes && always == other.always;
  }
};

// Settings, the lease time, and options as they go on the wire.
using Outcome = std::map<Key, RuleValue>;

struct BootAnswer {
  std::string file;
  std::string server;
  SourceLocation place;
};

bool is_about_boot(const Key& key);
const RuleValue* find_value(const Outcome& outcome, const Key& key);

// Tells what the peer gives a kind of client. Throws Error once that has been asked too often.
class Evaluator {
 public:
  Outcome outcome(Family family, const Layers& layers, const Facts& client);
  BootAnswer boot(Family family, const Layers& layers, const Facts& client);
  void spend(size_t steps, SourceLocation place);

 private:
  Outcome strongest(const Layers& layers, const Facts& client, bool about_boot);

  size_t steps_ = 0;
};

}  // namespace leasehold::importer
