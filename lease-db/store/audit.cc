#include "lease-db/store/audit.h"

#include <absl/container/flat_hash_map.h>
#include <absl/numeric/int128.h>
#include <fcntl.h>
#include <fmt/core.h>

#include "base/descriptor.h"
#include "lease-db/store/checksum.h"
#include "lease-db/store/directory.h"
#include "lease-db/store/failure.h"
#include "lease-db/store/page_check.h"

namespace leasehold::db {
namespace {

// It judges the store as of `start_`, in short transactions. So it may find that old batches have
// been trimmed and that rows are newer, but nothing else may differ.
class Audit {
 public:
  explicit Audit(Contents& contents) : contents_(contents) {}

  StoreSummary run() {
    begin();
    check_journal();
    check_rows();
    contents_.queue.await(schema_.log_state(schema_.read()).checkpoint);
    const CommitQueue::Tip tip = contents_.queue.tip();
    check_log(tip.commit);
    check_leases(tip.head);
    contents_.scan_documents("", [&](std::string_view, std::string_view) { ++summary_.documents; });
    summary_.head = tip.head;
    summary_.events = tip.head + 1 - first_;
    summary_.last_commit = tip.stamp;
    return summary_;
  }

 private:
  struct LastChange {
    Seq seq;
    uint32_t checksum;
    bool is_pending;
  };

  void begin() {
    const Transaction transaction = schema_.read();
    start_ = schema_.progress(transaction);
    const auto oldest = Cursor(transaction, schema_.journal).seek({});
    first_ = oldest ? Batch(oldest->value).head().first : start_.head + 1;
    if (start_.compacted > start_.pass_last || start_.pass_last > start_.head)
      throw Corruption("its progress record contradicts itself");
    if (first_ > start_.compacted + 1)
      throw Corruption("the journal has lost changes that were not yet compacted into rows");
  }

  void check_journal() {
    Seq next = first_;
    uint64_t bytes = 0;
    const Seq first_at_start = first_;
    journal_.scan(first_ - 1, start_.head, [&](const Batch& batch) {
      if (batch.head().first > start_.head) return false;
      if (batch.head().first != next) skip_trimmed(next, batch.head().first);
      note_changes(batch);
      bytes += batch.bytes().size();
      next = batch.head().last() + 1;
      return true;
    });
    if (next != start_.head + 1) skip_trimmed(next, start_.head + 1);
    if (first_ == first_at_start && bytes != start_.journal_bytes)
      throw Corruption("the journal is not of the size that its progress record gives");
  }

  void skip_trimmed(Seq expected, Seq found) {
    if (found < expected) throw Corruption(fmt::format("the journal has event {} twice", found));
    if (journal_.oldest() < found)
      throw Corruption(fmt::format("the journal has lost events {} to {}", expected, found - 1));
    first_ = found;
    last_changes_.clear();
  }

  void note_changes(const Batch& batch) {
    batch.for_each([&](Seq seq, Change change) {
      const ChangeHead head = change.head();
      if (head.state != State::none) {
        last_changes_[absl::uint128(head.address.bits())] = {seq, checksum(change.bytes()),
                                                             start_.is_pending(seq, head)};
      }
      return true;
    });
  }

  void check_rows() {
    std::optional<Address> previous;
    Seq newest = 0;
    rows_.scan(Range::everything(), [&](Seq seq, Change row) {
      const Address address = row.head().address;
      if (previous && address <= *previous) fail(address, "is out of order");
      previous = address;
      newest = std::max(newest, seq);
      compare_with_journal(seq, row);
      return true;
    });
    if (newest > schema_.progress().head)
      throw Corruption(fmt::format("a row is of event {}, which has not happened", newest));
    for (const auto& [bits, last] : last_changes_) {
      if (!last.is_pending) fail(Address(Uint128(bits)), "is missing");
    }
  }

  void compare_with_journal(Seq seq, Change row) {
    const Address address = row.head().address;
    const auto found = last_changes_.extract(absl::uint128(address.bits()));
    if (seq > start_.head) return;
    if (!found || seq > found.mapped().seq) {
      if (seq >= first_) fail(address, fmt::format("is not what event {} says", seq));
      return;
    }
    const LastChange& last = found.mapped();
    if (seq == last.seq ? checksum(row.bytes()) != last.checksum : !last.is_pending)
      fail(address, fmt::format("is not what event {} says", last.seq));
  }

  // The file must have each commit up to `last` that the database has not taken meanwhile.
  void check_log(uint64_t last) {
    const LogState before = schema_.log_state(schema_.read());
    if (!before.is_in_use()) return;
    std::map<uint64_t, Buffer> records;
    try {
      records = contents_.log.read(before);
    } catch (const Corruption&) {
      if (schema_.log_state(schema_.read()).salt == before.salt) throw;
    }
    const LogState after = schema_.log_state(schema_.read());
    for (uint64_t number = after.checkpoint + 1; number <= last; ++number) {
      if (!records.contains(number)) throw LogCorruption(fmt::format("has lost commit {}", number));
    }
  }

  // In address order, a lease that overlaps an earlier one begins within it.
  void check_leases(Seq last) {
    const Range everything = Range::everything();
    std::optional<Range> previous;
    contents_.scan_rows({&everything, 1}, [&](Seq seq, Change row) {
      const ChangeHead head = row.head();
      ++summary_.rows;
      if (!head.is_lease()) return true;
      ++summary_.leases;
      if (seq > last) return true;
      if (previous && previous->contains(head.address)) {
        throw Corruption(fmt::format("the leases of {} and {} overlap", to_string(previous->first),
                                     to_string(head.address)));
      }
      previous = extent_of(head);
      return true;
    });
  }

  static Range extent_of(const ChangeHead& head) {
    if (head.prefix_length == 0) return {head.address, head.address};
    if (head.address.is_v4() || head.prefix_length > 128) fail(head.address, "is no prefix");
    return Prefix{head.address, head.prefix_length}.range();
  }

  [[noreturn]] static void fail(Address address, std::string_view fault) {
    throw Corruption(fmt::format("the row of {} {}", to_string(address), fault));
  }

  Contents& contents_;
  const Schema& schema_ = contents_.schema;
  const Journal& journal_ = contents_.journal;
  const Rows& rows_ = contents_.rows;
  Progress start_;
  Seq first_ = 0;  // from which every event has been seen
  absl::flat_hash_map<absl::uint128, LastChange> last_changes_;
  StoreSummary summary_;
};

}  // namespace

StoreSummary audit(Contents& contents) {
  {
    // Keeps the writer from reusing the pages that are being walked.
    const Transaction reader = contents.schema.read();
    check_file(contents.schema.environment.descriptor());
  }
  return Audit(contents).run();
}

void read_file(const std::string& path, const std::function<void(Contents&)>& read) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  check(file ? 0 : errno, "open it");
  check_file(file.get());
  const auto open_log = [&](const LogState& state) {
    if (!state.is_in_use()) return Descriptor();
    const auto beside = std::filesystem::path(path).replace_filename(log_file);
    Descriptor log(open(beside.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    check(log || errno == ENOENT ? 0 : errno, "open its log data.wal");
    return log;
  };
  // LMDB widens the map to the size of the data.
  Contents contents(Environment(path, MDB_RDONLY | MDB_NOSUBDIR | MDB_NOLOCK | MDB_NOTLS, 1),
                    open_log, {});
  read(contents);
}

StoreSummary audit_file(const std::string& path) {
  StoreSummary summary;
  read_file(path, [&](Contents& contents) { summary = Audit(contents).run(); });
  return summary;
}

}  // namespace leasehold::db
