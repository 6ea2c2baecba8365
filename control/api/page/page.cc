#include "control/api/page/page.h"

#include "control/api/routes.h"

namespace leasehold::api {
namespace {

struct PageFile {
  std::string_view name;
  std::string_view text;
};

constexpr PageFile page_files[] = {
#include "page_files.inc"
};

// Trusted Types make the browser refuse every way of turning a string into markup. The hash is
// that of the script in index.html; Chromium's console gives the new one when that changes.
constexpr std::string_view security_policy =
    "default-src 'none'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "script-src 'self' 'sha256-FeLban2XUWZbrr474j6pXDDbt8msZ/mOk5PpdFGwajU='; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

std::string content_type_of(std::string_view name) {
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  return name.ends_with(".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}

HttpResponse file_response(std::string_view name) {
  for (const PageFile& file : page_files) {
    if (file.name != name) continue;
    return {.content_type = content_type_of(name),
            .body = std::string(file.text),
            .headers = {{"content-security-policy", std::string(security_policy)},
                        {"x-content-type-options", "nosniff"},
                        {"referrer-policy", "no-referrer"},
                        {"cache-control", "no-cache"}}};
  }
  throw HttpError(404, "the status page has no such file; open /");
}

}  // namespace

HttpResponse get_page(Process& /*process*/, const HttpRequest& request) {
  return file_response(request.path == "/" ? "index.html" : request.query.at("name"));
}

std::vector<std::string> page_paths() {
  std::vector<std::string> paths{"/"};
  for (const PageFile& file : page_files) paths.push_back("/page/" + std::string(file.name));
  return paths;
}

}  // namespace leasehold::api
