#pragma once

#include <boost/container/static_vector.hpp>

#include "dataplane/leases/probed_addresses.h"
#include "dataplane/wire/drop.h"

namespace leasehold {

// The other IAs of its kind in a message that has several.
struct OtherIas {
  boost::container::static_vector<Address, 16> taken;  // by the earlier ones
  boost::container::static_vector<uint32_t, 16> later_iaids;
};

// One address or prefix that a client asks for.
struct AddressRequest {
  const Link& link;
  const Subnet& subnet;  // of the link, where its addresses most likely are
  const Client& client;
  Kind kind;
  Prefix hint;
  uint32_t iaid = 0;
  const OtherIas* others = nullptr;

  size_t taken_count() const { return others != nullptr ? others->taken.size() : 0; }
};

// What a link knows of a client: nothing, a lease that it had, or a lease or reservation now.
enum class ClientState : uint8_t { none, former, current };

// Decides which address a client gets. It changes no lease: the LeaseManager does that.
class Allocator {
 public:
  static constexpr size_t max_leases_per_client = 8;
  static constexpr Seconds least_hold =
      5;  // of an offer, quarantine or proven use, before a full pool takes it

  explicit Allocator(LeaseManager& lease_manager)
      : lease_manager_(lease_manager), turned_away_(size_t{1} << 20) {}

  // Most who ask are back for the address that they hold. No claim outranks that one, so if this
  // finds it, choose() and confirm() would grant just the same.
  bool find_held(const Subnet& subnet, const Client& client, Family family, uint32_t iaid,
                 Grant& grant) const;
  // RFC 2131 §4.3.1: its reserved address, the one it has or had, the one it asks for, a new one.
  Drop choose(const AddressRequest& request, Grant& grant);
  Drop choose_reserved_only(const AddressRequest& request, Grant& grant) const;
  // The address in `hint`, or none. Either way `grant` tells its place and slot.
  Drop confirm(const AddressRequest& request, Grant& grant) const;
  // Drop::none, or what a granted address must wait for before the client may have it.
  Drop probe_first(const AddressRequest& request, Grant& grant);
  // Whether a client that renews the address in `hint` may have it, though it has no lease here:
  // one that expired, or that the server cannot know of.
  bool may_resume(const AddressRequest& request, Grant& grant) const;
  ClientState client_state(const AddressRequest& request) const;

  ProbedAddresses& probed() { return probed_; }

  // No new lease starts that this snapshot would drain. Null lifts the fence.
  void set_fence(const Snapshot* next) {
    fence_ = next;
    is_restricted_ = next != nullptr || lease_manager_.withholds();
  }

 private:
  struct Source {
    const Subnet& subnet;
    const Pool& pool;
    PoolState& state;
  };

  template <class Visitor>
  void for_each_source(const AddressRequest& request, Visitor visit) const;

  bool is_reserved_here(Address address, const Host& host, const Subnet& subnet) const;
  Drop choose_reserved(const AddressRequest& request, Grant& grant) const;
  Drop choose_own(const AddressRequest& request, Grant& grant) const;
  bool choose_imported(const AddressRequest& request, Grant& grant) const;
  bool choose_hinted(const AddressRequest& request, Grant& grant) const;
  Drop choose_new(const AddressRequest& request, Grant& grant);
  Drop choose_unused(const Source& source, Grant& grant) const;
  bool choose_oldest(const AddressRequest& request, std::initializer_list<Use> uses,
                     Grant& grant) const;

  bool suits(const Pool& pool, const AddressRequest& request) const;
  bool keeps(const Place& place, const Client& client) const;
  bool is_suspect(const AddressRequest& request, const Slot* slot) const;
  Drop probe(const AddressRequest& request, Grant& grant);
  bool needs_probe(const AddressRequest& request, const Grant& grant);
  bool may_have_it_from_other_node(const AddressRequest& request, const Grant& grant) const;
  bool is_unaccounted_for(const AddressRequest& request, const Grant& grant) const;
  bool has_later_lease(const AddressRequest& request) const;
  bool may_add_slot(const Subnet& subnet) const;
  Drop check(const AddressRequest& request, Grant& grant) const;
  Drop check_restrictions(const AddressRequest& request, const Grant& grant) const;
  Drop check_other_nodes(const AddressRequest& request, const Grant& grant) const;
  Drop why_pools_are_full(const AddressRequest& request) const;
  bool passes_fence(const AddressRequest& request, const Prefix& leased) const;
  bool asked_before(const Client& client);
  void note_newcomer_refused(PoolState& state) const;

  LeaseManager& lease_manager_;
  ProbedAddresses probed_{lease_manager_};
  const Snapshot* fence_ = nullptr;
  bool is_restricted_ = lease_manager_.withholds();  // or fenced
  std::vector<uint32_t> turned_away_;                // fingerprints of clients, by hash
};

}  // namespace leasehold
