#pragma once

#include "dataplane/snapshot/code_set.h"
#include "lease-db/prefetch.h"

namespace leasehold {

// A configured option, with its value as it goes on the wire.
struct Option {
  uint16_t code = 0;
  Buffer value;           // of any length: DHCPv4 splits a long one when it is sent
  bool always = false;    // sent even if the client does not ask for it
  bool withheld = false;  // not sent at all, whatever an outer level says

  bool operator==(const Option&) const = default;
};

// The options of one family at one level of the configuration, laid out for copying into replies.
class OptionSet {
 public:
  struct Entry {
    uint32_t offset;
    uint16_t size;
    uint16_t code;
    bool always;
    bool withheld;

    bool operator==(const Entry&) const = default;
  };

  OptionSet() = default;
  // Of two options with one code, the earlier wins.
  explicit OptionSet(std::span<const Option> options);

  const CodeSet& codes() const { return codes_; }
  bool has_always() const { return has_always_; }
  std::span<const Entry> entries() const { return entries_; }
  Bytes value(const Entry& entry) const { return {values_.data() + entry.offset, entry.size}; }

  const Entry* find(uint16_t code) const {
    for (const Entry& entry : entries_) {
      if (entry.code == code) return &entry;
    }
    return nullptr;
  }

  void prefetch() const {
    if (entries_.empty()) return;
    prefetch_line(entries_.data());
    prefetch_line(&entries_.back().always);
    prefetch_line(values_.data());
    prefetch_line(values_.data() + values_.size());
  }

  bool operator==(const OptionSet& other) const {
    return entries_ == other.entries_ && values_ == other.values_;
  }

 private:
  CodeSet codes_;
  std::vector<Entry> entries_;
  Buffer values_;
  bool has_always_ = false;
};

}  // namespace leasehold
