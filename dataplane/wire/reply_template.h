#pragma once

#include "dataplane/wire/datagram.h"
#include "dataplane/wire/simd.h"

// A writer does not write a reply, but a template of it, with a hole for each value of a client or
// a link. Replies that differ only in such values share the template.

namespace leasehold {

// What a hole is filled from.
enum class Source : uint8_t {
  mark,           // nothing: the template only tells where it is, for a value that was decided
  request,        // its payload
  boot_server,    // this server's address, as text
  mac,            // as text
  name,           // the host's, or the MAC with dashes
  labels,         // the host's name, as the DNS has it
  address,        // that the reply gives, as text
  place_options,  // the pool's or the subnet's
  host_options,
  first_layer,  // of further options; the other layers follow
};

// Where each source lies, for one reply. The vector_size bytes before each must be readable.
class Sources {
 public:
  static constexpr size_t max_layers = 128;

  Sources() = default;
  explicit Sources(const uint8_t* request) { (*this)[Source::request] = request; }

  static constexpr Source layer(size_t number) {
    return static_cast<Source>(static_cast<size_t>(Source::first_layer) + number);
  }
  const uint8_t*& operator[](Source source) { return starts_[static_cast<size_t>(source)]; }
  const uint8_t* operator[](Source source) const { return starts_[static_cast<size_t>(source)]; }

 private:
  std::array<const uint8_t*, static_cast<size_t>(Source::first_layer) + max_layers> starts_;
};

// Bytes for a reply: literal ones, or a hole.
class Value {
 public:
  Value() = default;
  template <std::convertible_to<Bytes> Literal>
  // NOLINTNEXTLINE(google-explicit-constructor): a writer takes plain bytes too.
  Value(const Literal& literal)
      : literal_(Bytes(literal).data()), size_(static_cast<uint16_t>(std::size(literal))) {}
  Value(Source source, size_t offset, size_t size)
      : offset_(static_cast<uint32_t>(offset)),
        size_(static_cast<uint16_t>(size)),
        source_(source) {}
  // It must be put in one piece.
  static Value mark(auto number, size_t size) {
    return {Source::mark, static_cast<size_t>(number), size};
  }
  static Value echo(Extent of_request) {
    return {Source::request, of_request.offset, of_request.size};
  }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  bool is_mark() const { return literal_ == nullptr && source_ == Source::mark; }
  Value first(size_t count) const { return part(0, count); }
  Value after(size_t count) const { return part(count, size_ - count); }
  Bytes bytes(const Sources& sources) const {
    return {(literal_ != nullptr ? literal_ : sources[source_]) + offset_, size_};
  }

 private:
  friend class TemplateDraft;

  Value part(size_t skipped, size_t size) const {
    Value part(source_, offset_ + skipped, size);
    part.literal_ = literal_;
    return part;
  }

  const uint8_t* literal_ = nullptr;
  uint32_t offset_ = 0;
  uint16_t size_ = 0;
  Source source_ = Source::request;
};

// A value in several parts, as a boot file's name is.
using Parts = std::span<const Value>;

inline size_t size_of(Parts parts) {
  size_t size = 0;
  for (const Value& part : parts) size += part.size();
  return size;
}

// A view of a finished template.
struct ReplyTemplate {
  static constexpr size_t max_size = 1472;
  static constexpr size_t max_marks = 16;
  static constexpr size_t least_holes = 5;  // these take no loop, even if some are empty

  // It is filled by one vector, so a long value has several.
  struct Hole {
    uint32_t end_in_source;
    uint16_t end;
    uint8_t size;
    Source source;
  };

  static constexpr uint8_t bit_of(Source source) { return 1 << static_cast<unsigned>(source); }

  bool reads(Source source) const { return (sources_read & bit_of(source)) != 0; }
  bool reads_texts() const { return sources_read >= bit_of(Source::mac); }
  bool reads_name_or_address() const { return sources_read >= bit_of(Source::name); }
  // From the payload's start. One that a DHCPv4 reply lacks lies where its MACs will go.
  ptrdiff_t mark(auto number) const { return marks[static_cast<size_t>(number)]; }
  // Writes the payload, and returns its size. It spoils the vector_size bytes before `out`, where
  // the headers will go.
  size_t fill(uint8_t* out, const Sources& sources) const;

  // These two are for a template that has its headers. Its frame is padded, and has no VLAN tag.
  Bytes frame(Family family) const {
    return {bytes - payload_offset(family, 0), payload_offset(family, 0) + size};
  }
  void fill_frame(Family family, uint8_t* payload, const Sources& sources) const;

  void fill_holes(uint8_t* out, const Sources& sources) const;

  const uint8_t* bytes;  // zeros in the holes; the vector_size bytes before them are readable
  std::span<const Hole> holes;  // the last in the reply first
  uint16_t size;                // 0 if the reply does not fit a frame
  uint8_t sources_read;         // a bit for each of the first sources that a hole is filled from
  bool omits_relay_information;
  std::array<int16_t, max_marks> marks;
};

// A template while a writer is at work on it. It is large.
class TemplateDraft {
 public:
  // Begins a template, and returns where its bytes go.
  uint8_t* begin() {
    hole_count_ = 0;
    marks_.fill(-static_cast<int16_t>(payload_offset(Family::v4, 0)));
    return &bytes_[headroom];
  }
  // Both return the end of what they put.
  uint8_t* put(uint8_t* at, Value value);
  uint8_t* put(uint8_t* at, Parts parts);

  // For taking back what was put since.
  size_t hole_count() const { return hole_count_; }
  void keep_holes(size_t count) { hole_count_ = count; }

  // It is valid until the next begin().
  ReplyTemplate finish(size_t size);
  // Makes a padded frame of the template that was finished last.
  void add_headers(Family family, size_t size, uint16_t from_port);

 private:
  static constexpr size_t headroom = 64;

  size_t hole_count_;
  std::array<int16_t, ReplyTemplate::max_marks> marks_;
  std::array<uint8_t, headroom + max_padded_size> bytes_;
  std::array<ReplyTemplate::Hole, ReplyTemplate::max_size> holes_;  // each has a byte at least
};

}  // namespace leasehold
