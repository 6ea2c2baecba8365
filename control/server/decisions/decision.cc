#include "control/server/decisions/decision.h"

#include <fmt/core.h>

#include <numeric>

#include "control/config/checks.h"
#include "control/config/readers.h"

namespace leasehold::server {
namespace {

size_t start_of_text(const DecisionHead& head, DecisionText which) {
  return std::accumulate(head.text_sizes.begin(),
                         head.text_sizes.begin() + static_cast<ptrdiff_t>(which), size_t{0});
}

std::string_view message_name(Family family, std::optional<uint8_t> type) {
  if (!type) return {};
  return family == Family::v4 ? to_string(Type4{*type}) : to_string(Type6{*type});
}

std::string why_no_link(const Decision& decision) {
  if (decision.link_address)
    return fmt::format("No subnet covers the {}'s address {}.",
                       decision.link_address == decision.subject ? "client" : "relay",
                       to_string(decision.link_address));
  return fmt::format("The interface {} has no {} address in any subnet.",
                     to_printable(decision.text(DecisionText::interface)),
                     name_of(decision.family));
}

std::string why_no_file(const Decision& decision) {
  const Bytes profile = decision.text(DecisionText::profile);
  if (profile.empty()) return "It has no boot profile.";
  return fmt::format("The boot profile {} has no file for {}.", text_of(profile),
                     decision.stage == Stage::ipxe
                         ? "iPXE"
                         : config::architecture_name(decision.boot.architecture));
}

std::string why_refused(const Decision& decision) {
  switch (decision.reason) {
    case Drop::none:
      if (decision.is_from_event) return "Only the event of its lease is on record.";
      return decision.boots_from_disk ? "Its boot profile is disk, so it gets no file." : "";
    case Drop::unknown_link: return why_no_link(decision);
    case Drop::no_boot_file: return why_no_file(decision);
    case Drop::address_unavailable:
      if (decision.subject)
        return fmt::format("It may not have {}, which it asks for.", to_string(decision.subject));
      [[fallthrough]];
    default: return std::string(drop_texts.at(static_cast<size_t>(decision.reason)).meaning);
  }
}

std::string how_misplaced(const Decision& decision) {
  const std::string_view host = text_of(decision.text(DecisionText::host));
  switch (decision.misplacement) {
    case Misplacement::link:
      return fmt::format("Host {} has its reservations on another link than that of {}.", host,
                         to_string(decision.subnet));
    case Misplacement::port: return fmt::format("Host {} belongs on another switch port.", host);
    default: return "";
  }
}

}  // namespace

Bytes Decision::text(DecisionText which) const {
  return bytes_of(texts).subspan(start_of_text(*this, which),
                                 text_sizes[static_cast<size_t>(which)]);
}

void Decision::set_text(DecisionText which, Bytes value) {
  uint8_t& size = text_sizes[static_cast<size_t>(which)];
  const std::string_view kept = text_of(value).substr(0, max_text_size);
  texts.replace(start_of_text(*this, which), size, kept);
  size = static_cast<uint8_t>(kept.size());
}

std::string_view Decision::request_name() const { return message_name(family, request); }

std::string_view Decision::answer_name() const { return message_name(family, answer); }

bool Decision::grants() const {
  const bool is_offer = family == Family::v4 ? answer == static_cast<uint8_t>(Type4::offer)
                                             : answer == static_cast<uint8_t>(Type6::advertise);
  return given.address && !is_offer;
}

std::string Decision::explanation() const {
  const std::string place = how_misplaced(*this);
  const std::string refusal = why_refused(*this);
  return place + (place.empty() || refusal.empty() ? "" : " ") + refusal;
}

}  // namespace leasehold::server
