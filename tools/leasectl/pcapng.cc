#include "tools/leasectl/pcapng.h"

#include <cerrno>
#include <system_error>

#include "base/error.h"

namespace leasehold::leasectl {
namespace {

// draft-ietf-opsawg-pcapng §4.1 to §4.3. A file is in its writer's byte order.
constexpr uint32_t section_header = 0x0a0d0d0a, interface_description = 1, enhanced_packet = 6;
constexpr uint32_t byte_order_magic = 0x1a2b3c4d;
constexpr uint16_t ethernet = 1, comment_option = 1;

template <class... Numbers>
void append(Buffer& to, Numbers... numbers) {
  ((to.resize(to.size() + sizeof numbers), store(&to[to.size() - sizeof numbers], numbers)), ...);
}

void append_padded(Buffer& to, Bytes bytes) {
  std::copy(bytes.begin(), bytes.end(), std::back_inserter(to));
  to.resize((to.size() + 3) / 4 * 4);
}

[[noreturn]] void fail_to_write(const std::string& path) {
  throw Error(path + ": " + std::generic_category().message(errno) +
              "; name a file that can be written");
}

}  // namespace

PcapngWriter::PcapngWriter(const std::string& path)
    : path_(path),
      file_(path == "-" ? stdout : std::fopen(path.c_str(), "wbe"),
            path == "-" ? std::fflush : std::fclose) {
  if (!file_) fail_to_write(path);
  Buffer section;
  append(section, byte_order_magic, uint16_t{1}, uint16_t{0}, int64_t{-1});
  write_block(section_header, section);
  Buffer interface;
  append(interface, ethernet, uint16_t{0}, uint32_t{0});
  write_block(interface_description, interface);
}

void PcapngWriter::write(Bytes frame, int64_t unix_time_ms, std::string_view comment) {
  const auto time_us = static_cast<uint64_t>(unix_time_ms) * 1000;
  const auto size = static_cast<uint32_t>(frame.size());
  Buffer body;
  append(body, uint32_t{0}, static_cast<uint32_t>(time_us >> 32), static_cast<uint32_t>(time_us),
         size, size);
  append_padded(body, frame);
  append(body, comment_option, static_cast<uint16_t>(comment.size()));
  append_padded(body, bytes_of(comment));
  append(body, uint32_t{0});
  write_block(enhanced_packet, body);
}

void PcapngWriter::write_block(uint32_t type, Bytes body) {
  const auto size = static_cast<uint32_t>(body.size() + 12);
  Buffer block;
  append(block, type, size);
  append_padded(block, body);
  append(block, size);
  if (std::fwrite(block.data(), block.size(), 1, file_.get()) != 1 || std::fflush(file_.get()) != 0)
    fail_to_write(path_);
}

}  // namespace leasehold::leasectl
