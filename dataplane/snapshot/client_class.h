#pragma once

#include <algorithm>

#include "dataplane/snapshot/boot_profile.h"
#include "dataplane/snapshot/option_set.h"

namespace leasehold {

// A part of a request that a class can look at.
struct Field {
  enum class Kind : uint8_t {
    mac,
    circuit_id,
    remote_id,
    relay,   // its address, in 16 bytes
    subnet,  // the same of the link's first
    vendor_class,
    user_class,
    architecture,
    option4,
    option6
  };

  Kind kind;
  uint16_t code = 0;  // of an option

  // Whether it is the same in all requests of one shape.
  bool is_shared() const {
    return kind == Kind::vendor_class || kind == Kind::user_class || kind == Kind::architecture;
  }
  auto operator<=>(const Field&) const = default;
};

// The field is there, and fits one of the patterns.
struct Condition {
  struct Pattern {
    std::string bytes;
    bool is_prefix = false;

    bool fits(std::string_view value) const {
      return is_prefix ? value.starts_with(bytes) : value == bytes;
    }
  };

  Field field;
  std::vector<Pattern> any_of;
  std::vector<Prefix> subnets;  // which Topology::index_classes() turns into patterns
};

// One [[class]] table.
struct ClientClass {
  std::string name;
  std::vector<Condition> all_of;  // never empty
  OptionSet options4;
  OptionSet options6;
  Seconds lease_time = 0;  // 0 for the usual time
  ProfileId boot = 0;
  bool ignored = false;
  std::string boot_name;
  unsigned line = 0;
  const BootProfile* profile = nullptr;  // of `boot`; set by Topology::index()

  const OptionSet& options(Family family) const {
    return family == Family::v4 ? options4 : options6;
  }
};

// The classes of one client, in the order of the file.
class Memberships {
 public:
  static constexpr size_t capacity = 64;

  void clear() {
    profile_ = nullptr;
    lease_time_ = count_ = 0;
    is_ignored_ = has_overflowed_ = false;
  }
  // Quicker than a copy, since there is room for many and there are few.
  void assign(const Memberships& other);
  void add(const ClientClass* member_of);

  bool empty() const { return count_ == 0; }
  const ClientClass* const* begin() const { return classes_.data(); }
  const ClientClass* const* end() const { return begin() + count_; }

  // Those of the first class that has one, or none.
  const BootProfile* profile() const { return profile_; }
  Seconds lease_time() const { return lease_time_; }
  bool is_ignored() const { return is_ignored_; }
  bool has_overflowed() const { return has_overflowed_; }

 private:
  const BootProfile* profile_ = nullptr;
  Seconds lease_time_ = 0;
  uint8_t count_ = 0;
  bool is_ignored_ = false;
  bool has_overflowed_ = false;
  std::array<const ClientClass*, capacity> classes_{};
};

// Finds a request's classes with one binary search for each field that any class looks at, however
// many classes there are. A class is listed under its rarest condition; the others are then tested.
class ClassIndex {
 public:
  // The classes that look at shared fields alone, or all the others.
  enum class Scope : uint8_t { shape, client };

  ClassIndex() = default;
  // The classes must outlive it.
  ClassIndex(std::span<const ClientClass> classes, Scope scope);

  bool empty() const { return by_field_.empty(); }

  // `value_of(Field)` gives an optional<Bytes>.
  template <class Reader>
  void match(Reader value_of, Memberships& found) const {
    const auto holds = [&](const Condition& condition) {
      const std::optional<Bytes> value = value_of(condition.field);
      return value && std::ranges::any_of(condition.any_of, [&](const auto& each) {
               return each.fits(text_of(*value));
             });
    };
    for (const FieldIndex& index : by_field_) {
      const std::optional<Bytes> value = value_of(index.field);
      if (!value) continue;
      for (const Node* node = index.longest_prefix(text_of(*value)); node != nullptr;
           node = node->parent) {
        for (const ClientClass* candidate : node->classes) {
          if (std::ranges::all_of(candidate->all_of, holds)) found.add(candidate);
        }
      }
    }
  }

 private:
  struct Node {
    std::string_view bytes;
    const Node* parent = nullptr;  // the longest other node that is a prefix of this one
    std::vector<const ClientClass*> classes;
  };

  struct FieldIndex {
    Field field;
    std::vector<Node> nodes;  // sorted

    const Node* longest_prefix(std::string_view value) const;
  };

  std::vector<FieldIndex> by_field_;
};

}  // namespace leasehold
