#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "base/error.h"
#include "lease-db/store.h"

#define EXPECT_MENTIONS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

namespace leasehold {

class TemporaryDirectory {
 public:
  TemporaryDirectory() : path_(testing::TempDir() + "leasehold-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw Error("cannot create " + path_);
  }
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory() { std::filesystem::remove_all(path_); }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

// The text of the Error that `action` throws.
template <class Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(no error)";
}

inline std::string bytes_in(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path).rdbuf();
  return bytes.str();
}

using Attributes = std::map<Attribute, std::string>;

inline std::string encoded(const ChangeHead& head, const Attributes& attributes = {}) {
  std::array<uint8_t, max_change_size> out{};
  ChangeWriter writer(out.data(), head);
  for (const auto& [attribute, value] : attributes) writer.add(attribute, bytes_of(value));
  return std::string(text_of(writer.finish().bytes()));
}

inline Change view(const std::string& change) { return Change(bytes_of(change).data()); }

// 10.0.0.0 + number
inline Address nth_address(uint32_t number) { return Address::v4(0x0a000000 + number); }

class StoreFixture : public testing::Test {
 protected:
  struct Row {
    Seq seq;
    std::string change;
    bool operator==(const Row&) const = default;
  };
  using Rows = std::map<Address, Row>;

  StoreFixture() { reopen(); }

  // As after a crash, unless the store was closed.
  void reopen(StoreOptions options = {}) {
    store.reset();
    store.emplace(directory, options);
  }

  void stage(const ChangeHead& head, const Attributes& attributes = {}) {
    store->stage(view(encoded(head, attributes)));
  }
  void grant(uint32_t number, const Attributes& attributes = {}) {
    stage({.address = nth_address(number), .ends = 5000, .state = State::active}, attributes);
  }
  void grant_many(uint32_t first, uint32_t count) {
    for (uint32_t number = first; number < first + count; ++number) grant(number);
  }
  // As a server's two threads would, if each had one turn.
  void commit() {
    commit_without_upkeep();
    if (store->needs_upkeep(now)) upkeep();
  }
  void commit_without_upkeep() { ASSERT_TRUE(store->commit(now)); }
  void upkeep() { ASSERT_TRUE(store->upkeep(now)); }
  void pass(Seconds seconds) { now = {now.wall_ms + seconds * 1000L, now.lease_time + seconds}; }
  void rest() {
    pass(2);
    while (store->needs_upkeep(now)) ASSERT_TRUE(store->upkeep(now));
  }

  Rows rows(std::vector<Range> ranges = {Range::everything()}) const {
    Rows found;
    store->scan_rows(ranges, [&](Seq seq, Change change) {
      const Address address = change.head().address;
      EXPECT_TRUE(found.empty() || found.rbegin()->first < address);
      found[address] = {seq, std::string(text_of(change.bytes()))};
      return true;
    });
    return found;
  }

  TemporaryDirectory temporary;
  std::string directory = temporary.path() + "/var/data";
  Stamp now{1'000'000, 1000};
  std::optional<Store> store;
};

}  // namespace leasehold
