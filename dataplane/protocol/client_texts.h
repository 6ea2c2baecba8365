#pragma once

#include <boost/container/static_vector.hpp>

#include "dataplane/protocol/request.h"
#include "dataplane/wire/reply_template.h"

// A client's name, MAC and address, where a reply has them as text.
namespace leasehold {

// What a template may know of them.
struct TextForm {
  // Few replies have the address as text, so a template is first made for a size that none has.
  static constexpr uint8_t unknown_size = 1;

  static TextForm of(const Host* host, uint8_t address_size) {
    return {host != nullptr ? host->name_form : NameForm(), address_size};
  }

  bool has_dns_name() const { return name_form.dns != NameForm::Dns::unfit; }
  // A machine that is no host goes by its MAC.
  Value name() const {
    return {Source::name, 0, name_form.size != 0 ? name_form.size : mac_text_size};
  }
  // RFC 4702 §2.3: only a qualified name ends with the root's empty label.
  Value labels() const {
    return {Source::labels, 0,
            name_form.size + (name_form.dns == NameForm::Dns::qualified ? 2U : 1U)};
  }
  // `server` is what {server} stands for.
  Value value_of(Placeholder placeholder, Value server) const;

  NameForm name_form;
  uint8_t address_size = 0;
};

// A value that is cut at its placeholders, behind the start of a URL.
using ValueParts = boost::container::static_vector<Value, 2 * (max_placeholders + 1) + 3>;

inline Parts parts_of(const ValueParts& value) { return {value.data(), value.size()}; }

// What fills the holes of Source::mac, name, labels and address.
class ClientTexts {
 public:
  const uint8_t* write_mac(uint64_t mac_bits);
  // Those that the template reads.
  void write_names(const Client& client, const ReplyTemplate& reply, Sources& sources);
  // Returns the size of the text, which is empty for no address.
  uint8_t write_address(Address address, Sources& sources);

 private:
  alignas(64) std::array<uint8_t, 2 * vector_size> mac_;
  std::array<uint8_t, vector_size + sizeof(NameBuffer)> name_;
  std::array<uint8_t, vector_size + sizeof(NameBuffer)> labels_;
  std::array<uint8_t, vector_size + max_address_text> address_;
};

}  // namespace leasehold
