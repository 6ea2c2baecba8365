#include "control/cluster/log_entry.h"

#include <zstd.h>

#include <utility>

#include "control/cluster/change_columns.h"

namespace leasehold::cluster {
namespace {

// A segment's first byte.
constexpr char begins_entry = 1;
constexpr char ends_entry = 2;

// Fewer changes compress better as they are.
constexpr size_t least_column_bytes = 4 << 10;
constexpr uint64_t max_entry_bytes = uint64_t{2} << 30;

enum class Item : uint8_t { stamp, changes, document, erasure, columns };

template <class T>
void append(std::string& out, T value) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void append_sized(std::string& out, std::string_view bytes) {
  append(out, static_cast<uint32_t>(bytes.size()));
  out += bytes;
}

[[noreturn]] void damaged() { throw BadLogEntry("it is damaged, or from a newer Leasehold"); }

class Unpacker {
 public:
  explicit Unpacker(std::string_view plain) : rest_(plain) {}

  void visit_all(const LogEntryVisitor& visit) {
    while (!rest_.empty()) {
      switch (number<Item>()) {
        case Item::stamp: visit.stamp({number<int64_t>(), number<Seconds>()}); break;
        case Item::changes: visit_changes(visit); break;
        case Item::document: visit_document(visit); break;
        case Item::erasure: visit.document(sized(), std::nullopt); break;
        case Item::columns: visit_columns(visit); break;
        default: damaged();
      }
    }
  }

 private:
  std::string_view take(size_t size) {
    if (size > rest_.size()) damaged();
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }
  template <class T>
  T number() {
    return load<T>(bytes_of(take(sizeof(T))).data());
  }
  std::string_view sized() { return take(number<uint32_t>()); }

  void visit_changes(const LogEntryVisitor& visit) {
    const auto first = number<Seq>();
    visit_run(visit, first, bytes_of(sized()));
  }

  void visit_columns(const LogEntryVisitor& visit) {
    const auto first = number<Seq>();
    const std::optional<Buffer> changes = from_columns(bytes_of(sized()));
    if (!changes) damaged();
    visit_run(visit, first, *changes);
  }

  static void visit_run(const LogEntryVisitor& visit, Seq seq, Bytes changes) {
    while (!changes.empty()) {
      const std::optional<Change> change = Change::checked(changes);
      if (!change) damaged();
      visit.change(seq++, *change);
      changes = changes.subspan(change->bytes().size());
    }
  }

  void visit_document(const LogEntryVisitor& visit) {
    const std::string_view key = sized();
    visit.document(key, sized());
  }

  std::string_view rest_;
};

}  // namespace

std::string compressed(std::string_view plain) {
  thread_local const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(),
                                                                                ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string frame(ZSTD_compressBound(plain.size()), '\0');
  const size_t size =
      ZSTD_compress2(context.get(), frame.data(), frame.size(), plain.data(), plain.size());
  if (ZSTD_isError(size) != 0) throw Error(std::string("zstd: ") + ZSTD_getErrorName(size));
  frame.resize(size);
  return frame;
}

// It grows with what comes out, so that a damaged header cannot ask for gigabytes.
std::string decompressed(std::string_view frame) {
  thread_local const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(),
                                                                                ZSTD_freeDCtx);
  ZSTD_DCtx_reset(context.get(), ZSTD_reset_session_only);
  std::string plain(8 * frame.size(), '\0');
  ZSTD_inBuffer in{frame.data(), frame.size(), 0};
  for (size_t filled = 0;; plain.resize(2 * plain.size())) {
    ZSTD_outBuffer out{plain.data(), plain.size(), filled};
    const size_t left = ZSTD_decompressStream(context.get(), &out, &in);
    filled = out.pos;
    if (left == 0 && in.pos == in.size) return plain.erase(filled);
    if (ZSTD_isError(left) != 0 || left == 0 || filled < out.size || filled == 0 ||
        filled > max_entry_bytes)
      damaged();
  }
}

void LogEntryWriter::add_stamp(Stamp stamp) {
  append(plain_, Item::stamp);
  append(plain_, stamp.wall_ms);
  append(plain_, stamp.lease_time);
}

void LogEntryWriter::add_changes(Seq first, Bytes changes) {
  append(plain_, Item::changes);
  append(plain_, first);
  append_sized(plain_, text_of(changes));
}

void LogEntryWriter::add_columns(Seq first, Bytes changes) {
  if (changes.size() < least_column_bytes) return add_changes(first, changes);
  append(plain_, Item::columns);
  append(plain_, first);
  append_sized(plain_, text_of(in_columns(changes)));
}

void LogEntryWriter::add_document(std::string_view key, std::optional<std::string_view> value) {
  append(plain_, value ? Item::document : Item::erasure);
  append_sized(plain_, key);
  if (value) append_sized(plain_, *value);
}

std::vector<std::string> LogEntryWriter::take_segments() {
  const std::string frame = compressed(plain_);
  plain_.clear();
  std::vector<std::string> segments;
  for (size_t at = 0; at < frame.size(); at += max_segment_bytes)
    segments.push_back('\0' + frame.substr(at, max_segment_bytes));
  segments.front()[0] |= begins_entry;
  segments.back()[0] |= ends_entry;
  return segments;
}

bool LogEntryReader::take(std::string_view segment, const LogEntryVisitor& visit) {
  if (segment.empty()) damaged();
  if ((segment[0] & begins_entry) != 0) gathered_.clear();
  gathered_ += segment.substr(1);
  if ((segment[0] & ends_entry) == 0) return false;
  Unpacker(decompressed(std::exchange(gathered_, {}))).visit_all(visit);
  return true;
}

}  // namespace leasehold::cluster
