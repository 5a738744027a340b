// The methods of Native.java that concern budgets and backends. Java lets one thread at a time use
// an object, and none once it is freed.

#include <array>
#include <limits>
#include <utility>

#include "java.h"
#include "session.h"

namespace weir::jni {
namespace {

// A session, and the memory through which Java sends requests and reads replies.
struct Port {
  static constexpr std::size_t kBytes = 32 << 10;

  explicit Port(std::unique_ptr<Backend> backend) : session(std::move(backend)) {}
  std::span<char> reply() { return std::span(memory).subspan(kBytes); }

  Session session;
  std::array<char, 2 * kBytes> memory{};
  std::string overflow;  // The last reply, if it did not fit.
};

Status FetchThrough(JNIEnv* env, jobject fetch, std::span<const CutFile> files) {
  Reply ids;
  Reply paths;
  for (const CutFile& file : files) {
    ids.AddPiece(file.id);
    paths.AddPiece(file.path);
  }
  return CallBack(env, fetch, ids.overflow(), paths.overflow()).status();
}

// In the order of WeirMetrics.Count.
std::vector<std::uint64_t> Counts(Session& session) {
  const Metrics metrics = session.backend().metrics();
  const Load load = session.backend().load();
  std::uint64_t written = 0;
  std::uint64_t unchanged = session.unchanged_lists();
  for (const StateMetrics& state : metrics.states) {
    written += state.written;
    unchanged += state.skipped_unchanged;
  }
  return {written,
          unchanged,
          metrics.memory_reads,
          metrics.disk_reads,
          metrics.memory_bytes,
          metrics.disk_bytes,
          metrics.bytes_drained + metrics.bytes_compacted,
          metrics.stalls,
          load.total.operations,
          load.by_operations.empty() ? 0 : load.by_operations.front().weight};
}

}  // namespace

extern "C" {

JNIEXPORT jlong Java_weir_flink_Native_newBudget(JNIEnv* env, jclass, jlong bytes) {
  return Guarded(env,
                 [&]() -> Result<jlong> { return Release(std::make_unique<MemoryBudget>(bytes)); });
}

JNIEXPORT jlong Java_weir_flink_Native_budgetUsed(JNIEnv*, jclass, jlong budget) {
  return static_cast<jlong>(Borrow<MemoryBudget>(budget).used());
}

JNIEXPORT void Java_weir_flink_Native_freeBudget(JNIEnv*, jclass, jlong budget) {
  Free<MemoryBudget>(budget);
}

JNIEXPORT jlong Java_weir_flink_Native_open(JNIEnv* env, jclass, jbyteArray directory,
                                            jbyteArray name, jint key_groups, jint first_group,
                                            jint end_group, jlong budget, jobjectArray descriptions,
                                            jobject fetch) {
  return Guarded(env, [&]() -> Result<jlong> {
    const BackendOptions options{.directory = FromJava(env, directory),
                                 .operator_id = FromJava(env, name),
                                 .key_groups = static_cast<std::uint32_t>(key_groups),
                                 .key_hash = KeyHash::kHost,
                                 .groups = KeyGroupRange{static_cast<KeyGroup>(first_group),
                                                         static_cast<KeyGroup>(end_group)},
                                 .memory = Borrow<MemoryBudget>(budget),
                                 .host_checks_expiry = true};
    const RestoreSource source{
        .descriptions = FromJava(env, descriptions),
        .fetch = [&](std::span<const CutFile> files) { return FetchThrough(env, fetch, files); },
        .partial = true};
    WEIR_ASSIGN_OR_RETURN(auto backend, Backend::Restore(options, source));
    return Release(std::make_unique<Port>(std::move(backend)));
  });
}

JNIEXPORT void Java_weir_flink_Native_freeBackend(JNIEnv*, jclass, jlong port) { Free<Port>(port); }

JNIEXPORT jobject Java_weir_flink_Native_memory(JNIEnv* env, jclass, jlong port) {
  auto& memory = Borrow<Port>(port).memory;
  return env->NewDirectByteBuffer(memory.data(), static_cast<jlong>(memory.size()));
}

JNIEXPORT jint Java_weir_flink_Native_declare(JNIEnv* env, jclass, jlong port, jbyteArray name,
                                              jint kind, jbyteArray host_data, jlong ttl,
                                              jlong now) {
  return Guarded(env, [&]() -> Result<jint> {
    Session& session = Borrow<Port>(port).session;
    StateDescriptor descriptor{.name = FromJava(env, name),
                               .kind = static_cast<StateKind>(kind),
                               .host_data = FromJava(env, host_data)};
    if (ttl > 0) descriptor.ttl = Ttl{.duration = ttl, .domain = TimeDomain::kEventTime};
    session.backend().SetEventTime(now);
    return session.Declare(std::move(descriptor));
  });
}

JNIEXPORT void Java_weir_flink_Native_describe(JNIEnv* env, jclass, jlong port, jbyteArray name,
                                               jbyteArray host_data) {
  Guarded(env, [&]() -> Result<bool> {
    Session& session = Borrow<Port>(port).session;
    WEIR_RETURN_IF_ERROR(session.Describe(FromJava(env, name), FromJava(env, host_data)));
    return true;
  });
}

JNIEXPORT void Java_weir_flink_Native_drop(JNIEnv* env, jclass, jlong port, jbyteArray name) {
  Guarded(env, [&]() -> Result<bool> {
    WEIR_RETURN_IF_ERROR(Borrow<Port>(port).session.Drop(FromJava(env, name)));
    return true;
  });
}

JNIEXPORT jint Java_weir_flink_Native_execute(JNIEnv* env, jclass, jlong address, jint verb,
                                              jint state, jint group, jint key_end,
                                              jint namespace_end, jint map_key_end, jint end,
                                              jlong number, jbyteArray large_request) {
  return Guarded(env, [&]() -> Result<jint> {
    Port& port = Borrow<Port>(address);
    const std::string large = large_request != nullptr ? FromJava(env, large_request, end) : "";
    const char* bytes = large_request != nullptr ? large.data() : port.memory.data();
    const Request request{.verb = static_cast<Verb>(verb),
                          .group = static_cast<KeyGroup>(group),
                          .key = {bytes, bytes + key_end},
                          .name_space = {bytes + key_end, bytes + namespace_end},
                          .map_key = {bytes + namespace_end, bytes + map_key_end},
                          .payload = {bytes + map_key_end, bytes + end},
                          .number = number};
    Reply reply(port.reply());
    WEIR_ASSIGN_OR_RETURN(const bool found, port.session.Execute(state, request, reply));
    if (!found) return -1;
    if (!reply.overflow().empty()) port.overflow = std::move(reply.overflow());
    return static_cast<jint>(std::min<std::size_t>(reply.size(), std::numeric_limits<jint>::max()));
  });
}

JNIEXPORT jbyteArray Java_weir_flink_Native_takeLargeReply(JNIEnv* env, jclass, jlong port) {
  return Guarded(env, [&] { return ToJava(env, std::exchange(Borrow<Port>(port).overflow, {})); });
}

JNIEXPORT void Java_weir_flink_Native_expire(JNIEnv*, jclass, jlong port, jlong now) {
  Borrow<Port>(port).session.backend().AdvanceClock(TimeDomain::kEventTime, now);
}

JNIEXPORT jbyteArray Java_weir_flink_Native_counts(JNIEnv* env, jclass, jlong port) {
  return Guarded(env, [&] {
    Reply reply;
    for (const std::uint64_t count : Counts(Borrow<Port>(port).session)) reply.AddInteger(count);
    return ToJava(env, reply.overflow());
  });
}

JNIEXPORT jlong Java_weir_flink_Native_snapshot(JNIEnv* env, jclass, jlong port) {
  return Guarded(env, [&]() -> Result<jlong> {
    WEIR_ASSIGN_OR_RETURN(PendingCut cut, Borrow<Port>(port).session.backend().Snapshot());
    return Release(std::make_unique<PendingCut>(std::move(cut)));
  });
}

}  // extern "C"

}  // namespace weir::jni
