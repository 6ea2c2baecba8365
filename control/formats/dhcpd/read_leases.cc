#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "control/formats/dhcpd/leases.h"
#include "control/formats/dhcpd/lexer.h"
#include "control/formats/lease_reading.h"

namespace leasehold::formats {
namespace {

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// A lost brace must not hide the rest of the file. A class may have a "lease limit".
bool begins_lease(std::string_view text) {
  return (text.starts_with("lease ") && !text.starts_with("lease limit")) ||
         text.starts_with("ia-na ") || text.starts_with("ia-pd ");
}

// The tokens as the statements of a lease file need them.
class LeaseFileTokens : public DhcpdLexer {
 public:
  explicit LeaseFileTokens(TextCursor& file) : DhcpdLexer(file, Author::dhcpd), file_(file) {}

  void expect(char mark) {
    if (!takes(mark)) reject_next(fmt::format("a {}", mark));
  }

  std::string_view word() {
    if (at_string() || at_end_of_statement()) reject_next("a word");
    return bare_token();
  }

  std::string keyword() { return normalized(word()); }

  // A string in quotes, or bytes in hex.
  Buffer data() {
    if (!at_string()) return hex_field("the value", word());
    const std::string bytes = string();
    return {bytes.begin(), bytes.end()};
  }

  // Up to the semicolon, which must be on this line: a lost one must not hide the next statement.
  void skip_statement() {
    for (const size_t line = file_.line(); !takes(';'); skip_token()) {
      if (file_.line() != line || at_end_of_statement()) reject_next("a ;");
    }
  }

  // Up to the end of the block in braces, or to a semicolon that comes first.
  void skip_declaration() {
    for (size_t depth = 0;;) {
      if (takes('{')) {
        ++depth;
      } else if (depth != 0 && takes('}')) {
        if (--depth == 0) return;
      } else if (takes(';')) {
        if (depth == 0) return;
      } else if (begins_lease(file_.rest())) {
        reject_next("a }");
      } else {
        skip_token();
      }
    }
  }

 private:
  bool at_end_of_statement() {
    const char next = peek();
    return next == ';' || next == '{' || next == '}';
  }

  void skip_token() {
    if (at_string()) {
      string();
    } else {
      word();
    }
  }

  [[noreturn]] void reject_next(std::string_view wanted) const {
    const std::string_view rest = file_.rest();
    throw Malformed(fmt::format("{} stands where {} belongs; correct or remove the record",
                                in_quotes(rest.substr(0, rest.find_first_of("\r\n"))), wanted));
  }

  TextCursor& file_;
};

class DhcpdLeaseReader {
 public:
  explicit DhcpdLeaseReader(LeaseReading& reading) : reading_(reading), tokens_(reading) {}

  void read() {
    while (!tokens_.at_end()) declaration();
  }

  const std::set<std::string>& hosts() const { return hosts_; }

 private:
  void declaration() {
    reading_.begin_record();
    const std::string kind = tokens_.keyword();
    if (kind == "lease") return lease4();
    if (is_one_of(kind, {"ia-na", "ia-pd", "ia-ta"})) return association(kind);
    if (kind == "host") return host();
    if (is_one_of(kind, {"failover", "group", "subgroup", "class", "subclass"}))
      return tokens_.skip_declaration();
    if (kind == "server-duid") {
      reading_.set_server_duid(tokens_.data());
    } else if (kind == "authoring-byte-order") {
      byte_order();
    } else {
      throw Malformed(fmt::format(
          "{} begins no declaration of dhcpd.leases; check the file and --from", in_quotes(kind)));
    }
    tokens_.expect(';');
  }

  void byte_order() {
    const std::string order = tokens_.keyword();
    if (!is_one_of(order, {"big-endian", "little-endian"}))
      reject_field("the byte order", order, "big-endian or little-endian");
    is_big_endian_ = order == "big-endian";
    reading_.recognise();
  }

  void host() {
    const std::string name =
        tokens_.at_string() ? to_printable(tokens_.data()) : to_printable(bytes_of(tokens_.word()));
    hosts_.insert(name);
    for (tokens_.expect('{'); !tokens_.takes('}'); tokens_.skip_declaration()) {
      if (tokens_.keyword() == "deleted") hosts_.erase(name);
    }
  }

  void lease4() {
    reading_.recognise();
    LeaseRecord record{.address = address_field(tokens_.word())};
    if (!record.address.is_v4()) reject_field("the address", leased_text(record), "IPv4");
    body(record);
    reading_.add(record);
  }

  // Its addresses count only once it is closed.
  void association(std::string_view kind) {
    reading_.recognise();
    const Buffer name = tokens_.data();
    if (name.size() <= 4) reject_field("the IA's name", to_hex(name), "an IAID and a DUID");
    const LeaseRecord client{
        .identifier = {name.begin() + 4, name.end()},
        .iaid = is_big_endian_ ? load_be32(name.data()) : load<uint32_t>(name.data())};
    std::vector<LeaseRecord> records;
    for (tokens_.expect('{'); !tokens_.takes('}');) {
      const std::string word = tokens_.keyword();
      if (word == (kind == "ia-pd" ? "iaprefix" : "iaaddr")) {
        records.push_back(lease6(client, kind == "ia-pd"));
      } else {
        skip_known(word);
      }
    }
    for (const LeaseRecord& record : records) {
      kind == "ia-ta" ? reading_.skip(Skip::not_a_lease, leased_text(record))
                      : reading_.add(record);
    }
  }

  LeaseRecord lease6(LeaseRecord record, bool is_prefix) {
    set_leased(record, tokens_.word());
    if (record.address.is_v4() || (record.prefix_length != 0) != is_prefix)
      reject_field("the address", leased_text(record), is_prefix ? "an IPv6 prefix" : "IPv6");
    body(record);
    return record;
  }

  void body(LeaseRecord& record) {
    hardware_.clear();
    is_infinite_ = false;
    for (tokens_.expect('{'); !tokens_.takes('}');) {
      const std::string word = tokens_.keyword();
      statement(word, record) ? tokens_.expect(';') : skip_known(word);
    }
    set_hardware(record, hardware_);
    if (is_infinite_) record.ends = infinite;
  }

  // False if it says nothing that is kept.
  bool statement(std::string_view word, LeaseRecord& record) {
    if (word == "ends") {
      record.ends = date();
    } else if (word == "max-life") {
      is_infinite_ = number_field(word, tokens_.word()) == infinite;
    } else if (word == "binding") {
      record.state = binding_state();
    } else if (word == "abandoned") {
      record.state = State::declined;
    } else if (word == "hardware") {
      hardware();
    } else if (word == "uid") {
      record.identifier = tokens_.data();
    } else if (word == "client-hostname") {
      record.hostname = text();
    } else {
      return (word == "option" || word == "set") && variable(record);
    }
    return true;
  }

  bool variable(LeaseRecord& record) {
    const std::string name = tokens_.keyword();
    if (name == "agent.circuit-id") {
      record.circuit_id = text_of(tokens_.data());
    } else if (name == "agent.remote-id") {
      record.remote_id = text_of(tokens_.data());
    } else if (name == "vendor-class-identifier" && tokens_.takes('=')) {
      record.vendor_class = text_of(tokens_.data());
    } else {
      return false;
    }
    return true;
  }

  void skip_known(std::string_view word) {
    if (word == "on") return tokens_.skip_declaration();
    if (!is_one_of(word, {"starts", "cltt", "next", "rewind", "set", "option", "preferred-life",
                          "tstp", "tsfp", "atsfp", "billing", "bootp", "dynamic-bootp", "reserved",
                          "hostname", "ddns-fwd-name", "ddns-rev-name", "timestamp"})) {
      throw Malformed(fmt::format(
          "{} is no statement of the record that begins on line {}; correct or remove it",
          in_quotes(word), reading_.record_line()));
    }
    tokens_.skip_statement();
  }

  std::string text() {
    return std::string(tokens_.at_string() ? text_of(tokens_.data()) : tokens_.word());
  }

  void hardware() {
    const bool is_ethernet = tokens_.keyword() == "ethernet";
    if (tokens_.at_end() || reading_.rest().starts_with(';')) return;
    hardware_ = is_ethernet ? ethernet_field(tokens_.word()) : tokens_.data();
  }

  State binding_state() {
    const std::string second = tokens_.keyword();
    const std::string state = second == "state" ? tokens_.keyword() : second;
    if (is_one_of(state, {"active", "bootp", "reserved"})) return State::active;
    if (state == "abandoned") return State::declined;
    if (is_one_of(state, {"free", "expired", "released", "reset", "backup"})) return State::ended;
    reject_field("the binding state", state, "active, free, abandoned or another of dhcpd's");
  }

  Seconds date() {
    const std::string first = tokens_.keyword();
    if (first == "never") return infinite;
    if (first == "epoch")
      return clamped_time(number_field("the time", tokens_.word(), uint64_t{infinite} * 2));
    number_field("the weekday", first, 7);
    std::string text(tokens_.word());
    text.append(" ").append(tokens_.word());
    const auto time = parse_utc(text, "/ :");
    if (!time) reject_field("the date", text, "like 2031/04/05 06:07:08");
    return *time;
  }

  LeaseReading& reading_;
  LeaseFileTokens tokens_;
  bool is_big_endian_ = false;
  std::set<std::string> hosts_;

  // Of the lease that is being read.
  Buffer hardware_;
  bool is_infinite_ = false;
};

}  // namespace

void read_dhcpd_leases(LeaseReading& reading) {
  DhcpdLeaseReader reader(reading);
  const auto report_hosts = [&] {
    for (const std::string& name : reader.hosts()) reading.skip(Skip::host, name);
  };
  try {
    reader.read();
  } catch (const Malformed&) {
    report_hosts();  // the file may only be cut short
    throw;
  }
  report_hosts();
}

}  // namespace leasehold::formats
