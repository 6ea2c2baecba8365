// The part of Kea's classification expressions that a class can stand for.

#include "control/config/values.h"
#include "tools/leasectl/import/kea/classes.h"
#include "tools/leasectl/import/tokens.h"

namespace leasehold::importer::kea {
namespace {

using enum Subject::Kind;

std::vector<Token> tokens_of(std::string_view text) {
  constexpr std::string_view ends = " \t\n()[].,='";
  std::vector<Token> tokens;
  while (!text.empty()) {
    size_t size = std::max<size_t>(std::min(text.find_first_of(ends), text.size()), 1);
    if (text.front() == '\'') {
      size = text.find('\'', 1);
      if (size == text.npos) throw Unsupported("a quote is not closed", "close it");
      tokens.push_back({std::string(text.substr(1, size++ - 1)), true});
    } else if (text.front() > ' ') {
      tokens.push_back({std::string(text.substr(0, size))});
    }
    text.remove_prefix(size);
  }
  return tokens;
}

class KeaExpressionParser {
 public:
  KeaExpressionParser(Family family, const KeaJson& test, const KeaOptions& options,
                      const KeaClasses& classes, Notes& notes)
      : family_(family),
        place_(test.place),
        tokens_(tokens_of(test.text())),
        cursor_(tokens_),
        options_(options),
        classes_(classes),
        notes_(notes) {}

  MatchCondition whole() {
    MatchCondition result = disjunction(0);
    if (!cursor_.at_end()) cursor_.refuse();
    return result;
  }

 private:
  MatchCondition disjunction(unsigned depth) {
    MatchCondition left = conjunction(depth);
    while (cursor_.take("or")) left = left || conjunction(depth);
    return left;
  }

  MatchCondition conjunction(unsigned depth) {
    MatchCondition left = primary(depth);
    while (cursor_.take("and")) left = left && primary(depth);
    return left;
  }

  MatchCondition primary(unsigned depth) {
    if (depth > formats::max_nesting) cursor_.refuse();
    if (cursor_.take("not")) return !primary(depth + 1);
    if (cursor_.take("known")) return classes_.members_of("KNOWN");
    if (cursor_.take("unknown")) return classes_.members_of("UNKNOWN");
    const bool is_member = cursor_.take("member");
    if (!cursor_.take("(")) return comparison(depth);
    MatchCondition inner =
        is_member ? classes_.members_of(cursor_.next().text) : disjunction(depth + 1);
    cursor_.expect(")");
    return inner;
  }

  MatchCondition comparison(unsigned depth) {
    is_spelled_ = asks_presence_ = is_ipxe_feature_ = false;
    std::optional<Token> constant;
    if (is_at_constant()) {
      constant = cursor_.next();
      expect("= =");
    }
    const Operand field = operand(depth);
    if (asks_presence_) return presence_of(field);
    if (is_ipxe_feature_) throw Unsupported("it tests a sub-option", "match on a whole option");
    if (!constant) {
      expect("= =");
      if (!is_at_constant()) cursor_.refuse();
      constant = cursor_.next();
    }
    const auto bytes =
        constant->is_quoted && !is_spelled_ ? constant->text : parse_bytes(constant->text);
    if (!bytes) throw Unsupported("it compares with malformed hex", "correct it");
    Test test = field.equal_to(*bytes);
    return MatchCondition(make_fact(test.subject, std::move(test.any_of)));
  }

  MatchCondition presence_of(const Operand& field) {
    if (is_ipxe_feature_) {
      notes_.add(place_, "a test for one of iPXE's features now holds for every iPXE",
                 "see that your builds have it");
    }
    const bool is_ipxe = family_ == Family::v4 && field.subject == Subject{option, 175};
    return MatchCondition(is_ipxe ? ipxe() : make_fact(field.subject));
  }

  bool is_at_constant() const {
    if (cursor_.at_end()) return false;
    const Token& next = cursor_.rest().front();
    return next.is_quoted || normalized(next.text).starts_with("0x");
  }

  Operand operand(unsigned depth) {
    if (depth > formats::max_nesting) cursor_.refuse();
    if (cursor_.take("substring")) return substring(depth);
    if (cursor_.take("hexstring")) {
      expect("(");
      const Operand inner = operand(depth + 1);
      expect(",");
      cursor_.next();
      expect(")");
      is_spelled_ = true;
      return inner;
    }
    if (cursor_.take("pkt4")) {
      expect(". mac");
      return {{mac}};
    }
    const Operand field = whole_field();
    asks_presence_ = cursor_.take("exists");
    if (!asks_presence_ && !cursor_.take("text")) expect("hex");
    return field;
  }

  Operand substring(unsigned depth) {
    expect("(");
    const Operand inner = operand(depth + 1);
    if (is_spelled_) throw Unsupported("it takes a part of a hexstring", "take it of the bytes");
    expect(",");
    const size_t offset = number();
    expect(",");
    const auto length = cursor_.take("all") ? std::nullopt : std::optional(number());
    expect(")");
    return inner.substring(offset, length);
  }

  // Up to and with the dot before "hex", "text" or "exists".
  Operand whole_field() {
    if (cursor_.take("relay4")) return relay_field(index());
    if (cursor_.take("relay6")) {
      index();
      expect("option [ 18 ] .");
      return {{circuit_id}};
    }
    expect("option");
    const uint16_t code = options_.code_of(index());
    if (family_ == Family::v4 && code == 82 && cursor_.take("option")) return relay_field(index());
    is_ipxe_feature_ = family_ == Family::v4 && code == 175 && cursor_.take("option");
    if (is_ipxe_feature_) index();
    return Operand::of_option(family_, code);
  }

  static Operand relay_field(const std::string& code) {
    if (code == "1" || code == "2") return {{code == "1" ? circuit_id : remote_id}};
    throw Unsupported("it tests a sub-option", "match on circuit-id or remote-id");
  }

  std::string index() {
    expect("[");
    std::string text = cursor_.next().text;
    expect("] .");
    return text;
  }

  size_t number() {
    const TokenCursor before = cursor_;
    const int64_t value = parse_decimal<int64_t>(cursor_.next().text).value_or(-1);
    if (value < 0 || value > UINT16_MAX) before.refuse();
    return static_cast<size_t>(value);
  }

  void expect(std::string_view words) {
    for (const std::string_view word : split(words, " ")) cursor_.expect(word);
  }

  Family family_;
  SourceLocation place_;
  std::vector<Token> tokens_;
  TokenCursor cursor_;
  const KeaOptions& options_;
  const KeaClasses& classes_;
  Notes& notes_;
  // What the operand of the present comparison turned out to be.
  bool is_spelled_ = false;
  bool asks_presence_ = false;
  bool is_ipxe_feature_ = false;
};

}  // namespace

MatchCondition parse_test(Family family, const KeaJson& test, const KeaOptions& options,
                          const KeaClasses& classes, Notes& notes) {
  return KeaExpressionParser(family, test, options, classes, notes).whole();
}

}  // namespace leasehold::importer::kea
