#include "lease-db/store/page_check.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <atomic>
#include <bit>
#include <memory>

#include "lease-db/store/failure.h"

namespace leasehold::db {
namespace {

// The layout of LMDB's data version 1 on a 64-bit machine.
struct PageHead {
  uint64_t number;
  uint16_t unused;
  uint16_t kind;
  uint16_t lower;  // the end of the nodes' offsets
  uint16_t upper;  // the start of the nodes

  bool operator==(const PageHead&) const = default;
};

struct NodeHead {
  uint32_t size;   // of a leaf's value; in a branch, the low half of the child's page
  uint16_t flags;  // in a branch, the rest of the child's page
  uint16_t key_size;
};

struct Tree {
  uint32_t page_size;  // in the tree of free pages only
  uint16_t flags;
  uint16_t depth;
  std::array<uint64_t, 3> page_counts;
  uint64_t entries;
  uint64_t root;

  bool operator==(const Tree&) const = default;
};

struct MetaPage {
  PageHead head;
  uint32_t magic;
  uint32_t version;
  uint64_t map_address;
  uint64_t map_size;
  Tree free_pages;
  Tree tables;
  uint64_t last_page;
  uint64_t transaction;

  bool operator==(const MetaPage&) const = default;
};

constexpr uint32_t lmdb_magic = 0xbeefc0de;
constexpr uint16_t branch_page = 1, leaf_page = 2, overflow_page = 4;
constexpr uint16_t value_overflows = 1, value_is_tree = 2;
constexpr uint16_t integer_keys = 8, tree_flags = 0x7e;
constexpr uint64_t no_page = ~uint64_t{0};
constexpr uint64_t meta_pages = 2;
constexpr unsigned max_depth = 32;

MetaPage meta_at(Bytes file, size_t offset) {
  if (file.size() < offset + sizeof(MetaPage)) throw Corruption("the file is cut short");
  const auto meta = load<MetaPage>(&file[offset]);
  const uint32_t page_size = meta.free_pages.page_size;
  if (meta.magic != lmdb_magic || meta.version != 1 || !std::has_single_bit(page_size) ||
      page_size < 512 || (offset != 0 && page_size != offset)) {
    throw Corruption("the file does not begin as an LMDB database does");
  }
  return meta;
}

// Commits alternate between the two meta pages.
MetaPage current_meta(Bytes file) {
  const auto read_both = [&] {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    const MetaPage first = meta_at(file, 0);
    return std::array{first, meta_at(file, first.free_pages.page_size)};
  };
  auto both = read_both();
  // A commit may be writing one of them.
  for (auto again = read_both(); again != both; again = read_both()) both = again;
  const auto& [even, odd] = both;
  if (even.transaction == odd.transaction + 1) return even;
  if (odd.transaction == even.transaction + 1) return odd;
  throw Corruption("the file's two headers disagree");
}

// No page may be reached twice, whether from a table or from the list of free pages.
class Walk {
 public:
  Walk(Bytes file, const MetaPage& meta)
      : file_(file), meta_(meta), page_size_(meta_.free_pages.page_size) {
    // The last pages may be free and never written, but each is then listed in the file.
    if (meta_.last_page > file.size() / sizeof(uint64_t)) throw Corruption("the file is cut short");
    reached_.resize(meta_.last_page + 1);
  }

  void run() {
    walk_tree(meta_.free_pages, Values::page_lists);
    walk_tree(meta_.tables, Values::trees);
  }

 private:
  enum class Values : uint8_t { page_lists, trees, opaque };

  static void require(bool sound, uint64_t page) {
    if (!sound) throw Corruption(fmt::format("page {} of the file is overwritten", page));
  }

  void reach(uint64_t page, uint64_t from) {
    require(page >= meta_pages && page < reached_.size() && !reached_[page], from);
    reached_[page] = true;
  }

  Bytes take_pages(uint64_t first, uint64_t count, uint16_t kind) {
    for (uint64_t index = 0; index < count; ++index) reach(first + index, first);
    if ((first + count) * page_size_ > file_.size()) throw Corruption("the file is cut short");
    const auto head = load<PageHead>(&file_[first * page_size_]);
    require(head.number == first && head.kind == kind, first);
    return file_.subspan(first * page_size_, count * page_size_);
  }

  void walk_tree(const Tree& tree, Values values) {
    const uint16_t flags = values == Values::page_lists ? integer_keys : 0;
    require(tree.depth <= max_depth && (tree.flags & tree_flags) == flags, tree.root);
    const uint64_t entries = tree.root == no_page ? 0 : walk_page(tree.root, tree.depth, values);
    require(entries == tree.entries, tree.root);
  }

  // Returns the number of entries below the page.
  uint64_t walk_page(uint64_t number, unsigned depth, Values values) {
    const Bytes page = take_pages(number, 1, depth > 1 ? branch_page : leaf_page);
    const auto head = load<PageHead>(page.data());
    require(sizeof head < head.lower && head.lower <= head.upper && head.upper <= page.size(),
            number);
    uint64_t entries = 0;
    for (size_t slot = sizeof head; slot + 2 <= head.lower; slot += 2) {
      const size_t at = load<uint16_t>(&page[slot]);
      require(at >= head.upper && at + sizeof(NodeHead) <= page.size(), number);
      const auto node = load<NodeHead>(&page[at]);
      const size_t value_at = at + sizeof node + node.key_size;
      require(value_at <= page.size(), number);
      if (depth > 1) {
        entries += walk_page(uint64_t{node.flags} << 32 | node.size, depth - 1, values);
      } else {
        require(((node.flags & value_is_tree) != 0) == (values == Values::trees), number);
        walk_value(value_of(node, page.subspan(value_at), number), values, number);
        ++entries;
      }
    }
    return entries;
  }

  Bytes value_of(NodeHead node, Bytes rest, uint64_t page) {
    require(node.flags <= value_is_tree, page);
    if (node.flags == value_overflows) {
      require(rest.size() >= sizeof(uint64_t), page);
      rest = take_overflow(load<uint64_t>(rest.data()));
    }
    require(node.size <= rest.size(), page);
    return rest.first(node.size);
  }

  Bytes take_overflow(uint64_t first) {
    if (first >= file_.size() / page_size_) throw Corruption("the file is cut short");
    const auto count = load<uint32_t>(&file_[first * page_size_ + offsetof(PageHead, lower)]);
    require(count > 0, first);
    return take_pages(first, count, overflow_page).subspan(sizeof(PageHead));
  }

  void walk_value(Bytes value, Values values, uint64_t page) {
    if (values == Values::trees) {
      require(value.size() == sizeof(Tree), page);
      walk_tree(load<Tree>(value.data()), Values::opaque);
    } else if (values == Values::page_lists) {
      const size_t words = value.size() / sizeof(uint64_t);
      require(words > 0 && load<uint64_t>(value.data()) < words, page);
      for (uint64_t index = load<uint64_t>(value.data()); index > 0; --index) {
        reach(load<uint64_t>(&value[index * sizeof(uint64_t)]), page);
      }
    }
  }

  Bytes file_;
  MetaPage meta_;
  uint64_t page_size_;
  std::vector<bool> reached_;
};

size_t size_of(int descriptor) {
  struct stat status{};
  check(fstat(descriptor, &status) == 0 ? 0 : errno, "measure the database's file");
  if (!S_ISREG(status.st_mode)) throw Corruption("it is not a regular file");
  if (status.st_size == 0) throw Corruption("the file is empty");
  return status.st_size;
}

template <class Action>
auto with_map(int descriptor, Action action) {
  const size_t size = size_of(descriptor);
  void* start = mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor, 0);
  check(start != MAP_FAILED ? 0 : errno, "map the database's file");
  const auto unmap = [size](void* mapped) { munmap(mapped, size); };
  const std::unique_ptr<void, decltype(unmap)> mapping(start, unmap);
  return action(Bytes(static_cast<const uint8_t*>(start), size));
}

}  // namespace

void check_pages(Bytes file) { Walk(file, current_meta(file)).run(); }

// The second map covers whatever the file had grown to when its header was read.
void check_file(int descriptor) {
  const MetaPage meta = with_map(descriptor, current_meta);
  with_map(descriptor, [&](Bytes file) { Walk(file, meta).run(); });
}

}  // namespace leasehold::db
