#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

// A webhook's URL may have a secret anywhere after its host. So a text is stored and shown with a
// placeholder for that part: https://ipam.example/(hidden-0123456789abcdef).

namespace leasehold::config {

using UrlsByPlaceholder = std::map<std::string, std::string, std::less<>>;

// It depends on the URL alone. Nothing if this has nothing to hide, or is no URL.
std::optional<std::string> placeholder_for(std::string_view url);
bool is_placeholder(std::string_view url);

struct HiddenUrls {
  std::string text;        // its lines are numbered as before
  UrlsByPlaceholder urls;  // but for those in comments
};

// Nothing if the text shows no such URL, which one quick search tells.
std::optional<HiddenUrls> hide_urls(std::string_view text);

// The text as it is stored. A second call changes nothing more.
std::string with_urls_hidden(std::string text);

}  // namespace leasehold::config
