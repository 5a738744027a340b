// Lists and maps of 8-byte items, as joins use them: events add to their key's collection, and now
// and then read all of it.

#include "bench/harness.h"
#include "bench/plain_rocksdb.h"
#include "bench/workload.h"
#include "weir/raw_state.h"

namespace weir::bench {
namespace {

constexpr std::uint64_t kMapKeys = 16;
constexpr std::size_t kFullList = 32;  // A list that is read at this length is cleared.

// `add` is called for each event, and `read` for one in eight.
Outcome Run(const std::vector<std::uint32_t>& keys, auto add, auto read, auto snapshot,
            auto settle) {
  const Stopwatch stopwatch;
  const std::size_t snapshot_every = Scaled(2'000'000);
  std::uint64_t checksum = 0;
  for (std::uint64_t event = 1; event <= keys.size(); ++event) {
    add(keys[event - 1], event);
    if (event % 8 == 0) checksum += read(keys[event - 1]);
    if (event % snapshot_every == 0) snapshot();
  }
  settle();
  return {stopwatch.seconds(), checksum};
}

Outcome Run(const std::vector<std::uint32_t>& keys, const WeirUnderTest& weir, auto add,
            auto read) {
  return Run(keys, add, read, [&] { Check(weir->Snapshot()); }, [&] { Check(weir->Flush()); });
}

Outcome Run(const std::vector<std::uint32_t>& keys, PlainRocksDb& db, auto add, auto read) {
  return Run(keys, add, read, [&] { db.Flush(/*wait=*/false); }, [&] { db.Settle(); });
}

std::size_t Memory() { return Scaled(512 * kMiB); }

std::vector<std::uint32_t> Keys() {
  return KeyStream(Scaled(100'000), kSkewed).Take(Scaled(4'000'000));
}

Outcome WeirLists(const std::vector<std::uint32_t>& keys) {
  const WeirUnderTest weir(Memory());
  const auto list = Check(RawListState::Declare(*weir, {.name = "list"}));
  const auto add = [&](std::uint64_t key, std::uint64_t event) {
    weir.SetKey(key);
    WEIR_BENCH_CHECK(list.Append(BytesOf(event)));
  };
  return Run(keys, weir, add, [&](std::uint64_t) {
    std::uint64_t sum = 0;
    std::size_t length = 0;
    Check(list.ForEach([&](std::string_view element) {
      sum += ++length * NumberIn(element);
      return true;
    }));
    if (length >= kFullList) Check(list.Clear());
    return sum;
  });
}

Outcome RocksDbLists(const std::vector<std::uint32_t>& keys) {
  PlainRocksDb db(Memory(), 1);
  const auto add = [&](std::uint64_t key, std::uint64_t event) {
    db.Append(0, PlainRocksDb::KeyOf(key), BytesOf(event));
  };
  return Run(keys, db, add, [&](std::uint64_t key) {
    const std::string_view list = *db.Get(0, PlainRocksDb::KeyOf(key));
    std::uint64_t sum = 0;
    std::size_t length = 0;
    for (std::size_t at = 0; at < list.size(); at += sizeof sum + 1) {
      sum += ++length * NumberIn(list.substr(at));
    }
    if (length >= kFullList) db.Delete(0, PlainRocksDb::KeyOf(key));
    return sum;
  });
}

Outcome WeirMaps(const std::vector<std::uint32_t>& keys) {
  const WeirUnderTest weir(Memory());
  const auto map = Check(RawMapState::Declare(*weir, {.name = "map"}));
  const auto add = [&](std::uint64_t key, std::uint64_t event) {
    weir.SetKey(key);
    WEIR_BENCH_CHECK(map.Put(BytesOf(Scramble(event) % kMapKeys), BytesOf(event)));
  };
  return Run(keys, weir, add, [&](std::uint64_t) {
    std::uint64_t sum = 0;
    Check(map.ForEach([&](std::string_view map_key, std::string_view value) {
      sum = 3 * sum + NumberIn(map_key) + NumberIn(value);
      return true;
    }));
    return sum;
  });
}

Outcome RocksDbMaps(const std::vector<std::uint32_t>& keys) {
  PlainRocksDb db(Memory(), 1);
  const auto add = [&](std::uint64_t key, std::uint64_t event) {
    db.Put(0, PlainRocksDb::KeyOf(key).append(BytesOf(Scramble(event) % kMapKeys)), BytesOf(event));
  };
  return Run(keys, db, add, [&](std::uint64_t key) {
    const std::string prefix = PlainRocksDb::KeyOf(key);
    std::uint64_t sum = 0;
    db.Scan(0, prefix, prefix, [&](std::string_view stored_key, std::string_view value) {
      sum = 3 * sum + NumberIn(stored_key.substr(prefix.size())) + NumberIn(value);
      return true;
    });
    return sum;
  });
}

bool RegisterPair(const std::string& name, auto weir, auto rocksdb) {
  return Register(name, [=](benchmark::State& state) {
    const std::vector<std::uint32_t> keys = Keys();
    Compare(state, keys.size(),
            {{"weir", [&] { return weir(keys); }}, {"rocksdb", [&] { return rocksdb(keys); }}});
  });
}

[[maybe_unused]] const bool kRegistered =
    RegisterPair("collection/list", WeirLists, RocksDbLists) &&
    RegisterPair("collection/map", WeirMaps, RocksDbMaps);

}  // namespace
}  // namespace weir::bench
