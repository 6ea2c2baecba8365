#pragma once

#include "dataplane/snapshot/code_set.h"
#include "lease-db/bytes.h"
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

  // For all of a topology's sets of one layout. A value that they all have becomes part of a
  // reply's template; the others are holes in it.
  static void make_common_values_literal(std::span<OptionSet* const> sets);
  bool is_literal(const Entry& entry) const {
    const auto number = static_cast<size_t>(&entry - entries_.data());
    return number < 64 && (literal_ >> number & 1) != 0;
  }

  // A digest of the entries, and of which are literal. 0 for an empty set.
  uint64_t layout() const { return layout_; }
  // What the entries' offsets count from. The first value has the room of a vector before it.
  const uint8_t* values() const { return values_.data(); }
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

  void prefetch_values() const {
    if ((layout_ & all_literal) == 0) prefetch_lines(values(), 128);
  }

  bool operator==(const OptionSet& other) const {
    return entries_ == other.entries_ && values_ == other.values_;
  }

 private:
  static constexpr uint64_t all_literal = uint64_t{1} << 63;  // in layout_, which is at hand

  uint64_t layout_ = 0;
  Buffer values_;
  CodeSet codes_;
  std::vector<Entry> entries_;
  uint64_t literal_ = 0;  // a bit for each of the first entries
  bool has_always_ = false;
};

}  // namespace leasehold
