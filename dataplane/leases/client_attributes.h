#pragma once

#include <algorithm>

#include "dataplane/wire/reader.h"
#include "dataplane/wire/simd.h"
#include "lease-db/change.h"

namespace leasehold {

// The attributes that a change takes from a message just as they are. They lie in the same places
// in all messages of a shape, so the copies are planned once, and no branch depends on their sizes.
class ClientAttributes {
 public:
  // Of the message and of the change, this many bytes before the first are read or spoilt.
  static constexpr size_t headroom = vector_size;

  void clear() {
    size_ = count_ = 0;
    std::fill_n(copies_.begin(), usual_copies, Copy{});
  }

  // At most max_attributes times. As in ChangeWriter, an empty value is left out and a long one
  // cut.
  void add(Attribute attribute, Extent value) {
    if (value.empty()) return;
    const size_t size = std::min<size_t>(value.size, max_attribute_size);
    const size_t start = size_ + 2U;
    for (size_t done = 0; done != size;) {
      done = std::min(size, done + vector_size);
      copies_[count_++] = {static_cast<uint16_t>(value.offset + done),
                           static_cast<uint16_t>(start + done),
                           static_cast<uint16_t>(start),
                           {static_cast<uint8_t>(attribute), static_cast<uint8_t>(size)}};
    }
    size_ = static_cast<uint16_t>(start + size);
  }

  // Each copy ends where its part does, and spoils what lies before. So the last must come first.
  void finish() { std::reverse(copies_.begin(), copies_.begin() + count_); }

  // Returns the size of what it wrote.
  size_t write(uint8_t* out, const uint8_t* message) const {
    const auto run = [&](const Copy& copy) {
      vector_at(out + copy.end - vector_size).lanes =
          vector_at(message + copy.end_in_message - vector_size).lanes;
      store(out + copy.head_end - 2, copy.head);
    };
#pragma GCC unroll 4
    for (size_t i = 0; i < usual_copies; ++i) run(copies_[i]);
    if (count_ > usual_copies) [[unlikely]]
      std::for_each(copies_.begin() + usual_copies, copies_.begin() + count_, run);
    return size_;
  }

 private:
  static constexpr size_t max_attributes = 4;
  static constexpr size_t usual_copies = 4;  // these take no loop, even if some copy nothing

  struct Copy {
    uint16_t end_in_message;
    uint16_t end;
    uint16_t head_end;
    std::array<uint8_t, 2> head;  // tag and length
  };

  uint16_t size_;
  uint16_t count_;
  std::array<Copy, max_attributes*(max_attribute_size / vector_size + 1)> copies_;
};

}  // namespace leasehold
