#include "base/text.h"
#include "control/config/values.h"
#include "tools/leasectl/import/condition.h"
#include "tools/leasectl/import/notes.h"

namespace leasehold::importer {
namespace {

using enum Subject::Kind;

// "PXEClient:Arch:00007:UNDI:003000"
std::optional<Test> architecture_in_vendor_class(size_t offset, std::string_view bytes) {
  if (offset == 10 && bytes.starts_with("Arch:"))
    return architecture_in_vendor_class(15, bytes.substr(5));
  const auto number =
      offset == 15 && bytes.size() == 5 ? parse_decimal<int64_t>(bytes) : std::nullopt;
  if (!number || *number < 0 || *number > UINT16_MAX) return std::nullopt;
  return Test{{architecture}, {{{static_cast<char>(*number >> 8), static_cast<char>(*number)}}}};
}

}  // namespace

Subject Subject::of_option(Family family, uint16_t code) {
  const bool v4 = family == Family::v4;
  if (code == (v4 ? 60 : 16)) return {vendor_class};
  if (code == (v4 ? 77 : 15)) return {user_class};
  if (code == (v4 ? 93 : 61)) return {architecture};
  if (!v4 && code == 18) return {circuit_id};
  return {option, code};
}

// RFC 8415 §21.15, §21.16: an item follows its length, and a vendor's its enterprise number.
Operand Operand::of_option(Family family, uint16_t code) {
  Operand operand{Subject::of_option(family, code)};
  if (family == Family::v6 && code == 15) operand.header = 2;
  if (family == Family::v6 && code == 16) operand.header = 6;
  return operand;
}

Operand Operand::substring(size_t start, std::optional<size_t> size) const {
  if (length) throw Unsupported("it takes a substring of a substring", "take only one");
  return {subject, header, offset + start, size};
}

Test Operand::equal_to(std::string bytes) const {
  if (length && *length < bytes.size()) return {subject, {}};
  const bool is_prefix = length == bytes.size();
  // MAAS leaves the length out of the user class that it compares with.
  const bool has_header = subject.kind != user_class || bytes.starts_with('\0');
  if (offset < header && has_header) bytes.erase(0, header - offset);
  if (offset > header) {
    const auto test = architecture_in_vendor_class(offset - header, bytes);
    if (test && subject.kind == vendor_class) return *test;
    throw Unsupported("it looks at the middle of a field", "a class compares only its start");
  }
  if (subject.kind == user_class && bytes == "iPXE") return *ipxe();
  if (subject.kind == architecture) {
    if (bytes.size() != 2)
      throw Unsupported("an architecture has two bytes", "write it like 00:07");
    return {subject, {{bytes}}};
  }
  if (bytes.empty() && !is_prefix) throw Unsupported("it compares with nothing", "give a value");
  if (subject.kind == mac && (bytes.size() > 6 || (bytes.size() < 6 && !is_prefix)))
    throw Unsupported("it compares the hardware address with what is no MAC", "give six bytes");
  return {subject, {{std::move(bytes), is_prefix}}};
}

}  // namespace leasehold::importer
