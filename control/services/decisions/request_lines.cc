#include "control/services/decisions/request_lines.h"

#include <fmt/core.h>

#include "dataplane/wire/dhcp4.h"

namespace leasehold::services {
namespace {

// "DHCPDISCOVER", "Solicit"
std::string title_of(std::string_view name, Family family, std::string_view in_bootp) {
  if (name == to_string(Type4::bootp)) return std::string(in_bootp);
  std::string title(name);
  for (char& letter : std::span(title).first(family == Family::v4 ? title.size() : 1))
    letter = static_cast<char>(std::toupper(static_cast<uint8_t>(letter)));
  return family == Family::v4 ? "DHCP" + title : title;
}

// "52:54:00:13:2c:8d (ubuntu) via 10.1.0.1"
std::string machine_and_way(const server::Decision& decision) {
  const Bytes name = decision.text(DecisionText::hostname);
  return fmt::format(
      "{}{} via {}",
      decision.mac ? to_string(decision.mac) : to_hex(decision.text(DecisionText::identifier)),
      name.empty() ? "" : " (" + to_printable(name) + ")",
      decision.relay ? to_string(decision.relay)
                     : to_printable(decision.text(DecisionText::interface)));
}

std::string labelled(std::string_view label, Bytes text) {
  return text.empty() ? "" : fmt::format(" {} {}", label, to_printable(text));
}

std::string subject_of_request(const server::Decision& decision) {
  const std::string_view name = decision.request_name();
  if (!decision.subject || name == "discover" || name == "solicit") return "";
  const bool gives_back = name == "release" || name == "decline";
  return (gives_back ? " of " : " for ") + to_string(decision.subject);
}

std::string subject_of_answer(const server::Decision& decision) {
  if (decision.given.length != 0) return " on " + to_string(decision.given);
  const Address address =
      decision.answer_name() == "nak" ? decision.subject : decision.given.address;
  return address ? " on " + to_string(address) : "";
}

}  // namespace

std::string request_lines(const server::Decision& decision) {
  const std::string machine = machine_and_way(decision);
  std::string lines = fmt::format("{}{} from {}{}{}",
                                  title_of(decision.request_name(), decision.family, "BOOTREQUEST"),
                                  subject_of_request(decision), machine,
                                  labelled("circuit-id", decision.text(DecisionText::circuit_id)),
                                  labelled("remote-id", decision.text(DecisionText::remote_id)));
  if (decision.answer) {
    lines += fmt::format("\n{}{} to {}{}",
                         title_of(decision.answer_name(), decision.family, "BOOTREPLY"),
                         subject_of_answer(decision), machine,
                         labelled("boot-file", decision.text(DecisionText::boot_file)));
  }
  if (decision.reason != Drop::none) lines += fmt::format(": {}", to_string(decision.reason));
  return lines;
}

}  // namespace leasehold::services
