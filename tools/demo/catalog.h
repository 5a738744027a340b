#pragma once

// The demo's job: three streams about a shop's articles, and two ways to keep them joined.

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "tools/job/baseline_job.h"
#include "tools/job/stream_job.h"
#include "weir/backend.h"
#include "weir/serializer.h"

namespace weir::tool {

// All that is known of one SKU.
struct Article {
  std::int64_t price = 0;  // In cents. Offers bring this and the stock.
  std::int32_t stock = 0;
  std::string state;  // From products.
  double score = 0;   // Boosts bring this and their time.
  std::int64_t boosted = 0;
  WEIR_FIELDS(Article, price, stock, state, score, boosted);

  friend bool operator==(const Article&, const Article&) = default;
};

enum class Stream : std::uint32_t { kOffers, kProducts, kBoosts };

struct CatalogEvent {
  std::string sku;
  Stream stream = Stream::kOffers;
  Article fields;  // Only those of its stream are set.
};

// Copies the fields that belong to the stream.
void Apply(Stream stream, const Article& fields, Article& article);

// Most offers and products repeat what was sent before, and some boosts are overtaken by later
// ones. One seed gives the same events everywhere.
std::vector<CatalogEvent> GenerateCatalog(std::uint64_t seed, std::size_t events, std::size_t skus);

enum class Design {
  kFilteredRecord,  // One Article per SKU, with a write filter for each stream.
  kPlainRecord,     // The same without filters.
  kChainedJoins,    // (offers join products) join boosts. Each join keeps both of its sides.
};

// Its events have the SKU as their key, the Stream as their input, and an Article as their value.
Result<std::unique_ptr<Task>> MakeCatalogTask(Design design, Backend& backend);

// The same on RocksDB, in state 0, for the two designs with records.
std::unique_ptr<Task> MakeCatalogTask(Design design, BaselineJob::Instance& instance);

}  // namespace weir::tool
