#pragma once

#include <memory>

namespace leasehold {
struct Core;
}

namespace leasehold::leasequery {

class Bindings;

// Answers the leasequeries that the workers pass on. Theirs would be part of an answer only: a
// client's leases may lie with several, and they keep no switch port.
class Responder {
 public:
  explicit Responder(Core& core);
  ~Responder();

  // Answers those that wait. The bell for it is ControlBells::leasequery.
  void step();

 private:
  Core& core_;
  std::unique_ptr<Bindings> bindings_;  // only while [leasequery] allows anybody
};

}  // namespace leasehold::leasequery
