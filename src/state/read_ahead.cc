#include "state/read_ahead.h"

#include <span>

namespace weir {

void ReadAhead::Prefetch(const HashIndex& index) const {
  const std::span reads(reads_.data(), size_);
  const auto hash_of = [&](const Read& read) {
    return HashOfValue(key_hash_, read.namespace_hash, read.state);
  };
  for (const Read& read : reads) index.PrefetchBucket(hash_of(read));
  for (const Read& read : reads) index.PrefetchEntry(hash_of(read));
}

}  // namespace weir
