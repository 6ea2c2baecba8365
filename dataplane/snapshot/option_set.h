#pragma once

#include <memory>

#include "base/bytes.h"
#include "dataplane/snapshot/code_set.h"

namespace leasehold {

// A configured option, with its value as it goes on the wire.
struct Option {
  uint16_t code = 0;
  Buffer value;           // of any length: DHCPv4 splits a long one when it is sent
  bool always = false;    // sent even if the client does not ask for it
  bool withheld = false;  // not sent at all, whatever an outer level says
  bool has_placeholders = false;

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
    bool has_placeholders;
    bool lacks_default_route;

    bool operator==(const Entry&) const = default;
  };

  OptionSet() = default;
  // Of two options with one code, the earlier wins.
  explicit OptionSet(std::span<const Option> options);

  // For all of a topology's sets of one layout. A value that they all have becomes part of a
  // reply's template; the others are holes in it, and are packed so that a fleet's stay in the
  // cache.
  static void make_common_values_literal(std::span<OptionSet* const> sets);
  bool is_literal(const Entry& entry) const {
    const auto number = static_cast<size_t>(&entry - entries_.data());
    return number < 64 && (literal_ >> number & 1) != 0;
  }

  // A digest of the entries, of which are literal, and of what a writer reads in their values: the
  // placeholders, a URL's scheme, and a default route. 0 for an empty set.
  uint64_t layout() const { return layout_; }
  // The values that are not literal, with the room of a vector before them.
  const uint8_t* hole_values() const { return hole_values_; }
  size_t hole_offset(const Entry& entry) const;
  const CodeSet& codes() const { return codes_; }
  bool has_always() const { return has_always_; }
  std::span<const Entry> entries() const { return entries_; }
  Bytes value(const Entry& entry) const { return {values_->data() + entry.offset, entry.size}; }

  const Entry* find(uint16_t code) const {
    for (const Entry& entry : entries_) {
      if (entry.code == code) return &entry;
    }
    return nullptr;
  }

  bool operator==(const OptionSet& other) const {
    return entries_ == other.entries_ && (entries_.empty() || *values_ == *other.values_);
  }

 private:
  void note_placeholders(std::string_view text);

  alignas(16) uint64_t layout_ = 0;  // in one cache line with the next
  const uint8_t* hole_values_ = nullptr;
  std::shared_ptr<const Buffer> values_;
  std::shared_ptr<const Buffer> packed_;
  CodeSet codes_;
  std::vector<Entry> entries_;
  uint64_t literal_ = 0;  // a bit for each of the first entries
  bool has_always_ = false;
};

}  // namespace leasehold
