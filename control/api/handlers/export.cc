#include <fmt/core.h>

#include <charconv>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "control/api/parameters.h"
#include "control/api/routes.h"
#include "control/formats/registry.h"
#include "control/server/server_view.h"
#include "control/server/versions/server_duid.h"
#include "control/services/events/lease_json.h"

namespace leasehold::api {
namespace {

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
    const auto number = parse_decimal<uint32_t>(pair.substr(sign + 1));
    if (id == ids.end() || !number) {
      throw HttpError(400, fmt::format("the subnet id {} is not valid; give a configured subnet "
                                       "and Kea's number for it, such as 10.0.0.0/24=7",
                                       in_quotes(pair)));
    }
    id->second = *number;
  }
  return ids;
}

// One export. It reads only the store and its snapshot, which both outlast the server.
class Export {
 public:
  Export(const ServerView& server, const HttpRequest& request)
      : store_(server.store()), published_(published_by(server)), skew_(server.clock().skew()) {
    const std::string_view to = request.parameter("to").value_or("csv");
    format_ = formats::parse_format(to);
    if (!format_ && normalized(to) != "json") {
      throw HttpError(400, fmt::format("to {} is not valid; give dhcpd, dnsmasq, kea, json or csv",
                                       in_quotes(to)));
    }
    now_ = static_cast<Seconds>(server.clock().now() - skew_);
    subnet_ids_ = subnet_ids(topology(), request.parameter("subnet-ids").value_or(""));
    choose_family(request.parameter("family"));
  }

  HttpResponse response() const {
    HttpResponse response{.produce = [*this](http::Stream& out) { write(out); }};
    if (format_)
      response.content_type = format_ == formats::FileFormat::csv ? "text/csv" : "text/plain";
    if (!left_out_.empty()) response.headers["leasehold-left-out"] = left_out_;
    return response;
  }

 private:
  const Topology& topology() const { return *published_->snapshot.topology; }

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
      throw HttpError(400, fmt::format("family {} is not valid; give 4 or 6", in_quotes(*given)));
    if (given) family_ = given == "4" ? Family::v4 : Family::v6;
    const bool must_choose = !given && format_ && has_file_per_family(*format_);
    if (!must_choose && format_ != formats::FileFormat::dnsmasq) return;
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

  void write(http::Stream& out) const {
    formats::LeaseFileWriter writer({format_.value_or(formats::FileFormat::csv),
                                     family_.value_or(Family::v4), now_,
                                     server::stored_server_duid(store_)});
    std::string text = format_ ? writer.opening() : "[";
    std::string_view separator = "\n";
    for_each_row([&](Change row) {
      const Subnet* subnet = topology().subnet_at(row.head().address);
      if (format_) {
        text += writer.text_of(formats::LeaseRecord::from(row, skew_), id_of(subnet));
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
    services::append_listed_lease(lease, row, skew_,
                                  subnet != nullptr ? to_string(subnet->cidr) : "");
    return lease;
  }

  const Store& store_;
  std::shared_ptr<const server::PublishedSnapshot> published_;
  int64_t skew_;
  Seconds now_ = 0;
  std::optional<formats::FileFormat> format_;  // none for JSON
  std::optional<Family> family_;
  std::map<Prefix, uint32_t> subnet_ids_;
  std::string left_out_;
};

}  // namespace

HttpResponse export_leases(const ServerView& server, const HttpRequest& request) {
  return Export(server, request).response();
}

}  // namespace leasehold::api
