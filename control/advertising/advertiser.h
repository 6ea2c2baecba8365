#pragma once

#include <chrono>
#include <map>
#include <memory>

namespace leasehold {

struct Config;
struct Core;
class Topology;
class Warnings;

// Sends router advertisements on each interface with a subnet that asks for them. One thread runs
// it.
class Advertiser {
 public:
  Advertiser(const Core& core, Warnings& warnings);
  ~Advertiser();

  // Returns how long it may rest.
  std::chrono::microseconds step();

 private:
  class Wire;

  void follow(const Config& config, const Topology& topology);

  const Core& core_;
  Warnings& warnings_;
  std::shared_ptr<const Config> config_;
  std::shared_ptr<const Topology> topology_;
  std::map<unsigned, std::unique_ptr<Wire>> wires_;  // by kernel index
};

}  // namespace leasehold
