#include "control/formats/skips.h"

#include <array>

namespace leasehold::formats {
namespace {

struct Wording {
  std::string_view name;
  std::string_view explanation;
};

constexpr auto wordings = std::to_array<Wording>({
    {"ended", "expired, released or free"},
    {"held", "leased to another machine here; `leasectl show ADDRESS` tells which"},
    {"quarantined", "in quarantine here; `leasectl release ADDRESS`, then import again"},
    {"no-client", "with neither a MAC nor a client identifier, so nobody could renew it"},
    {"not-a-lease", "a temporary or self-assigned IPv6 address, which Leasehold does not keep"},
    {"host", "a host that was made through OMAPI; add it with `leasectl host add`"},
    {"truncated", "cut short by the end of its file"},
    {"overlap", "overlaps another leased prefix or address, or covers a whole subnet"},
    {"other-share", "the other server's in this pair; import the same file there"},
});

}  // namespace

std::string_view to_string(Skip reason) { return wordings.at(static_cast<size_t>(reason)).name; }

std::string_view explanation(Skip reason) {
  return wordings.at(static_cast<size_t>(reason)).explanation;
}

}  // namespace leasehold::formats
