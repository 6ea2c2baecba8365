#include <fmt/core.h>

#include <charconv>
#include <nlohmann/json.hpp>

#include "control/api/lease_json.h"
#include "control/config/spelling.h"
#include "control/core/core.h"
#include "control/core/server_duid.h"
#include "control/lease_files/formats.h"
#include "control/routes/lease_file_routes.h"

namespace leasehold {
namespace {

using api::HttpError;

constexpr size_t piece_bytes = 256 << 10;

// Kea numbers the subnets of each family from 1, unless its file says otherwise.
std::map<Prefix, uint32_t> subnet_ids(const Topology& topology, std::string_view given) {
  std::map<Prefix, uint32_t> ids;
  std::array<uint32_t, 2> last{};
  for (const Subnet& subnet : topology.subnets) {
    if (!subnet.retired)
      ids[subnet.cidr] = ++last[static_cast<size_t>(subnet.cidr.address.family())];
  }
  for (const std::string_view pair : split(given, ",")) {
    const size_t sign = std::min(pair.find('='), pair.size() - 1);
    const auto id = ids.find(Prefix::parse(pair.substr(0, sign)).value_or(Prefix()));
    const char* end = pair.data() + pair.size();
    const auto is_number = [&](uint32_t& number) {
      const auto [stop, error] = std::from_chars(pair.data() + sign + 1, end, number);
      return error == std::errc() && stop == end;
    };
    if (id == ids.end() || !is_number(id->second)) {
      throw HttpError(400, fmt::format("the subnet id {} is not valid; give a configured subnet "
                                       "and Kea's number for it, such as 10.0.0.0/24=7",
                                       shown(pair)));
    }
  }
  return ids;
}

// One export. It reads only the store and its snapshot, which both outlast the core.
class Export {
 public:
  Export(const Core& core, const api::Request& request)
      : store_(core.store), edition_(core.publisher.current()), skew_(core.clock.skew()) {
    request.allow_only({"to", "family", "subnet-ids"});
    if (!edition_) throw HttpError(503, "the server is still starting; try again in a moment");
    const std::string_view to = request.parameter("to").value_or("csv");
    format_ = parse_lease_format(to);
    if (!format_ && folded(to) != "json") {
      throw HttpError(
          400, fmt::format("to {} is not valid; give dhcpd, dnsmasq, kea, json or csv", shown(to)));
    }
    now_ = static_cast<Seconds>(core.clock.now() - skew_);
    subnet_ids_ = subnet_ids(topology(), request.parameter("subnet-ids").value_or(""));
    choose_family(request.parameter("family"));
  }

  api::Response response() const {
    api::Response response{.produce = [*this](api::Stream& out) { write(out); }};
    if (format_) response.content_type = format_ == LeaseFormat::csv ? "text/csv" : "text/plain";
    if (!left_out_.empty()) response.headers["leasehold-left-out"] = left_out_;
    return response;
  }

 private:
  const Topology& topology() const { return *edition_->snapshot.topology; }

  template <class Visitor>
  void for_each_row(Visitor visit) const {
    store_.scan_rows(Range::everything(), [&](Seq, Change row) {
      const ChangeHead head = row.head();
      const bool is_wanted = head.state != State::ended &&
                             head.address.family() == family_.value_or(head.address.family());
      return !is_wanted || visit(row);
    });
  }

  // Also finds what the file cannot hold, which must be told before its first byte.
  void choose_family(std::optional<std::string_view> given) {
    if (given && given != "4" && given != "6")
      throw HttpError(400, fmt::format("family {} is not valid; give 4 or 6", shown(*given)));
    if (given) family_ = given == "4" ? Family::v4 : Family::v6;
    const bool must_choose = !given && format_ && has_file_per_family(*format_);
    if (!must_choose && format_ != LeaseFormat::dnsmasq) return;
    size_t ipv4 = 0;
    size_t ipv6 = 0;
    size_t beyond_dnsmasq = 0;
    for_each_row([&](Change row) {
      const ChangeHead head = row.head();
      ++(head.address.is_v4() ? ipv4 : ipv6);
      if (!head.is_lease() || head.prefix_length != 0) ++beyond_dnsmasq;
      return true;
    });
    if (must_choose) family_ = ipv4 == 0 && ipv6 != 0 ? Family::v6 : Family::v4;
    if (must_choose && ipv4 != 0 && ipv6 != 0) {
      left_out_ = fmt::format("IPv6 leases ({}), which need a file of their own: family 6", ipv6);
    } else if (!must_choose && beyond_dnsmasq != 0) {
      left_out_ = fmt::format("delegated prefixes and quarantines ({}), which dnsmasq cannot hold",
                              beyond_dnsmasq);
    }
  }

  void write(api::Stream& out) const {
    LeaseFileWriter writer({format_.value_or(LeaseFormat::csv), family_.value_or(Family::v4), now_,
                            stored_server_duid(store_)});
    std::string text = format_ ? writer.opening() : "[";
    std::string_view separator = "\n";
    for_each_row([&](Change row) {
      const Subnet* subnet = topology().subnet_at(row.head().address);
      if (format_) {
        text += writer.text_of(LeaseRecord::from(row, skew_), id_of(subnet));
      } else {
        text.append(std::exchange(separator, ",\n")).append(json_of(row, subnet));
      }
      return text.size() < piece_bytes || out.write(std::exchange(text, {}));
    });
    if (!format_) text += "\n]\n";
    if (!text.empty()) out.write(text);
  }

  // For a lease in no subnet, the highest that Kea takes.
  uint32_t id_of(const Subnet* subnet) const {
    const auto id = subnet != nullptr ? subnet_ids_.find(subnet->cidr) : subnet_ids_.end();
    return id != subnet_ids_.end() ? id->second : UINT32_MAX - 1;
  }

  std::string json_of(Change row, const Subnet* subnet) const {
    std::string lease;
    api::append_listed_lease(lease, row, skew_, subnet != nullptr ? to_string(subnet->cidr) : "");
    return lease;
  }

  const Store& store_;
  std::shared_ptr<const Edition> edition_;
  int64_t skew_;
  Seconds now_ = 0;
  std::optional<LeaseFormat> format_;  // none for JSON
  std::optional<Family> family_;
  std::map<Prefix, uint32_t> subnet_ids_;
  std::string left_out_;
};

}  // namespace

void add_export_route(api::Router& router, const Core& core) {
  router.add("GET", "/v1/leases/export",
             [&](const api::Request& request) { return Export(core, request).response(); });
}

}  // namespace leasehold
