// The methods of NativeLibrary.java that concern backends. Java lets one thread at a time use an
// object, except to interrupt it, and none once it is freed.

#include <array>
#include <chrono>
#include <limits>
#include <utility>

#include "held_cut.h"
#include "interrupter.h"
#include "java.h"
#include "java_files.h"
#include "requests.h"
#include "scan.h"

namespace weir::jni {
namespace {

// A session, and the memory through which Java sends requests and reads replies.
struct Port {
  static constexpr std::size_t kBytes = 32 << 10;  // NativeBackend.DIRECT_BYTES

  explicit Port(std::unique_ptr<binding::Session> opened)
      : session(std::move(opened)), dispatcher(*session), interrupter(session->backend()) {}
  std::span<char> reply() { return std::span(memory).subspan(kBytes); }

  std::unique_ptr<binding::Session> session;
  Dispatcher dispatcher;
  const Interrupter interrupter;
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

// In the order of Counts.Count.
std::vector<std::uint64_t> Counts(const Port& port) {
  const Metrics metrics = port.session->backend().metrics();
  const Load load = port.session->backend().load();
  const StateMetrics states = binding::SumOfStates(metrics);
  return {states.written,
          states.skipped_unchanged + port.dispatcher.unchanged_lists(),
          metrics.memory_reads,
          metrics.disk_reads,
          metrics.memory_bytes,
          metrics.disk_bytes,
          metrics.bytes_drained + metrics.bytes_compacted,
          metrics.stalls,
          load.total.operations,
          load.by_operations.empty() ? 0 : load.by_operations.front().weight,
          metrics.bytes_accepted,
          metrics.remote_bytes,
          metrics.remote_files,
          metrics.remote_reads,
          metrics.remote_retries,
          metrics.bytes_fetched,
          metrics.evictions,
          static_cast<std::uint64_t>(metrics.disk_wait_time.count()),
          static_cast<std::uint64_t>(metrics.stall_time.count()),
          metrics.disk_files};
}

// Runs a method on a backend. `body` takes the port.
auto Use(const Caller& caller, jlong address, const auto& body) noexcept {
  Port& port = Borrow<Port>(address);
  return caller.Return(port.session->Run([&] { return body(port); }));
}

}  // namespace

extern "C" {

JNIEXPORT jlong Java_weir_jvm_NativeLibrary_open(JNIEnv* env, jobject library, jbyteArray directory,
                                                 jbyteArray name, jint key_groups, jint first_group,
                                                 jint end_group, jlong budget, jlong disk,
                                                 jlong deadline_millis, jobjectArray descriptions,
                                                 jobject fetch, jobject reads) {
  return Caller(env, library).Guard([&]() -> Result<jlong> {
    BackendOptions options{.directory = FromJava(env, directory),
                           .operator_id = FromJava(env, name),
                           .key_groups = static_cast<std::uint32_t>(key_groups),
                           .key_hash = KeyHash::kHost,
                           .groups = KeyGroupRange{static_cast<KeyGroup>(first_group),
                                                   static_cast<KeyGroup>(end_group)},
                           .memory = Borrow<MemoryBudget>(budget),
                           .host_checks_expiry = true,
                           .deadline = std::chrono::milliseconds(deadline_millis)};
    if (disk != 0) options.local_disk = Borrow<DiskBudget>(disk);
    RestoreSource source{
        .descriptions = FromJava(env, descriptions),
        .fetch = [&](std::span<const CutFile> files) { return FetchThrough(env, fetch, files); },
        .partial = true};
    if (reads != nullptr) {
      source.remote = [&](const RestoreNeeds&) { return FilesInJava(env, reads); };
    }
    WEIR_ASSIGN_OR_RETURN(auto session, binding::Session::Open(options, &source));
    return Release(std::make_unique<Port>(std::move(session)));
  });
}

JNIEXPORT void Java_weir_jvm_NativeLibrary_interrupt(JNIEnv* env, jobject library, jlong port) {
  Caller(env, library).Guard([&] {
    Borrow<Port>(port).interrupter.Interrupt();
    return Status();
  });
}

JNIEXPORT void Java_weir_jvm_NativeLibrary_freeBackend(JNIEnv*, jobject, jlong port) {
  Borrow<Port>(port).session->Close();
  Free<Port>(port);
}

JNIEXPORT jobject Java_weir_jvm_NativeLibrary_memory(JNIEnv* env, jobject, jlong port) {
  auto& memory = Borrow<Port>(port).memory;
  return env->NewDirectByteBuffer(memory.data(), static_cast<jlong>(memory.size()));
}

JNIEXPORT jint Java_weir_jvm_NativeLibrary_declare(JNIEnv* env, jobject library, jlong address,
                                                   jbyteArray name, jint kind, jbyteArray host_data,
                                                   jlong ttl, jint timestamp_offset, jlong now) {
  return Use({env, library}, address, [&](Port& port) {
    StateDescriptor descriptor{.name = FromJava(env, name),
                               .kind = static_cast<StateKind>(kind),
                               .host_data = FromJava(env, host_data)};
    if (ttl > 0) descriptor.ttl = Ttl{.duration = ttl, .domain = TimeDomain::kEventTime};
    port.session->backend().SetEventTime(now);
    return port.dispatcher.Declare(std::move(descriptor),
                                   static_cast<std::uint32_t>(timestamp_offset));
  });
}

JNIEXPORT void Java_weir_jvm_NativeLibrary_describe(JNIEnv* env, jobject library, jlong address,
                                                    jbyteArray name, jbyteArray host_data) {
  Use({env, library}, address, [&](Port& port) {
    const StateDescriptor named{.name = FromJava(env, name)};
    StateDescriptor descriptor = port.session->Describe("", named.name).value_or(named);
    descriptor.host_data = FromJava(env, host_data);
    return port.session->backend().AmendState(descriptor);
  });
}

JNIEXPORT void Java_weir_jvm_NativeLibrary_drop(JNIEnv* env, jobject library, jlong address,
                                                jbyteArray name) {
  Use({env, library}, address,
      [&](Port& port) { return port.session->Drop("", FromJava(env, name)); });
}

JNIEXPORT jint Java_weir_jvm_NativeLibrary_execute(JNIEnv* env, jobject library, jlong address,
                                                   jint verb, jint state, jint group, jint key_end,
                                                   jint namespace_end, jint map_key_end, jint end,
                                                   jlong number, jbyteArray large_request) {
  return Use({env, library}, address, [&](Port& port) -> Result<jint> {
    const std::string large =
        large_request != nullptr ? FromJava(env, large_request, end) : std::string();
    const char* bytes = large_request != nullptr ? large.data() : port.memory.data();
    const Request request{.verb = static_cast<Verb>(verb),
                          .group = static_cast<KeyGroup>(group),
                          .key = {bytes, bytes + key_end},
                          .name_space = {bytes + key_end, bytes + namespace_end},
                          .map_key = {bytes + namespace_end, bytes + map_key_end},
                          .payload = {bytes + map_key_end, bytes + end},
                          .number = number};
    Reply reply(port.reply());
    WEIR_ASSIGN_OR_RETURN(const bool found, port.dispatcher.Execute(state, request, reply));
    if (!found) return -1;
    if (!reply.overflow().empty()) port.overflow = std::move(reply.overflow());
    return static_cast<jint>(std::min<std::size_t>(reply.size(), std::numeric_limits<jint>::max()));
  });
}

JNIEXPORT jbyteArray Java_weir_jvm_NativeLibrary_takeLargeReply(JNIEnv* env, jobject library,
                                                                jlong address) {
  return Use({env, library}, address,
             [&](Port& port) { return ToJava(env, std::exchange(port.overflow, {})); });
}

JNIEXPORT void Java_weir_jvm_NativeLibrary_expire(JNIEnv* env, jobject library, jlong address,
                                                  jlong now) {
  Use({env, library}, address, [&](Port& port) {
    port.session->backend().AdvanceClock(TimeDomain::kEventTime, now);
    return Status();
  });
}

// Not a call of the session, so that a backend that has failed still shows its counts.
JNIEXPORT jbyteArray Java_weir_jvm_NativeLibrary_counts(JNIEnv* env, jobject library, jlong port) {
  return Caller(env, library).Guard([&] {
    Reply reply;
    for (const std::uint64_t count : Counts(Borrow<Port>(port))) reply.AddInteger(count);
    return ToJava(env, reply.overflow());
  });
}

JNIEXPORT void Java_weir_jvm_NativeLibrary_stopCompaction(JNIEnv* env, jobject library,
                                                          jlong address) {
  Use({env, library}, address, [&](Port& port) {
    port.session->backend().PauseCompaction(true);
    return Status();
  });
}

JNIEXPORT jlong Java_weir_jvm_NativeLibrary_scanBackend(JNIEnv* env, jobject library, jlong address,
                                                        jobjectArray state_names,
                                                        jboolean with_values) {
  return Use({env, library}, address, [&](Port& port) -> Result<jlong> {
    std::vector<std::string> names = FromJava(env, state_names);
    std::vector<EntryCursor> cursors;
    for (const std::string& name : names) {
      // After a rescale, Java may know of a state that none of these key groups has.
      if (!port.session->Describe("", name)) continue;
      WEIR_ASSIGN_OR_RETURN(EntryCursor cursor, port.session->backend().Entries("", name));
      cursors.push_back(std::move(cursor));
    }
    return Release(
        std::make_unique<Scan>(std::move(cursors), std::move(names), with_values == JNI_TRUE));
  });
}

JNIEXPORT jlong Java_weir_jvm_NativeLibrary_snapshot(JNIEnv* env, jobject library, jlong address) {
  return Use({env, library}, address, [&](Port& port) -> Result<jlong> {
    WEIR_ASSIGN_OR_RETURN(PendingCut cut, port.session->backend().Snapshot());
    return Release(std::make_unique<HeldCut>(HeldCut{.pending = std::move(cut)}));
  });
}

}  // extern "C"

}  // namespace weir::jni
