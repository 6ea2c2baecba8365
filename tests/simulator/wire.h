#pragma once

#include <optional>

#include "base/bytes.h"
#include "base/seconds.h"
#include "tests/simulator/dice.h"

namespace leasehold::test {

// The frames that are on their way in one direction. They arrive in any order, twice, or never.
class Wire {
 public:
  static constexpr Seconds longest_delay = 2;

  struct Flight {
    Buffer frame;
    Seconds sent = 0;
    std::optional<unsigned> worker;  // for one that is handed over
  };

  explicit Wire(Dice& dice)
      : dice_(dice),
        lost_percent_(dice.among(std::array{0U, 5U, 25U})),
        repeated_percent_(dice.among(std::array{0U, 10U, 40U})) {}

  bool empty() const { return flights_.empty(); }
  void put(Flight flight) { flights_.push_back(std::move(flight)); }
  void set_flawless(bool flawless) { flawless_ = flawless; }

  std::optional<Flight> take() {
    if (empty()) return std::nullopt;
    std::swap(flights_[dice_.below(flights_.size())], flights_.back());
    if (!flawless_ && dice_.percent(repeated_percent_)) return flights_.back();
    Flight flight = std::move(flights_.back());
    flights_.pop_back();
    if (!flawless_ && dice_.percent(lost_percent_)) return std::nullopt;
    return flight;
  }

  void lose_overdue(Seconds now) {
    std::erase_if(flights_, [&](const Flight& each) { return now > each.sent + longest_delay; });
  }

 private:
  Dice& dice_;
  unsigned lost_percent_;
  unsigned repeated_percent_;
  bool flawless_ = false;
  std::vector<Flight> flights_;
};

}  // namespace leasehold::test
