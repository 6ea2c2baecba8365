// Stored bytes: a change, a batch of the journal, edits to a whole store, a dump for a backup, a
// cluster's log entry, or a commit of the log. The first byte chooses.

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "control/cluster/log_entry.h"
#include "lease-db/backup.h"
#include "lease-db/store/batch.h"
#include "lease-db/store/checksum.h"
#include "lease-db/store/commit.h"
#include "lease-db/store/failure.h"
#include "lease-db/store/page_check.h"
#include "tests/fuzz/fuzzer.h"

namespace leasehold::fuzz {
namespace {

enum class Parser : uint8_t { change, batch, file, dump, entry, segment, commit, count_ };

constexpr size_t page_size = 4096;

void look_into(Change change, Bytes within) {
  const auto is_inside = [](Bytes part, Bytes whole) {
    return part.empty() || (part.begin() >= whole.begin() && part.end() <= whole.end());
  };
  require(is_inside(change.bytes(), within));
  require(parse_event(to_string(change.head().event)) == change.head().event);
  require(!to_string(change.head().state).empty());
  for (uint8_t tag = 0; tag < static_cast<uint8_t>(Attribute::count_); ++tag)
    require(is_inside(change.attribute(Attribute{tag}), change.bytes()));
}

// With its checksum made right, since no mutation would pass that.
void read_batch(Bytes input) {
  Buffer bytes(input.begin(), input.end());
  if (bytes.size() >= 4) store(bytes.data(), db::checksum(Bytes(bytes).subspan(4)));
  try {
    db::Batch(bytes).for_each([&](Seq, Change change) {
      look_into(change, bytes);
      return true;
    });
  } catch (const db::Corruption&) {
    // A clear refusal.
  }
}

Buffer encoded(const db::Commit& commit) {
  Buffer body(commit.encoded_size());
  commit.encode(body.data());
  return body;
}

void read_commit(Bytes body) {
  try {
    const db::Commit commit = db::Commit::decode(1, body);
    const db::Commit again = db::Commit::decode(1, encoded(commit));
    require(again.batch == commit.batch && again.documents.all() == commit.documents.all());
  } catch (const Error&) {
    // A clear refusal.
  }
}

// An edit is four bytes: a page, two for a place in it, and what to add to the byte there. An
// incomplete edit cuts the file at its page.
Buffer edited_store(Bytes edits) {
  static const std::string sound = read_source("tests/lease-db/format-1.mdb");
  Buffer file(bytes_of(sound).begin(), bytes_of(sound).end());
  for (; edits.size() >= 4; edits = edits.subspan(4))
    file[(edits[0] * page_size + load_be16(&edits[1]) % page_size) % file.size()] += edits[3];
  if (edits.size() == 1) file.resize(std::min(file.size(), edits[0] * page_size));
  return file;
}

struct Directory {
  Directory() { require(mkdtemp(path.data()) != nullptr); }
  ~Directory() { std::filesystem::remove_all(path); }

  std::string path = "/dev/shm/leasehold-fuzz-XXXXXX";
};

void use_store(const std::string& directory) {
  Store store(directory, {.journal_bytes = 1 << 20, .row_bytes = 1 << 20});
  store.scan_rows(Range::everything(), [&](Seq, Change row) {
    store.stage(row);
    return true;
  });
  std::ignore = store.scan_events(store.oldest() - 1, [](Seq, Stamp, Change) { return true; });
  store.scan_documents("", [](std::string_view, std::string_view) {});
  store.stage_document("config", std::nullopt);
  std::ignore = store.commit(store.last_stamp()) && store.close();
}

// LMDB trusts whatever passes the check, so none of that may crash it, in reading or in writing.
void open_store(const Buffer& file) {
  try {
    db::check_pages(file);
    const Directory directory;
    require(!(std::ofstream(directory.path + "/data.mdb") << text_of(file)).flush().fail());
    use_store(directory.path);
  } catch (const Error&) {
    // A clear refusal.
  }
}

void write_backup(Bytes dump) {
  try {
    const Directory directory;
    BackupWriter backup(directory.path + "/backup");
    backup.add(dump);
    backup.finish();
  } catch (const Error&) {
    // A clear refusal.
  }
}

Buffer dump_of(Change change) {
  const Directory directory;
  Store store(directory.path);
  store.stage(change);
  store.stage_document("config", "text");
  require(store.commit({}));
  Buffer dump{static_cast<uint8_t>(Parser::dump)};
  store.dump([&](Bytes piece) {
    dump.insert(dump.end(), piece.begin(), piece.end());
    return true;
  });
  return dump;
}

void read_segment(std::string_view segment) {
  const auto look_at = [](Seq, Change change) {
    look_into(change, change.bytes());
    return true;
  };
  try {
    cluster::LogEntryReader().take(segment, {[](Stamp) {}, look_at, [](auto, auto) {}});
  } catch (const cluster::BadLogEntry&) {
    // A clear refusal.
  }
}

}  // namespace

void run(Bytes input) {
  switch (Parser(take_byte(input) % static_cast<uint8_t>(Parser::count_))) {
    case Parser::change:
      if (const auto change = Change::checked(input)) look_into(*change, input);
      return;
    case Parser::batch: return read_batch(input);
    case Parser::commit: return read_commit(input);
    case Parser::dump: return write_backup(input);
    case Parser::entry: return read_segment('\3' + cluster::compressed(text_of(input)));
    case Parser::segment: return read_segment(text_of(input));
    default: return open_store(edited_store(input));
  }
}

std::vector<Buffer> seeds() {
  std::array<uint8_t, max_change_size> out{};
  ChangeWriter writer(out.data(), {.address = Address::v4(1), .state = State::active});
  writer.add(Attribute::hostname, bytes_of("node-1"));
  const Change change = writer.finish();
  const Buffer batch = db::Batch::encode(1, 1, {}, change.bytes());

  std::vector<Buffer> all = {seed_for(Parser::change, text_of(change.bytes())),
                             seed_for(Parser::batch, text_of(batch))};
  cluster::LogEntryWriter entry;
  entry.add_stamp({1, 1});
  entry.add_changes(1, change.bytes());
  entry.add_document("host/a", "{}");
  entry.add_document("host/b", std::nullopt);
  const std::string segment = entry.take_segments().front();
  all.insert(all.end(), {dump_of(change), seed_for(Parser::segment, segment),
                         seed_for(Parser::entry, cluster::decompressed(segment.substr(1)))});
  db::Commit commit{.batch = batch};
  commit.documents.set("host/a", "{}");
  commit.documents.set("host/b", std::nullopt);
  all.push_back(seed_for(Parser::commit, text_of(encoded(commit))));
  // The place is that of a page's count of nodes.
  const auto pages = static_cast<uint8_t>(edited_store({}).size() / page_size);
  for (uint8_t page = 0; page < pages; ++page)
    all.push_back({static_cast<uint8_t>(Parser::file), page, 0, 12, 0});
  return all;
}

}  // namespace leasehold::fuzz
