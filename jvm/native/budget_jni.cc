// The methods of NativeLibrary.java that concern the budgets of memory and disk.

#include "java.h"
#include "weir/disk_budget.h"
#include "weir/memory_budget.h"

namespace weir::jni {

extern "C" {

JNIEXPORT jlong Java_weir_jvm_NativeLibrary_newBudget(JNIEnv* env, jobject library, jlong bytes,
                                                      jint threads) {
  return Caller(env, library).Guard([&]() -> Result<jlong> {
    return Release(std::make_unique<MemoryBudget>(bytes, threads));
  });
}

JNIEXPORT jlong Java_weir_jvm_NativeLibrary_budgetUsed(JNIEnv*, jobject, jlong budget) {
  return static_cast<jlong>(Borrow<MemoryBudget>(budget).used());
}

JNIEXPORT void Java_weir_jvm_NativeLibrary_freeBudget(JNIEnv*, jobject, jlong budget) {
  Free<MemoryBudget>(budget);
}

JNIEXPORT jlong Java_weir_jvm_NativeLibrary_newDisk(JNIEnv* env, jobject library, jlong bytes) {
  return Caller(env, library).Guard([&]() -> Result<jlong> {
    return Release(std::make_unique<DiskBudget>(bytes));
  });
}

JNIEXPORT jlong Java_weir_jvm_NativeLibrary_diskUsed(JNIEnv*, jobject, jlong disk) {
  return static_cast<jlong>(Borrow<DiskBudget>(disk).used());
}

JNIEXPORT jlong Java_weir_jvm_NativeLibrary_diskPinned(JNIEnv*, jobject, jlong disk) {
  return static_cast<jlong>(Borrow<DiskBudget>(disk).pinned());
}

JNIEXPORT void Java_weir_jvm_NativeLibrary_freeDisk(JNIEnv*, jobject, jlong disk) {
  Free<DiskBudget>(disk);
}

}  // extern "C"

}  // namespace weir::jni
