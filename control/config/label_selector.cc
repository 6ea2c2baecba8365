#include "control/config/label_selector.h"

#include <algorithm>

#include "base/text.h"

namespace leasehold::config {

bool is_label_key(std::string_view text) {
  constexpr size_t max_size = 63;
  const auto is_allowed = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view("-_./").find(letter) != std::string_view::npos;
  };
  return !text.empty() && text.size() <= max_size && std::ranges::all_of(text, is_allowed);
}

std::optional<LabelSelector> LabelSelector::parse(std::string_view text) {
  const std::vector<std::string_view> conditions = split(text, ",");
  if (std::ssize(conditions) != std::ranges::count(text, ',') + 1) return std::nullopt;
  LabelSelector selector;
  selector.text_ = text;
  for (const std::string_view condition : conditions) {
    const size_t equals = condition.find('=');
    const bool has_value = equals != std::string_view::npos;
    std::string_view key = trimmed(condition.substr(0, equals));
    const std::string_view value = has_value ? trimmed(condition.substr(equals + 1)) : "";
    const bool is_negated = has_value ? key.ends_with('!') : key.starts_with('!');
    if (is_negated) key = trimmed(has_value ? key.substr(0, key.size() - 1) : key.substr(1));
    // "rack!=r1 role=db" lacks its comma, and would select every host.
    const bool has_second_condition =
        value.starts_with('=') || value.find('=', value.find(' ')) != std::string_view::npos;
    if (!is_label_key(key) || (has_value && value.empty()) || has_second_condition)
      return std::nullopt;
    selector.requirements_.push_back({std::string(key), std::string(value), is_negated});
  }
  return selector;
}

bool LabelSelector::selects(const Host& host) const {
  return std::ranges::all_of(requirements_, [&](const Requirement& wanted) {
    const auto label = std::ranges::find(host.labels, wanted.key, &Label::key);
    const bool holds =
        label != host.labels.end() && (wanted.value.empty() || label->value == wanted.value);
    return holds != wanted.is_negated;
  });
}

}  // namespace leasehold::config
