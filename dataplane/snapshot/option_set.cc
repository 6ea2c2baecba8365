#include "dataplane/snapshot/option_set.h"

namespace leasehold {

OptionSet::OptionSet(std::span<const Option> options) {
  for (const Option& option : options) {
    if (find(option.code) != nullptr) continue;
    codes_.insert(option.code);
    has_always_ |= option.always;
    entries_.push_back({static_cast<uint32_t>(values_.size()),
                        static_cast<uint16_t>(option.value.size()), option.code, option.always,
                        option.withheld});
    values_.insert(values_.end(), option.value.begin(), option.value.end());
  }
}

}  // namespace leasehold
