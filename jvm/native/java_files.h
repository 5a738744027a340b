#pragma once

#include <jni.h>

#include <memory>

#include "weir/remote_files.h"

namespace weir::jni {

// The files that a RemoteReads of Java stands for. Any thread may use the result, or end it.
Result<std::shared_ptr<RemoteFiles>> FilesInJava(JNIEnv* env, jobject reads);

}  // namespace weir::jni
