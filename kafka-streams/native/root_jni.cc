// The methods of Natives.java that concern cuts, roots and snapshots.

#include <algorithm>
#include <chrono>
#include <utility>

#include "java.h"
#include "store_options.h"
#include "store_root.h"

namespace weir::kafka {
namespace {

using jni::Borrow;
using jni::Caller;
using jni::FromJava;

}  // namespace

extern "C" {

JNIEXPORT jlong Java_weir_kafka_Natives_copyCut(JNIEnv* env, jobject natives, jlong cut) {
  return Caller(env, natives).Guard([&]() -> Result<jlong> {
    return jni::Release(std::make_unique<PendingCut>(Borrow<PendingCut>(cut)));
  });
}

JNIEXPORT void Java_weir_kafka_Natives_freeCut(JNIEnv*, jobject, jlong cut) {
  jni::Free<PendingCut>(cut);
}

JNIEXPORT jlong Java_weir_kafka_Natives_openRoot(JNIEnv* env, jobject natives, jbyteArray uri,
                                                 jbyteArray name, jboolean is_local,
                                                 jlong deadline_millis, jbyteArray endpoint,
                                                 jbyteArray region) {
  return Caller(env, natives).Guard([&]() -> Result<jlong> {
    // A second one lets another machine finish loading a snapshot while the next is published.
    RepositoryOptions options = {
        .retain = is_local == JNI_TRUE ? 1U : 2U,
        .deadline = std::chrono::milliseconds(deadline_millis),
        .links_files = is_local == JNI_TRUE,
        .s3 = {.endpoint = FromJava(env, endpoint), .region = FromJava(env, region)}};
    WEIR_ASSIGN_OR_RETURN(StoreRoot root, StoreRoot::Open(FromJava(env, uri), FromJava(env, name),
                                                          std::move(options)));
    return jni::Release(std::make_unique<StoreRoot>(std::move(root)));
  });
}

JNIEXPORT jlong Java_weir_kafka_Natives_publish(JNIEnv* env, jobject natives, jlong root,
                                                jlong cut) {
  return Caller(env, natives).Guard([&]() -> Result<jlong> {
    WEIR_ASSIGN_OR_RETURN(const SnapshotInfo info,
                          Borrow<StoreRoot>(root).Publish(Borrow<PendingCut>(cut)));
    return static_cast<jlong>(info.uploaded_bytes);
  });
}

JNIEXPORT jlong Java_weir_kafka_Natives_collectorFailures(JNIEnv*, jobject, jlong root) {
  return static_cast<jlong>(Borrow<StoreRoot>(root).collector_failures());
}

JNIEXPORT void Java_weir_kafka_Natives_cancelRoot(JNIEnv*, jobject, jlong root) {
  Borrow<StoreRoot>(root).Cancel();
}

JNIEXPORT void Java_weir_kafka_Natives_freeRoot(JNIEnv*, jobject, jlong root) {
  jni::Free<StoreRoot>(root);
}

JNIEXPORT jlong Java_weir_kafka_Natives_loadNewest(JNIEnv* env, jobject natives, jlong root) {
  return Caller(env, natives).Guard([&]() -> Result<jlong> {
    WEIR_ASSIGN_OR_RETURN(auto newest, Borrow<StoreRoot>(root).LoadNewest());
    return newest ? jni::Release(std::make_unique<Snapshot>(*std::move(newest))) : 0;
  });
}

JNIEXPORT jbyteArray Java_weir_kafka_Natives_snapshotUri(JNIEnv* env, jobject natives,
                                                         jlong snapshot) {
  return Caller(env, natives).Guard([&] {
    return jni::ToJava(env, Borrow<Snapshot>(snapshot).info().uri);
  });
}

JNIEXPORT jbyteArray Java_weir_kafka_Natives_description(JNIEnv* env, jobject natives,
                                                         jlong snapshot, jbyteArray name) {
  return Caller(env, natives).Guard([&]() -> Result<jbyteArray> {
    WEIR_ASSIGN_OR_RETURN(const auto states,
                          Borrow<Snapshot>(snapshot).States(FromJava(env, name)));
    const auto entries = std::ranges::find(states, kEntries, &StateDescriptor::name);
    return jni::ToJava(env, entries != states.end() ? entries->host_data : "");
  });
}

JNIEXPORT void Java_weir_kafka_Natives_freeSnapshot(JNIEnv*, jobject, jlong snapshot) {
  jni::Free<Snapshot>(snapshot);
}

}  // extern "C"

}  // namespace weir::kafka
