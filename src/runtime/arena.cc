#include "runtime/arena.h"

#include <utility>

#include "base/check.h"
#include "runtime/page_stock.h"

namespace weir {
namespace {

// Below this share of free bytes, the moves would cost too much for what they gain.
constexpr double kMinSparseness = 1.0 / 64;
constexpr std::size_t kMaxVacateTries = 8;

}  // namespace

Arena::Block* Arena::AllocateFresh(std::size_t size, std::uint8_t kind) {
  WEIR_CHECK(kind != 0 && size <= UINT32_MAX);
  std::uint32_t number = open_;
  if (size > kMaxSharedBytes || (size > unused_bytes_ && size > NextSegmentBytes() / 8)) {
    number = AddSegment(sizeof(std::uint64_t) + size);
    ASAN_UNPOISON_MEMORY_REGION(segments_[number].pages.data(), sizeof(std::uint64_t));
    new (segments_[number].pages.data()) std::uint64_t{size};
    segments_[number].lone = true;
  } else {
    if (size > unused_bytes_) {
      number = open_ = AddSegment(NextSegmentBytes());
      unused_bytes_ = segments_[number].pages.size();
    }
    unused_bytes_ -= size;
  }
  Segment& segment = segments_[number];
  char* const place = segment.start() + segment.end;
  segment.end += static_cast<std::uint32_t>(size);
  ASAN_UNPOISON_MEMORY_REGION(place, size);
  return new (place)
      Block{.segment = static_cast<std::uint16_t>(number % (1 << kSegmentBits)),
            .kind = static_cast<std::uint16_t>(kind & 3),
            .size_class = segment.lone ? kNoClass : static_cast<std::uint8_t>(ClassOf(size))};
}

// So the open segment is a small part of an arena of any size.
std::size_t Arena::NextSegmentBytes() const {
  // Else the segment that takes over could be too large once that one is gone, and be vacated too.
  const std::size_t leaving = vacating_ != kNone ? segments_[vacating_].pages.size() : 0;
  const std::size_t staying = used() - leaving;
  const std::size_t bytes = std::clamp(expected_ / 32, staying / 32, staying / 8);
  return std::bit_floor(std::clamp(bytes, kMinSegmentBytes, kHugePageBytes));
}

std::uint32_t Arena::AddSegment(std::size_t bytes) {
  Pages pages = TakePages(stock_, bytes);
  if (unused_numbers_.empty()) {
    segments_.emplace_back();
    unused_numbers_.reserve(segments_.capacity());  // Free() must not fail.
    unused_numbers_.push_back(static_cast<std::uint32_t>(segments_.size() - 1));
  }
  const std::uint32_t number = unused_numbers_.back();
  unused_numbers_.pop_back();
  ASAN_POISON_MEMORY_REGION(pages.data(), pages.size());
  resident_ += pages.size();
  segments_[number].pages = std::move(pages);
  return number;
}

Pages Arena::RemoveSegment(std::uint32_t number) {
  Segment segment = std::exchange(segments_[number], {});
  unused_numbers_.push_back(number);
  resident_ -= segment.pages.size();
  // The next segment takes this number, and must not be the next to be swept.
  if (hand_.segment == number) hand_ = {number + 1, 0};
  return std::move(segment.pages);
}

void Arena::Free(Block* block) {
  WEIR_CHECK(block->kind != 0);
  block->kind = 0;
  const std::uint32_t number = SegmentOf(*block);
  if (number == vacating_) return;
  if (segments_[number].lone) {
    RemoveSegment(number);
    return;
  }
  const Block header = *block;
  const std::uint32_t size = kSizes[header.size_class];
  FreeBlock*& first = free_lists_[header.size_class];
  auto* const free = new (block) FreeBlock{header, first, &first};
  if (first != nullptr) first->link = &free->next;
  first = free;
  segments_[number].free += size;
  free_bytes_ += size;
  ASAN_POISON_MEMORY_REGION(free + 1, size - sizeof *free);
}

double Arena::Sparseness(std::uint32_t number) const {
  const Segment& segment = segments_[number];
  if (segment.end == 0) return 0;
  std::size_t free = segment.free;
  // Unless the arena has shrunk, the open segment would only be replaced by its like.
  if (number == open_ && (free == segment.end || segment.pages.size() > NextSegmentBytes())) {
    free += unused_bytes_;
  }
  return static_cast<double>(free) / static_cast<double>(segment.pages.size());
}

bool Arena::AllOf(std::uint32_t number, FunctionRef<bool(Block&)> holds) const {
  for (std::size_t offset = 0; offset < segments_[number].end;) {
    Block& block = segments_[number].BlockAt(offset);
    offset += block.size();
    if (!holds(block)) return false;
  }
  return true;
}

bool Arena::Vacate(FunctionRef<bool(const Block&)> is_fixed, FunctionRef<void(Block&)> remove,
                   std::string_view kept) {
  std::vector<std::pair<double, std::uint32_t>> sparse;
  for (std::uint32_t number = 0; number < segments_.size(); ++number) {
    if (Sparseness(number) >= kMinSparseness) sparse.emplace_back(-Sparseness(number), number);
  }
  std::ranges::sort(sparse);
  sparse.resize(std::min(sparse.size(), kMaxVacateTries));
  const auto chosen = std::ranges::find_if(sparse, [&](const auto& candidate) {
    return AllOf(candidate.second,
                 [&](Block& block) { return block.kind == 0 || !is_fixed(block); });
  });
  if (chosen == sparse.end()) return false;

  vacating_ = chosen->second;
  if (vacating_ == open_) {
    open_ = kNone;
    unused_bytes_ = 0;
  }
  AllOf(vacating_, [&](Block& block) {
    if (block.kind == 0) Unlink(static_cast<FreeBlock&>(block));
    return true;
  });
  WEIR_CHECK(AllOf(vacating_, [&](Block& block) {
    if (block.kind != 0) remove(block);
    return block.kind == 0;
  }));

  Pages pages = RemoveSegment(std::exchange(vacating_, kNone));
  if (!kept.empty() && pages.Holds(kept.data())) {
    DropKept();
    pages.NarrowTo(kept);
    resident_ += pages.size();
    kept_ = std::move(pages);
  }
  return true;
}

void Arena::DropKept() { resident_ -= std::exchange(kept_, {}).size(); }

void Arena::ForEach(FunctionRef<void(Block&)> visit) const {
  for (std::uint32_t number = 0; number < segments_.size(); ++number) {
    AllOf(number, [&](Block& block) {
      if (block.kind != 0) visit(block);
      return true;
    });
  }
}

void Arena::CheckInvariants() const {
  static_assert(ClassOf(kMaxSharedBytes) == kClasses - 1 && kSizes.back() == kMaxSharedBytes);
  std::size_t resident = kept_.size();
  std::size_t free = 0;
  for (std::uint32_t number = 0; number < segments_.size(); ++number) {
    const Segment& segment = segments_[number];
    std::size_t walked = 0;
    std::size_t walked_free = 0;
    AllOf(number, [&](const Block& block) {
      WEIR_CHECK(SegmentOf(block) == number && block.size() == SizeFor(block.size()));
      walked += block.size();
      walked_free += block.kind == 0 ? block.size() : 0;
      return true;
    });
    WEIR_CHECK(walked == segment.end && walked <= segment.pages.size());
    WEIR_CHECK(walked_free == segment.free);
    WEIR_CHECK(number != open_ || unused_bytes_ == segment.pages.size() - segment.end);
    resident += segment.pages.size();
    free += segment.free;
  }
  WEIR_CHECK(resident == resident_ && free == free_bytes_);

  for (const FreeBlock* const& first : free_lists_) {
    for (const FreeBlock* block = first; block != nullptr; block = block->next) {
      WEIR_CHECK(block->kind == 0 && *block->link == block);
      WEIR_CHECK(&free_lists_[ClassOf(block->size())] == &first);
      free -= block->size();
    }
  }
  WEIR_CHECK(free == 0);
}

}  // namespace weir
