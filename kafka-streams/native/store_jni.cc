// The methods of Natives.java that concern stores and their budget.

#include <span>
#include <utility>

#include "java.h"
#include "port.h"
#include "store_options.h"
#include "weir/repository.h"
#include "wire.h"

namespace weir::kafka {
namespace {

using jni::Borrow;
using jni::Caller;
using jni::FromJava;
using jni::Reply;

constexpr std::size_t kPageBytes = 256 << 10;
constexpr jint kNoReply = -1;

auto Use(const Caller& caller, jlong address, const auto& body) noexcept {
  Port& port = Borrow<Port>(address);
  return caller.Return(port.session->Run([&] { return body(port); }));
}

// Java sees from the size that the memory has been replaced.
Result<jint> Send(Reply& reply, Port& port) {
  const std::size_t size = reply.size();
  if (size > port.memory.size()) port.memory = std::move(reply.overflow());
  return static_cast<jint>(size);
}

Result<jint> Send(const Result<std::optional<std::string_view>>& value, Port& port) {
  WEIR_RETURN_IF_ERROR(value.status());
  if (!*value) return kNoReply;
  Reply reply(port.memory);
  reply.Add(**value);
  return Send(reply, port);
}

// The entries of a scan, and then an i16 that tells whether there may be more.
class Page {
 public:
  Page(Port& port, jint limit) : port_(port), reply_(port.memory), left_(limit) {}

  Reply& reply() { return reply_; }

  // Ends an entry. False if the page is full.
  bool Count() { return !(is_full_ = --left_ == 0 || reply_.size() >= kPageBytes); }

  Result<jint> Finish() {
    reply_.AddInteger(static_cast<std::int16_t>(is_full_));
    return Send(reply_, port_);
  }
  Result<jint> FinishEarly() {
    is_full_ = true;
    return Finish();
  }

 private:
  Port& port_;
  Reply reply_;
  jint left_;
  bool is_full_ = false;
};

std::size_t SizeOf(jint size) { return static_cast<std::size_t>(std::max(size, 0)); }

// Only the description changes from one snapshot to the next.
Status Describe(binding::Session& session, std::string description) {
  std::optional<StateDescriptor> entries = session.Describe("", kEntries);
  if (!entries) return {StatusCode::kNotFound, "the store has no entries"};
  entries->host_data = std::move(description);
  return session.backend().AmendState(*entries);
}

jlong Open(JNIEnv* env, jobject natives, jbyteArray directory, jbyteArray name, jlong budget,
           jlong snapshot, const auto& open_store) {
  return Caller(env, natives).Guard([&]() -> Result<jlong> {
    BackendOptions options = StoreOptions(FromJava(env, directory), FromJava(env, name));
    options.memory = Borrow<MemoryBudget>(budget);
    std::optional<RestoreSource> source;
    if (snapshot != 0) {
      WEIR_ASSIGN_OR_RETURN(source, Borrow<Snapshot>(snapshot).Source(options.operator_id));
    }
    WEIR_ASSIGN_OR_RETURN(auto session,
                          binding::Session::Open(options, source ? &*source : nullptr));
    WEIR_ASSIGN_OR_RETURN(auto store, open_store(session->backend()));
    return jni::Release(std::make_unique<Port>(Port{std::move(session), std::move(store)}));
  });
}

}  // namespace

extern "C" {

JNIEXPORT jlong Java_weir_kafka_Natives_newBudget(JNIEnv* env, jobject natives, jlong bytes) {
  return Caller(env, natives).Guard([&]() -> Result<jlong> {
    return jni::Release(std::make_unique<MemoryBudget>(bytes));
  });
}

JNIEXPORT jlong Java_weir_kafka_Natives_budgetUsed(JNIEnv*, jobject, jlong budget) {
  return static_cast<jlong>(Borrow<MemoryBudget>(budget).used());
}

JNIEXPORT void Java_weir_kafka_Natives_freeBudget(JNIEnv*, jobject, jlong budget) {
  jni::Free<MemoryBudget>(budget);
}

JNIEXPORT jlong Java_weir_kafka_Natives_openKeyValues(JNIEnv* env, jobject natives,
                                                      jbyteArray directory, jbyteArray name,
                                                      jlong budget, jlong snapshot,
                                                      jlong sampled_keys) {
  return Open(env, natives, directory, name, budget, snapshot,
              [&](Backend& backend) { return KeyValueStore::Open(backend, sampled_keys); });
}

JNIEXPORT jlong Java_weir_kafka_Natives_openTimed(JNIEnv* env, jobject natives,
                                                  jbyteArray directory, jbyteArray name,
                                                  jlong budget, jlong snapshot, jlong segment,
                                                  jboolean has_ranks, jboolean has_time_index) {
  const TimedLayout layout = {segment, has_ranks == JNI_TRUE, has_time_index == JNI_TRUE};
  return Open(env, natives, directory, name, budget, snapshot,
              [&](Backend& backend) { return TimedStore::Open(backend, layout); });
}

JNIEXPORT void Java_weir_kafka_Natives_freeStore(JNIEnv*, jobject, jlong port) {
  Borrow<Port>(port).session->Close();
  jni::Free<Port>(port);
}

JNIEXPORT jobject Java_weir_kafka_Natives_memory(JNIEnv* env, jobject natives, jlong address,
                                                 jint size) {
  return Caller(env, natives).Guard([&]() -> Result<jobject> {
    std::string& memory = Borrow<Port>(address).memory;
    if (memory.size() != SizeOf(size)) std::string(SizeOf(size), '\0').swap(memory);
    return env->NewDirectByteBuffer(memory.data(), size);
  });
}

JNIEXPORT jint Java_weir_kafka_Natives_get(JNIEnv* env, jobject natives, jlong address,
                                           jint key_size) {
  return Use({env, natives}, address, [&](Port& port) {
    return Send(std::get<KeyValueStore>(port.store).Get(Request(port.memory).Take(key_size)), port);
  });
}

JNIEXPORT void Java_weir_kafka_Natives_put(JNIEnv* env, jobject natives, jlong address,
                                           jint key_size, jint value_size) {
  Use({env, natives}, address, [&](Port& port) {
    Request request(port.memory);
    const std::string_view key = request.Take(key_size);
    return std::get<KeyValueStore>(port.store).Put(key, request.TakeIfAny(value_size));
  });
}

JNIEXPORT jint Java_weir_kafka_Natives_scan(JNIEnv* env, jobject natives, jlong address,
                                            jint from_size, jint to_size, jboolean backwards,
                                            jint limit) {
  return Use({env, natives}, address, [&](Port& port) -> Result<jint> {
    const std::string bounds = port.memory.substr(0, SizeOf(from_size) + SizeOf(to_size));
    Request request(bounds);
    const std::string_view from = request.Take(from_size);
    Page page(port, limit);
    const auto add = [&](std::string_view key, std::string_view value) {
      page.reply().AddPiece(key);
      page.reply().AddPiece(value);
      return page.Count();
    };
    WEIR_RETURN_IF_ERROR(std::get<KeyValueStore>(port.store)
                             .Scan(from, request.TakeIfAny(to_size), backwards == JNI_TRUE, add));
    return page.Finish();
  });
}

JNIEXPORT jlong Java_weir_kafka_Natives_estimateCount(JNIEnv* env, jobject natives, jlong address) {
  return Use({env, natives}, address,
             [&](Port& port) { return std::get<KeyValueStore>(port.store).EstimateCount(); });
}

JNIEXPORT jlong Java_weir_kafka_Natives_sampledKeys(JNIEnv*, jobject, jlong address) {
  const auto* store = std::get_if<KeyValueStore>(&Borrow<Port>(address).store);
  return store != nullptr ? store->sampled_keys() : 0;
}

JNIEXPORT jint Java_weir_kafka_Natives_getTimed(JNIEnv* env, jobject natives, jlong address,
                                                jint key_size, jlong time, jlong rank) {
  return Use({env, natives}, address, [&](Port& port) {
    const TimedKey key = {Request(port.memory).Take(key_size), time, rank};
    return Send(std::get<TimedStore>(port.store).Get(key), port);
  });
}

JNIEXPORT void Java_weir_kafka_Natives_putTimed(JNIEnv* env, jobject natives, jlong address,
                                                jint key_size, jint value_size, jlong time,
                                                jlong rank) {
  Use({env, natives}, address, [&](Port& port) {
    Request request(port.memory);
    const TimedKey key = {request.Take(key_size), time, rank};
    return std::get<TimedStore>(port.store).Put(key, request.TakeIfAny(value_size));
  });
}

JNIEXPORT void Java_weir_kafka_Natives_expireBefore(JNIEnv* env, jobject natives, jlong address,
                                                    jlong time) {
  Use({env, natives}, address, [&](Port& port) {
    std::get<TimedStore>(port.store).ExpireBefore(time);
    return Status();
  });
}

JNIEXPORT jint Java_weir_kafka_Natives_scanTimed(JNIEnv* env, jobject natives, jlong address,
                                                 jint first_size, jint last_size, jint after_size,
                                                 jlong earliest, jlong latest, jlong highest_rank,
                                                 jlong after_time, jlong after_rank,
                                                 jboolean by_time, jboolean backwards, jint limit) {
  return Use({env, natives}, address, [&](Port& port) -> Result<jint> {
    const std::string keys =
        port.memory.substr(0, SizeOf(first_size) + SizeOf(last_size) + SizeOf(after_size));
    Request request(keys);
    TimedQuery query = {
        .first_key = request.TakeIfAny(first_size),
        .last_key = request.TakeIfAny(last_size),
        .earliest = earliest,
        .latest = latest,
        .highest_rank = highest_rank,
        .order = by_time == JNI_TRUE ? TimedQuery::Order::kByTime : TimedQuery::Order::kBySegment,
        .backwards = backwards == JNI_TRUE,
        .limit = SizeOf(limit)};
    if (after_size >= 0) query.after = TimedKey{request.Take(after_size), after_time, after_rank};
    auto& store = std::get<TimedStore>(port.store);
    WEIR_ASSIGN_OR_RETURN(const bool is_ready, store.PrepareSome(query));
    Page page(port, limit);
    if (!is_ready) return page.FinishEarly();
    const auto add = [&](const TimedKey& key, std::string_view value) {
      page.reply().AddPiece(key.key);
      page.reply().AddInteger(key.time);
      page.reply().AddInteger(key.rank);
      page.reply().AddPiece(value);
      return page.Count();
    };
    WEIR_RETURN_IF_ERROR(store.Scan(query, add));
    return page.Finish();
  });
}

// In the order of NativeStore.Count. Not a call of the session, so that one that has failed still
// shows its counts.
JNIEXPORT jbyteArray Java_weir_kafka_Natives_counts(JNIEnv* env, jobject natives, jlong address) {
  return Caller(env, natives).Guard([&] {
    const Metrics metrics = Borrow<Port>(address).session->backend().metrics();
    const auto entries = std::ranges::find(metrics.states, kEntries, &StateMetrics::name);
    Reply reply;
    for (const std::uint64_t count :
         {entries != metrics.states.end() ? entries->skipped_unchanged : 0, metrics.memory_reads,
          metrics.disk_reads, metrics.memory_bytes, metrics.disk_bytes, metrics.remote_bytes,
          metrics.bytes_drained + metrics.bytes_compacted, metrics.stalls}) {
      reply.AddInteger(count);
    }
    return jni::ToJava(env, reply.overflow());
  });
}

JNIEXPORT jlong Java_weir_kafka_Natives_cut(JNIEnv* env, jobject natives, jlong address,
                                            jbyteArray description) {
  return Use({env, natives}, address, [&](Port& port) -> Result<jlong> {
    WEIR_RETURN_IF_ERROR(Describe(*port.session, FromJava(env, description)));
    WEIR_ASSIGN_OR_RETURN(PendingCut cut, port.session->backend().Snapshot());
    return jni::Release(std::make_unique<PendingCut>(std::move(cut)));
  });
}

}  // extern "C"

}  // namespace weir::kafka
