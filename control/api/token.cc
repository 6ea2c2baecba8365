#include "control/api/token.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <system_error>

#include "control/api/tls.h"

namespace leasehold::api {
namespace {

constexpr size_t max_file_bytes = 8 << 10;

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
  return text.substr(0, text.find_last_not_of(space) + 1);
}

}  // namespace

std::string read_token(const std::string& path) {
  std::ifstream file(path);
  std::string text(max_file_bytes + 1, '\0');
  if (!file || file.read(text.data(), std::ssize(text)).bad()) {
    throw Error(fmt::format("{}: {}; name a readable file that holds the token", path,
                            std::generic_category().message(errno)));
  }
  text.resize(file.gcount());
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  const std::string_view token = trimmed(text);
  const auto is_visible = [](unsigned char letter) { return std::isgraph(letter) != 0; };
  if (!file.eof() || token.empty() || !std::ranges::all_of(token, is_visible))
    throw Error(path + ": this is not a token; write one word of ASCII, of at most 8 KiB");
  return std::string(token);
}

void require_token(const Fields& headers, std::string_view token) {
  constexpr std::string_view scheme = "bearer ";
  const auto found = headers.find("authorization");
  const std::string_view given = found != headers.end() ? found->second : std::string_view();
  if (lower_case(given.substr(0, scheme.size())) != scheme) {
    throw HttpError(401,
                    "a token is required; send \"Authorization: Bearer TOKEN\", or give leasectl "
                    "--token-file");
  }
  if (!is_same_secret(trimmed(given.substr(scheme.size())), token))
    throw HttpError(401, "the token is wrong; send the one in the server's token-file");
}

}  // namespace leasehold::api
