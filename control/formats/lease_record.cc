#include "control/formats/lease_record.h"

#include <algorithm>
#include <cctype>

namespace leasehold::formats {

LeaseRecord LeaseRecord::from(Change row, int64_t skew) {
  const ChangeHead head = row.head();
  const auto text = [&](Attribute wanted) { return std::string(text_of(row.attribute(wanted))); };
  const Bytes id = row.attribute(head.address.is_v4() ? Attribute::client_id : Attribute::duid);
  const Bytes iaids = row.attribute(Attribute::iaids);
  return {.address = head.address,
          .prefix_length = head.prefix_length,
          .state = head.state,
          .ends = head.ends == infinite ? infinite : static_cast<Seconds>(head.ends - skew),
          .mac = head.mac,
          .identifier = {id.begin(), id.end()},
          .iaid = iaids.size() < 4 ? 0 : load_be32(iaids.last(4).data()),
          .hostname = text(Attribute::hostname),
          .circuit_id = text(Attribute::circuit_id),
          .remote_id = text(Attribute::remote_id),
          .vendor_class = text(Attribute::vendor_class)};
}

void add_attributes(ChangeWriter& writer, const LeaseRecord& record) {
  const bool is_v4 = record.address.is_v4();
  std::array<uint8_t, 4> iaid{};
  store_be32(iaid.data(), record.iaid);
  writer.add(is_v4 ? Attribute::client_id : Attribute::duid, record.identifier);
  if (!is_v4) writer.add(Attribute::iaids, iaid);
  writer.add(Attribute::hostname, bytes_of(record.hostname));
  writer.add(Attribute::circuit_id, bytes_of(record.circuit_id));
  writer.add(Attribute::remote_id, bytes_of(record.remote_id));
  writer.add(Attribute::vendor_class, bytes_of(record.vendor_class));
}

std::string leased_text(const LeaseRecord& record) {
  if (record.prefix_length == 0) return to_string(record.address);
  return to_string(Prefix{record.address, record.prefix_length});
}

std::string_view plain_hostname(const LeaseRecord& record) {
  const std::string_view name = record.hostname;
  const auto is_alphanumeric = [](unsigned char c) { return std::isalnum(c) != 0; };
  const auto is_plain = [&](char c) {
    return is_alphanumeric(c) || c == '.' || c == '-' || c == '_';
  };
  if (name.empty() || !is_alphanumeric(name[0]) || !std::ranges::all_of(name, is_plain)) return {};
  return name;
}

}  // namespace leasehold::formats
