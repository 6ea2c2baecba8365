#include "lease-db/store/log_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "lease-db/store/checksum.h"
#include "lease-db/store/failure.h"

namespace leasehold::db {
namespace {

// The label is a record of number 0, with no body.
struct LogRecordHead {
  uint32_t checksum;  // of the rest of the head, and the body
  uint32_t body_size;
  uint64_t salt;
  uint64_t number;
};

constexpr uint64_t buffer_bytes = 1 << 20;

uint64_t whole_blocks(uint64_t bytes) {
  return (bytes + LogFile::block_bytes - 1) / LogFile::block_bytes * LogFile::block_bytes;
}

uint32_t record_checksum(const uint8_t* record, size_t body_size) {
  return checksum(Bytes(record, sizeof(LogRecordHead) + body_size).subspan(sizeof(uint32_t)));
}

// Puts a head before the body that is in `record`, and zeros after it.
Bytes checksummed(uint8_t* record, LogRecordHead head) {
  const size_t size = sizeof head + head.body_size;
  store(record, head);
  store(record, record_checksum(record, head.body_size));
  std::memset(record + size, 0, whole_blocks(size) - size);
  return {record, whole_blocks(size)};
}

std::optional<LogRecordHead> sound_head(Bytes blocks, uint64_t salt) {
  const auto head = load<LogRecordHead>(blocks.data());
  if (head.salt != salt || head.body_size > blocks.size() - sizeof head) return std::nullopt;
  if (head.checksum != record_checksum(blocks.data(), head.body_size)) return std::nullopt;
  return head;
}

// False if that changes nothing.
bool set_direct(int file, bool is_direct) {
  const int flags = fcntl(file, F_GETFL);
  const int wanted = is_direct ? flags | O_DIRECT : flags & ~O_DIRECT;
  return wanted != flags && fcntl(file, F_SETFL, wanted) == 0;
}

// Calls move(bytes done), a read or a write, until all are done.
template <class Move>
void transfer(int file, size_t size, std::string_view action, Move move) {
  for (size_t done = 0; done < size;) {
    const ssize_t moved = move(done);
    const int code = moved < 0 ? errno : moved == 0 ? EIO : 0;
    // Some file systems take the flag, and then ask for a coarser alignment.
    if (code == EINTR || (code == EINVAL && set_direct(file, false))) continue;
    check(code, action);
    done += moved;
  }
}

}  // namespace

LogFile::LogFile(Descriptor file) : file_(std::move(file)), buffer_(allocate(buffer_bytes)) {
  if (file_) set_direct(file_.get(), true);
}

LogFile::Blocks LogFile::allocate(uint64_t bytes) {
  Blocks blocks(static_cast<uint8_t*>(std::aligned_alloc(block_bytes, bytes)));
  if (!blocks) throw std::bad_alloc();
  return blocks;
}

uint64_t LogFile::size() const {
  struct stat status{};
  check(fstat(file_.get(), &status) == 0 ? 0 : errno, "measure data.wal");
  return status.st_size / block_bytes * block_bytes;
}

uint64_t LogFile::room_for(const Commit& commit) {
  return whole_blocks(sizeof(LogRecordHead) + commit.encoded_size());
}

void LogFile::write_label(uint64_t salt) { write(0, checksummed(buffer_.get(), {.salt = salt})); }

void LogFile::write_record(uint64_t offset, uint64_t salt, const Commit& commit) {
  const Blocks large = room_for(commit) > buffer_bytes ? allocate(room_for(commit)) : nullptr;
  uint8_t* const record = large ? large.get() : buffer_.get();
  commit.encode(record + sizeof(LogRecordHead));
  write(offset, checksummed(record, {.body_size = static_cast<uint32_t>(commit.encoded_size()),
                                     .salt = salt,
                                     .number = commit.number}));
}

void LogFile::write_zeros(uint64_t from, uint64_t to) const {
  const uint64_t stride = std::min(to - from, buffer_bytes);
  const Blocks zeros = allocate(stride);
  std::memset(zeros.get(), 0, stride);
  for (; from < to; from += stride) write(from, {zeros.get(), std::min(stride, to - from)});
}

// The file is open with O_DSYNC.
void LogFile::write(uint64_t offset, Bytes blocks) const {
  transfer(file_.get(), blocks.size(), "write data.wal", [&](size_t done) {
    return pwrite(file_.get(), &blocks[done], blocks.size() - done,
                  static_cast<off_t>(offset + done));
  });
}

void LogFile::sync() const { check(fdatasync(file_.get()) == 0 ? 0 : errno, "sync data.wal"); }

std::map<uint64_t, Buffer> LogFile::read(const LogState& state) const {
  if (!file_) throw LogCorruption("is missing, and the server had not stopped cleanly");
  const uint64_t bytes = whole_blocks(std::max(state.bytes, block_bytes));
  if (size() < bytes) throw LogCorruption("is cut short");
  const Blocks blocks = allocate(bytes);
  transfer(file_.get(), bytes, "read data.wal", [&](size_t done) {
    return pread(file_.get(), &blocks[done], bytes - done, static_cast<off_t>(done));
  });
  const Bytes all(blocks.get(), bytes);
  if (!sound_head(all, state.salt))
    throw LogCorruption("is overwritten, or is of another store or another time");
  std::map<uint64_t, Buffer> records;
  for (uint64_t at = block_bytes; at < bytes; at += block_bytes) {
    if (load<LogRecordHead>(&all[at]).number <= state.checkpoint) continue;
    if (const auto head = sound_head(all.subspan(at), state.salt)) {
      const Bytes body = all.subspan(at + sizeof *head, head->body_size);
      records[head->number].assign(body.begin(), body.end());
    }
  }
  return records;
}

}  // namespace leasehold::db
