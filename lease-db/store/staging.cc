#include "lease-db/store/staging.h"

#include "base/error.h"

namespace leasehold::db {
namespace {

constexpr size_t max_staged_batch_bytes = size_t{1} << 30;
// An import is no reason to hold its memory for ever.
constexpr size_t max_kept_bytes = 16 << 20;

bool is_partial(Change change) { return (change.head().flags & change_flag::partial) != 0; }

using Attributes = std::array<Bytes, static_cast<size_t>(Attribute::count_)>;

void fill_gaps(Attributes& attributes, Change change) {
  for (Bytes rest = change.bytes().subspan(sizeof(ChangeHead)); !rest.empty();
       rest = rest.subspan(2 + size_t{rest[1]})) {
    if (rest[0] < attributes.size() && attributes[rest[0]].empty())
      attributes[rest[0]] = rest.subspan(2, rest[1]);
  }
}

Change completed(Change partial, std::optional<Change> previous, uint8_t* out) {
  ChangeHead head = partial.head();
  head.flags &= ~change_flag::partial;
  if (!head.mac && previous) head.mac = previous->head().mac;
  Attributes attributes;
  fill_gaps(attributes, partial);
  if (previous) fill_gaps(attributes, *previous);
  ChangeWriter writer(out, head);
  for (size_t tag = 0; tag < attributes.size(); ++tag)
    writer.add(static_cast<Attribute>(tag), attributes[tag]);
  return writer.finish();
}

// Returns its offset.
size_t append(Buffer& out, Change change) {
  const Bytes bytes = change.bytes();
  out.insert(out.end(), bytes.begin(), bytes.end());
  return out.size() - bytes.size();
}

}  // namespace

void Staging::add(Bytes changes) {
  if (changes_.size() > max_staged_batch_bytes)
    throw Error("over 1 GiB of changes wait for one commit");
  for_each_change(changes, [&](Change change) {
    ++count_;
    if (is_partial(change)) partials_.push_back(change.head().address);
  });
  changes_.insert(changes_.end(), changes.begin(), changes.end());
}

void Staging::clear() {
  if (changes_.capacity() > max_kept_bytes) {
    changes_ = Buffer();
    completed_ = Buffer();
  }
  changes_.clear();
  count_ = 0;
  documents_ = {};
  partials_.clear();
}

Bytes Staging::changes() {
  if (!partials_.empty()) complete_partials();
  return changes_;
}

// `completed_` begins with the rows that were looked up, and the completed batch follows them.
void Staging::complete_partials() {
  look_up_previous();
  const auto batch_offset = std::ssize(completed_);
  std::array<uint8_t, max_change_size> whole;
  for_each_change(changes_, [&](Change change) {
    const auto previous = previous_.find(change.head().address);
    if (is_partial(change)) {
      const size_t at = previous->second;
      change =
          completed(change, at != nowhere ? std::optional(Change(&completed_[at])) : std::nullopt,
                    whole.data());
    }
    const size_t offset = append(completed_, change);
    if (previous != previous_.end() && change.head().state != State::none)
      previous->second = offset;
  });
  changes_.assign(completed_.begin() + batch_offset, completed_.end());
  partials_.clear();
}

// The backlog is read first: what leaves it is in the rows by then.
void Staging::look_up_previous() {
  completed_.clear();
  previous_.clear();
  previous_.reserve(partials_.size());
  std::vector<Address> compacted;
  contents_.backlog.with_table([&](const Memtable& table) {
    std::array<std::optional<Row>, Memtable::group_size> found;
    for (std::span<const Address> rest = partials_; !rest.empty();) {
      const auto group = rest.first(std::min(rest.size(), found.size()));
      table.find(group, found);
      for (size_t at = 0; at < group.size(); ++at) {
        const std::optional<Row>& row = found[at];
        previous_[group[at]] = row ? append(completed_, row->change) : nowhere;
        if (!row) compacted.push_back(group[at]);
      }
      rest = rest.subspan(group.size());
    }
  });
  if (compacted.empty()) return;
  const Transaction transaction = contents_.schema.read();
  for (const Address address : compacted) {
    if (const auto row = contents_.rows.find(transaction, address))
      previous_[address] = append(completed_, row->change);
  }
}

std::shared_ptr<const Commit> Staging::take_commit(Stamp now) {
  const CommitQueue::Tip tip = contents_.queue.tip();
  Buffer batch = count_ != 0 ? Batch::encode(tip.head + 1, count_, now, changes()) : Buffer();
  return std::make_shared<const Commit>(Commit{tip.commit + 1, now, std::move(batch), documents_});
}

}  // namespace leasehold::db
