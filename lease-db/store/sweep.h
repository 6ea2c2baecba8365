#pragma once

#include "lease-db/store/batch.h"

namespace leasehold::db {

// The changes that one pass over the rows has still to fold. They are sorted only as far as they
// are asked for, so that no one commit pays for sorting them all.
class Sweep {
 public:
  struct Item {
    Address address;
    Place place;
  };

  Sweep() = default;
  explicit Sweep(std::vector<Item> items) : items_(std::move(items)), fences_{items_.size()} {}

  size_t size() const { return items_.size() - dropped_; }
  // The lowest `count` addresses in order, or all if there are fewer.
  std::span<const Item> first(size_t count);
  void drop(size_t count) { dropped_ += count; }

 private:
  std::vector<Item> items_;
  size_t dropped_ = 0;
  size_t sorted_ = 0;
  // All items before a fence are lower than all after it. The nearest fence is the last.
  std::vector<size_t> fences_;
};

}  // namespace leasehold::db
