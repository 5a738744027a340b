// In a file of its own, because inlining spares each key two jumps into a shared library, while
// the hashes of whole files are better left to that library's vector code.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/hash.h"

namespace weir {

std::uint64_t Hash64(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace weir
