#include <cstdlib>

#include "base/fault_point.h"

namespace leasehold {

bool fault_point(std::string_view name) {
  static const char* const planted = std::getenv("PLANTED_BUG");
  return planted != nullptr && name == planted;
}

}  // namespace leasehold
