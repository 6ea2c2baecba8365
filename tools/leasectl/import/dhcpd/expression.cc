#include "tools/leasectl/import/dhcpd/expression.h"

namespace leasehold::importer::dhcpd {
namespace {

constexpr uint16_t ipxe_code = 175;

class DhcpdExpressionParser {
 public:
  DhcpdExpressionParser(std::span<const Token> words, const DhcpdOptions& options,
                        SourceLocation place, Notes& notes)
      : cursor_(words), options_(options), place_(place), notes_(notes) {}

  template <class Result>
  Result whole(Result (DhcpdExpressionParser::*part)(unsigned)) {
    Result result = (this->*part)(0);
    if (!cursor_.at_end()) cursor_.refuse();
    return result;
  }

  // dhcpd gives "and" no precedence over "or".
  MatchCondition condition(unsigned depth) {
    MatchCondition left = primary(depth);
    for (;;) {
      const bool is_and = cursor_.take("and");
      if (!is_and && !cursor_.take("or")) return left;
      left = is_and ? left && primary(depth) : left || primary(depth);
    }
  }

  Operand operand(unsigned depth) {
    if (depth > formats::max_nesting) cursor_.refuse();
    if (cursor_.take("hardware")) return {.subject = {Subject::Kind::mac}, .header = 1};
    if (cursor_.take("option")) return operand_of(options_.get(cursor_.next().text));
    cursor_.expect("substring");
    cursor_.expect("(");
    const Operand inner = operand(depth + 1);
    const size_t offset = next_argument();
    const size_t length = next_argument();
    cursor_.expect(")");
    return inner.substring(offset, length);
  }

 private:
  MatchCondition primary(unsigned depth) {
    if (depth > formats::max_nesting) cursor_.refuse();
    if (cursor_.take("not")) return !primary(depth + 1);
    if (cursor_.take("known")) return MatchCondition(known_host());
    if (cursor_.take("exists")) return exists(options_.get(cursor_.next().text));
    if (!cursor_.take("(")) return comparison(depth);
    MatchCondition inner = condition(depth + 1);
    cursor_.expect(")");
    return inner;
  }

  MatchCondition exists(const Definition& option) {
    const bool v4 = option.family() == Family::v4;
    if (option.is_top() && option.code == (v4 ? 55 : 6)) return {};  // the list that clients ask by
    if (option.is_top() && v4 && option.code == ipxe_code) return MatchCondition(ipxe());
    if (options_.carrier_of(option.space) != ipxe_code)
      return MatchCondition(make_fact(operand_of(option).subject));
    notes_.add(place_, "a test for one of iPXE's features now holds for every iPXE",
               "see that your builds have it");
    return MatchCondition(ipxe());
  }

  MatchCondition comparison(unsigned depth) {
    const bool is_spelled = cursor_.take("binary-to-ascii");
    if (is_spelled) {
      for (const std::string_view word : {"(", "16", ",", "8", ","}) cursor_.expect(word);
      if (cursor_.next().text != ":") cursor_.refuse();
      cursor_.expect(",");
    }
    const Operand left = operand(depth);
    if (is_spelled) cursor_.expect(")");
    const bool is_negated = cursor_.take("!");
    cursor_.expect("=");
    Test test = left.equal_to(constant(is_spelled));
    const MatchCondition equal(make_fact(test.subject, std::move(test.any_of)));
    return is_negated ? !equal : equal;
  }

  std::string constant(bool is_spelled) {
    if (cursor_.take("encode-int")) {
      cursor_.expect("(");
      const int64_t number = formats::number_of(cursor_.next()).value_or(-1);
      if (number < 0 || next_argument() != 16) cursor_.refuse();
      cursor_.expect(")");
      return {static_cast<char>(number >> 8), static_cast<char>(number)};
    }
    const TokenCursor before = cursor_;
    const Token& token = cursor_.next();
    const auto data = formats::data_of({token.text, token.is_quoted && !is_spelled});
    if (!data) before.refuse();
    return *data;
  }

  size_t next_argument() {
    cursor_.expect(",");
    const int64_t number = formats::number_of(cursor_.next()).value_or(-1);
    if (number < 0 || number > UINT16_MAX) cursor_.refuse();
    return static_cast<size_t>(number);
  }

  static Operand operand_of(const Definition& option) {
    if (option.space == "agent" && option.code <= 2)
      return {{option.code == 1 ? Subject::Kind::circuit_id : Subject::Kind::remote_id}};
    if (!option.is_top()) throw Unsupported("it tests a sub-option", "match on a whole option");
    return Operand::of_option(option.family(), static_cast<uint16_t>(option.code));
  }

  TokenCursor cursor_;
  const DhcpdOptions& options_;
  SourceLocation place_;
  Notes& notes_;
};

}  // namespace

MatchCondition parse_condition(std::span<const Token> words, const DhcpdOptions& options,
                               SourceLocation place, Notes& notes) {
  return DhcpdExpressionParser(words, options, place, notes)
      .whole(&DhcpdExpressionParser::condition);
}

Operand parse_operand(std::span<const Token> words, const DhcpdOptions& options) {
  Notes none;
  return DhcpdExpressionParser(words, options, {}, none).whole(&DhcpdExpressionParser::operand);
}

}  // namespace leasehold::importer::dhcpd
