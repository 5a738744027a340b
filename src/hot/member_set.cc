#include "hot/member_set.h"

#include <algorithm>
#include <new>
#include <optional>
#include <span>
#include <utility>

#include "base/check.h"
#include "base/key_chunk.h"

namespace weir {
namespace {

constexpr std::size_t kMinItems = 2;
constexpr std::size_t kMaxItems = 64;
constexpr std::size_t kLookAhead = 16;

// In a leaf, a member. Above, a child whose members have no lower chunk, while those before it have
// no higher one. No key is copied: where chunks are equal, the child's lowest member decides.
struct Item {
  KeyChunk chunk;
  union {
    HotRow* row;
    MemberSet::Node* child;
  };
};

struct SoughtKey {
  KeyChunk chunk;
  std::string_view key;
};

}  // namespace

// Never empty. Its block grows and shrinks with it, so sparse nodes need no merging.
struct alignas(Item) MemberSet::Node : Arena::Block {
  Item* begin() { return reinterpret_cast<Item*>(this + 1); }
  Item* end() { return begin() + count; }
  std::size_t capacity() const {
    return std::min(kMaxItems, (size() - sizeof(Node)) / sizeof(Item));
  }
  bool is_leaf() const { return height == 0; }

  std::uint8_t height;
  std::uint8_t count = 0;
  std::uint8_t sorted = 0;  // In a leaf, so many at the front are in order.
};

// The work on the nodes for one key.
class MemberSet::Tree {
 public:
  Tree(const MemberSet& set, std::string_view key)
      : arena_(*set.arena_), probe_{KeyChunk::At(key, set.anchor_->key().size()), key} {}

  void Add(Node*& root, HotRow& row) {
    if (root == nullptr) root = NewNode(0, kMinItems, {});
    if (const std::optional<Item> right = Add(root, {probe_.chunk, {&row}}, /*is_last=*/true)) {
      const Item children[] = {{.child = root}, *right};
      root = NewNode(root->height + 1, kMinItems, children);
    }
  }

  // Null unless the row is a member.
  Item* Find(Node* node, const HotRow& row) const {
    while (!node->is_leaf()) node = ChildFor(*node)->child;
    return InLeaf(*node, row);
  }

  void Remove(Node*& node, const HotRow& row) {
    Item* const item = node->is_leaf() ? InLeaf(*node, row) : ChildFor(*node);
    WEIR_CHECK(item != nullptr);
    if (!node->is_leaf()) {
      Remove(item->child, row);
      if (item->child != nullptr) return;
    }
    if (item - node->begin() < node->sorted) --node->sorted;
    std::copy(item + 1, node->end(), item);
    if (--node->count == 0) {
      arena_.Free(std::exchange(node, nullptr));
    } else if (4 * node->count < node->capacity()) {
      Resize(node, 2 * std::size_t{node->count});
    }
  }

  // REQUIRES: the key is that of a member below `moving`.
  void Move(Node*& node, const Arena::Block& moving) {
    if (node == &moving) return Resize(node, node->capacity());
    WEIR_CHECK(!node->is_leaf());
    Move(ChildFor(*node)->child, moving);
  }

  bool Visit(Node& node, bool from_key, FunctionRef<bool(HotRow&)> visit) const {
    if (!node.is_leaf()) {
      for (Item* item = from_key ? ChildFor(node) : node.begin(); item != node.end(); ++item) {
        if (!Visit(*item->child, std::exchange(from_key, false), visit)) return false;
      }
      return true;
    }
    Sort(node);
    const std::span rest(from_key ? PlaceInLeaf(node) : node.begin(), node.end());
    for (const Item& item : rest.first(std::min(rest.size(), kLookAhead))) item.row->Prefetch();
    for (std::size_t i = 0; i < rest.size(); ++i) {
      if (i + kLookAhead < rest.size()) rest[i + kLookAhead].row->Prefetch();
      if (!visit(*rest[i].row)) return false;
    }
    return true;
  }

  bool VisitBackwards(Node& node, bool before_key, FunctionRef<bool(HotRow&)> visit) const {
    if (!node.is_leaf()) {
      for (Item* item = before_key ? ChildFor(node) + 1 : node.end(); item-- != node.begin();) {
        if (!VisitBackwards(*item->child, std::exchange(before_key, false), visit)) return false;
      }
      return true;
    }
    Sort(node);
    const std::span rest(node.begin(), before_key ? PlaceInLeaf(node) : node.end());
    for (const Item& item : rest.last(std::min(rest.size(), kLookAhead))) item.row->Prefetch();
    for (std::size_t i = rest.size(); i-- > 0;) {
      if (i >= kLookAhead) rest[i - kLookAhead].row->Prefetch();
      if (!visit(*rest[i].row)) return false;
    }
    return true;
  }

  // From the back, where no item has to move and no key is compared.
  static void TakeSome(Arena& arena, Node*& node, std::size_t& count,
                       FunctionRef<void(HotRow&)> take) {
    if (node->is_leaf()) {
      for (const Item& item : *node) item.row->Prefetch();
    }
    while (count > 0 && node->count > 0) {
      Item& last = node->end()[-1];
      if (node->is_leaf()) {
        --count;
        take(*last.row);
      } else {
        TakeSome(arena, last.child, count, take);
        if (last.child != nullptr) break;
      }
      node->sorted = std::min(node->sorted, --node->count);
    }
    if (node->count == 0) arena.Free(std::exchange(node, nullptr));
  }

 private:
  static void Sort(Node& leaf) {
    for (; leaf.sorted < leaf.count; ++leaf.sorted) {
      Item* const next = leaf.begin() + leaf.sorted;
      const Item item = *next;
      Item* const place = std::partition_point(leaf.begin(), next, [&](const Item& other) {
        return other.chunk != item.chunk ? other.chunk < item.chunk
                                         : other.row->key() < item.row->key();
      });
      std::copy_backward(place, next, next + 1);
      *place = item;
    }
  }

  static const HotRow& Lowest(Node* node) {
    while (!node->is_leaf()) node = node->begin()->child;
    Sort(*node);
    return *node->begin()->row;
  }

  static Item* InLeaf(Node& leaf, const HotRow& row) {
    Item* const item = std::ranges::find(leaf, &row, [](const Item& other) { return other.row; });
    return item != leaf.end() ? item : nullptr;
  }

  Item* ChildFor(Node& node) const {
    const auto starts_by_key = [&](const Item& item) {
      return item.chunk != probe_.chunk ? item.chunk < probe_.chunk
                                        : Lowest(item.child).key() <= probe_.key;
    };
    return std::partition_point(node.begin() + 1, node.end(), starts_by_key) - 1;
  }

  // REQUIRES: the leaf is sorted.
  Item* PlaceInLeaf(Node& leaf) const {
    return std::partition_point(leaf.begin(), leaf.end(), [&](const Item& item) {
      return item.chunk != probe_.chunk ? item.chunk < probe_.chunk : item.row->key() < probe_.key;
    });
  }

  // The next two return the node that has to follow, if `node` was split.
  std::optional<Item> Add(Node*& node, const Item& member, bool is_last) {
    if (!node->is_leaf()) {
      Item* const item = ChildFor(*node);
      const std::optional<Item> right =
          Add(item->child, member, is_last && item + 1 == node->end());
      return right ? Put(node, item + 1 - node->begin(), *right, is_last) : std::nullopt;
    }
    if (node->count == kMaxItems) {
      Sort(*node);
      return Put(node, PlaceInLeaf(*node) - node->begin(), member, is_last);
    }
    // Fragments of lists, queues, and rows from disk come in ascending order.
    const bool in_order =
        node->sorted == node->count && (node->count == 0 || node->end()[-1].chunk < member.chunk);
    Insert(node, node->count, member);
    if (in_order) ++node->sorted;
    return std::nullopt;
  }

  std::optional<Item> Put(Node*& node, std::size_t at, const Item& item, bool is_last) {
    if (node->count < kMaxItems) {
      Insert(node, at, item);
      return std::nullopt;
    }
    // Ascending keys leave full nodes behind.
    const bool appends = is_last && at == kMaxItems;
    const std::size_t stay = appends ? kMaxItems : kMaxItems / 2;
    Node* right = NewNode(node->height, kMaxItems, {node->begin() + stay, node->end()});
    node->count = static_cast<std::uint8_t>(stay);
    if (appends || at > stay) {
      Insert(right, at - stay, item);
    } else {
      Insert(node, at, item);
    }
    node->sorted = node->count;
    right->sorted = right->count;
    return Item{.chunk = right->begin()->chunk, .child = right};
  }

  void Insert(Node*& node, std::size_t at, const Item& item) {
    if (node->count == node->capacity()) Resize(node, std::min(2 * node->capacity(), kMaxItems));
    std::copy_backward(node->begin() + at, node->end(), node->end() + 1);
    node->begin()[at] = item;
    ++node->count;
  }

  Node* NewNode(int height, std::size_t capacity, std::span<const Item> items) {
    Arena::Block* const block = arena_.Allocate(sizeof(Node) + capacity * sizeof(Item), kNodeBlock);
    const Arena::Block header = *block;
    auto* node = new (block)
        Node{header, static_cast<std::uint8_t>(height), static_cast<std::uint8_t>(items.size())};
    std::ranges::copy(items, node->begin());
    return node;
  }

  void Resize(Node*& node, std::size_t capacity) {
    Node* const resized = NewNode(node->height, capacity, {node->begin(), node->end()});
    resized->sorted = node->sorted;
    arena_.Free(std::exchange(node, resized));
  }

  Arena& arena_;
  const SoughtKey probe_;
};

void MemberSet::Start(bool complete) {
  anchor_->mutable_row()[kFlagsAt] = 0;
  SetCover(complete ? Cover() : Cover{{}, ""});
  set_root(nullptr);
}

bool MemberSet::Contains(const HotRow& row) const {
  return !empty() && Tree(*this, row.key()).Find(root(), row) != nullptr;
}

void MemberSet::Add(HotRow& row) {
  Node* node = root();
  Tree(*this, row.key()).Add(node, row);
  set_root(node);
}

void MemberSet::Replace(const HotRow& row, HotRow& successor) {
  Item* const item = Tree(*this, row.key()).Find(root(), row);
  WEIR_CHECK(item != nullptr);
  item->row = &successor;
}

void MemberSet::Remove(const HotRow& row) {
  Node* node = root();
  Tree(*this, row.key()).Remove(node, row);
  while (node != nullptr && !node->is_leaf() && node->count == 1) {
    arena_->Free(std::exchange(node, node->begin()->child));
  }
  set_root(node);
}

void MemberSet::ForEachFrom(std::string_view key, FunctionRef<bool(HotRow&)> visit) const {
  if (!empty()) Tree(*this, key).Visit(*root(), /*from_key=*/true, visit);
}

void MemberSet::ForEachBefore(std::string_view key, FunctionRef<bool(HotRow&)> visit) const {
  if (!empty()) Tree(*this, key).VisitBackwards(*root(), /*before_key=*/true, visit);
}

void MemberSet::TakeSome(std::size_t count, FunctionRef<void(HotRow&)> take) {
  Node* node = root();
  if (node != nullptr) Tree::TakeSome(*arena_, node, count, take);
  set_root(node);
}

void MemberSet::SetCover(const Cover& cover) {
  WEIR_CHECK(cover.bytes() <= anchor_->capacity());
  char* const row = anchor_->mutable_row();
  const auto low_size = static_cast<std::uint32_t>(cover.low.size());
  std::memcpy(row + kLowSizeAt, &low_size, sizeof low_size);
  MoveBytes(cover.low, row + kLowAt);
  MoveBytes(cover.high.value_or(""), row + kLowAt + low_size);
  anchor_->set_row_size(cover.bytes());
  SetFlag(kEndless, !cover.high);
}

const HotRow& MemberSet::AnyMemberBelow(const Arena::Block& node) {
  auto* below = static_cast<Node*>(const_cast<Arena::Block*>(&node));
  while (!below->is_leaf()) below = below->begin()->child;
  return *below->begin()->row;
}

void MemberSet::Move(Arena::Block& node) {
  Node* top = root();
  Tree(*this, AnyMemberBelow(node).key()).Move(top, node);
  set_root(top);
}

std::size_t MemberSet::CheckInvariants() const {
  std::size_t count = 0;
  std::string_view last_key;
  ForEachFrom(anchor_->key(), [&](const HotRow& row) {
    WEIR_CHECK(row.kind == kFullRowBlock && row.is_live_member() && !row.is_orphan());
    WEIR_CHECK(row.key() > last_key && row.row_key().scope() == anchor_->key());
    const Item* item = Tree(*this, row.key()).Find(root(), row);
    WEIR_CHECK(item != nullptr && item->chunk == KeyChunk::At(row.key(), anchor_->key().size()));
    last_key = row.key();
    ++count;
    return true;
  });
  return count;
}

}  // namespace weir
