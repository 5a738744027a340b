#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <tuple>
#include <vector>

#include "support/files.h"
#include "weir/backend.h"
#include "weir/serializer.h"

namespace weir::test {

// Its columns are called "shop" and "id".
using ShopKey = std::tuple<std::string, std::int64_t>;

struct Offer {
  std::string tag;
  std::optional<std::int64_t> price;
  std::string note;  // Never indexed.
  WEIR_FIELDS(Offer, tag, price, note);
};

// What a dump should print for one entry, and what a query may ask of it.
struct Expected {
  std::string line;
  std::string state;
  std::optional<ShopKey> key;
  std::vector<Offer> offers;
};

// A job with state of every kind, in many tiny files that overlap.
class History {
 public:
  struct Shape {
    std::uint32_t parallelism = 2;
    std::uint32_t key_groups = 16;
    KeyHash key_hash = KeyHash::kXxh3;
  };
  static constexpr std::int64_t kIds = 30;

  // Starts from the snapshot, if one is named.
  History(std::uint64_t seed, Shape shape, const std::string& restore = "");
  ~History();

  // Writes, overwrites, deletes, refreshes, fires timers, and drains and compacts now and then.
  void Run(int steps);

  // Whether the time filter of the map "guarded" lets this write through.
  bool PutGuarded(const ShopKey& key, std::int64_t event_time);
  void Append(const ShopKey& key, const Offer& offer);
  void ClearLog(const ShopKey& key);

  // Publishes a snapshot in the root. Returns its keyed entries, as the backends' cuts show them.
  std::vector<Expected> Publish(const std::string& root);

  ShopKey RandomKey();
  std::string RandomTag();

 private:
  struct Instance;
  Instance& Enter(const ShopKey& key);
  Offer RandomOffer();
  void WriteKeyed();
  void WriteUnkeyed();

  std::mt19937_64 random_;
  Shape shape_;
  TempDir directory_;
  std::vector<std::unique_ptr<Instance>> instances_;
  std::int64_t now_ = 0;
};

}  // namespace weir::test
