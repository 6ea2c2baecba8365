#include "tools/leasectl/import/dnsmasq/ranges.h"

#include <algorithm>
#include <bit>

#include "base/text.h"
#include "control/config/values.h"

namespace leasehold::importer::masq {
namespace {

using formats::dnsmasq::after_prefix;

constexpr Seconds default_lease_v4 = 3600;
constexpr Seconds default_lease_v6 = 86'400;
constexpr Seconds shortest_lease = 120;

class RangeParser {
 public:
  RangeParser(SourceLocation place, std::span<const OwnAddress> own, Notes& notes)
      : own_(own), notes_(notes), line_{place} {}

  void take(const std::string& field) {
    if (field.empty()) return;
    if (const auto address = Address::parse(field)) return take_address(*address);
    if (ends_.empty()) return take_tag(field);
    const int64_t number = parse_decimal<int64_t>(field).value_or(-1);
    if (const auto interface = formats::dnsmasq::after_prefix(field, "constructor:")) {
      constructor_ = *interface;
    } else if (is_among(field, "static proxy")) {
      has_pool_ = false;
      line_.is_proxy = field == "proxy";
    } else if (is_among(field,
                        "ra-only ra-stateless ra-names slaac ra-advrouter off-link deprecated")) {
      has_pool_ &= !is_among(field, "ra-only ra-stateless");
      notes_.add(line_.place, in_quotes(field) + " is not carried over",
                 "let a router or radvd advertise the prefix");
    } else if (!is_v4() && !length_ && number > 0 && number <= 128) {
      length_ = static_cast<uint8_t>(number);
    } else if (const auto time = formats::dnsmasq::parse_lease_time(field)) {
      line_.lease_time = std::max(*time, shortest_lease);
    } else {
      refuse(in_quotes(field) + " is no address, mode or lease time");
    }
  }

  RangeLine finish() && {
    if (ends_.empty()) refuse("the range has no address");
    if (is_v4() && ends_.size() == 1 && has_pool_) refuse("the range has no end");
    if (!constructor_.empty()) construct();
    const Range range{std::ranges::min(ends_), std::ranges::max(ends_)};
    line_.cidr = {range.first, length_ ? *length_ : is_v4() ? find_length(range) : uint8_t{64}};
    line_.cidr.address = line_.cidr.range().first;
    if (!line_.cidr.range().contains(range)) refuse("the range does not fit its netmask");
    if (has_pool_ && ends_.size() == 2) line_.pool = range;
    if (line_.lease_time == 0) line_.lease_time = is_v4() ? default_lease_v4 : default_lease_v6;
    return std::move(line_);
  }

 private:
  [[noreturn]] void refuse(const std::string& cause) const {
    fail(line_.place, cause, "write it like dhcp-range=10.0.0.100,10.0.0.199,255.255.255.0,12h");
  }

  bool is_v4() const { return ends_.front().is_v4(); }

  void take_tag(const std::string& field) {
    if (const auto tag = formats::dnsmasq::after_prefix(field, "tag:")) {
      line_.needs.emplace_back(*tag);
    } else if (const auto interface = formats::dnsmasq::after_prefix(field, "interface:")) {
      line_.needs.emplace_back(*interface);
    } else if (field.find_first_not_of("0123456789.") == field.npos || !line_.sets.empty()) {
      refuse(in_quotes(field) + " is no address");
    } else {
      line_.sets = formats::dnsmasq::after_prefix(field, "set:")
                       .value_or(formats::dnsmasq::after_prefix(field, "net:").value_or(field));
    }
  }

  void take_address(Address address) {
    if (!ends_.empty() && address.family() != ends_.front().family())
      refuse("the range has addresses of both families");
    if (ends_.empty() || (ends_.size() == 1 && has_pool_)) return ends_.push_back(address);
    const uint32_t mask = address.as_v4();
    if (!is_v4() || line_.broadcast) refuse("the range has too many addresses");
    if (length_) {
      line_.broadcast = address;
    } else if (std::countl_one(mask) == std::popcount(mask)) {
      length_ = static_cast<uint8_t>(std::popcount(mask));
    } else {
      refuse(to_string(address) + " is no netmask");
    }
  }

  void construct() {
    const auto found = std::ranges::find_if(own_, [&](const OwnAddress& each) {
      const Address address = each.prefix.address;
      return each.interface == constructor_ && !address.is_v4() && !address.is_link_local();
    });
    if (found == own_.end() || is_v4()) {
      throw Unsupported(
          "the range is left out: this machine has no IPv6 prefix on " + in_quotes(constructor_),
          "write whole addresses in place of constructor, and import it again");
    }
    length_ = found->prefix.length;
    for (Address& end : ends_) end = Address(found->prefix.range().first.bits() | end.bits());
    notes_.add(line_.place, "the prefix is the one that " + in_quotes(constructor_) + " has now",
               "change the subnet when that changes");
  }

  // dnsmasq takes the netmask from the interface.
  uint8_t find_length(Range range) {
    for (const OwnAddress& each : own_) {
      if (each.prefix.address.is_v4() && each.prefix.range().contains(range))
        return each.prefix.length;
    }
    Prefix guess{range.first, 24};
    while (!guess.range().contains(range)) --guess.length;
    notes_.add(line_.place,
               "the range has no netmask and no interface of this machine is in it, so /" +
                   std::to_string(guess.length) + " is a guess",
               "check the subnet's cidr");
    return guess.length;
  }

  std::span<const OwnAddress> own_;
  Notes& notes_;
  RangeLine line_;
  std::vector<Address> ends_;
  std::optional<uint8_t> length_;
  std::string constructor_;
  bool has_pool_ = true;
};

}  // namespace

RangeLine parse_range(const Directive& directive, std::span<const OwnAddress> own, Notes& notes) {
  RangeParser reader(directive.place, own, notes);
  for (const std::string& field : directive.texts()) reader.take(field);
  return std::move(reader).finish();
}

}  // namespace leasehold::importer::masq
