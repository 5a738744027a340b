// Functions defined here take the place of the C library's, for the C++ library's calls too.

#include "base/mount_shim.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <filesystem>
#include <set>

// These are replaced through the linker's --wrap, for Weir's own calls alone.
extern "C" int ShimOpen(const char* path, int flags, mode_t mode) __asm__("__wrap_open");
extern "C" long RealSyscall(long number, ...) __asm__("__real_syscall");
extern "C" long ShimSyscall(long number, ...) __asm__("__wrap_syscall");

namespace weir::test {
namespace {

Mount mount_in_force;
std::set<std::filesystem::path> known_to_be_missing;

int Fail(int error) {
  errno = error;
  return -1;
}

int Kernel(long number, auto... arguments) {
  return static_cast<int>(RealSyscall(number, arguments...));
}

bool IsOpen(int directory, const char* path) {
  struct stat file{};
  if (fstatat(directory, path, &file, 0) != 0 || !S_ISREG(file.st_mode)) return false;
  for (const auto& descriptor : std::filesystem::directory_iterator("/proc/self/fd")) {
    struct stat open{};
    if (stat(descriptor.path().c_str(), &open) == 0 && open.st_dev == file.st_dev &&
        open.st_ino == file.st_ino) {
      return true;
    }
  }
  return false;
}

}  // namespace

ScopedMount::ScopedMount(const Mount& mount) { mount_in_force = mount; }
ScopedMount::~ScopedMount() { mount_in_force = {}; }

extern "C" int ShimOpen(const char* path, int flags, mode_t mode) {
  if (!mount_in_force.remembers_absence) return openat(AT_FDCWD, path, flags, mode);
  for (std::filesystem::path step = path; step.has_relative_path(); step = step.parent_path()) {
    if (known_to_be_missing.contains(step)) return Fail(ENOENT);
  }
  std::erase_if(known_to_be_missing, [&](const auto& name) { return name.parent_path() == path; });
  for (std::filesystem::path step = path; !exists(step); step = step.parent_path()) {
    known_to_be_missing.insert(step);
  }
  return openat(AT_FDCWD, path, flags, mode);
}

extern "C" int flock(int descriptor, int operation) noexcept {
  if (mount_in_force.lock != 0) return Fail(mount_in_force.lock);
  const int access = fcntl(descriptor, F_GETFL) & O_ACCMODE;
  if (mount_in_force.locks_need_access && (((operation & LOCK_EX) != 0 && access == O_RDONLY) ||
                                           ((operation & LOCK_SH) != 0 && access == O_WRONLY))) {
    return Fail(EBADF);
  }
  if (Kernel(SYS_flock, descriptor, operation) == 0) return 0;
  const bool is_renamed = errno == EWOULDBLOCK && mount_in_force.lock_conflict != 0;
  return Fail(is_renamed ? mount_in_force.lock_conflict : errno);
}

extern "C" int fsync(int descriptor) {
  struct stat file{};
  const bool is_directory = fstat(descriptor, &file) == 0 && S_ISDIR(file.st_mode);
  const int error = is_directory ? mount_in_force.directory_sync : mount_in_force.file_sync;
  return error != 0 ? Fail(error) : Kernel(SYS_fsync, descriptor);
}

extern "C" int linkat(int from_directory, const char* from, int to_directory, const char* to,
                      int flags) noexcept {
  if (mount_in_force.link != 0) return Fail(mount_in_force.link);
  if (mount_in_force.repeats_links) {
    Kernel(SYS_linkat, from_directory, from, to_directory, to, flags);
  }
  return Kernel(SYS_linkat, from_directory, from, to_directory, to, flags);
}

extern "C" int unlinkat(int directory, const char* path, int flags) noexcept {
  if (mount_in_force.keeps_open_files && IsOpen(directory, path)) return Fail(EBUSY);
  return Kernel(SYS_unlinkat, directory, path, flags);
}

extern "C" int unlink(const char* path) noexcept { return unlinkat(AT_FDCWD, path, 0); }

extern "C" int remove(const char* path) noexcept {
  if (unlink(path) == 0) return 0;
  return errno == EISDIR ? unlinkat(AT_FDCWD, path, AT_REMOVEDIR) : -1;
}

extern "C" uid_t geteuid() noexcept {
  return Kernel(SYS_geteuid) + (mount_in_force.maps_owners ? 1 : 0);
}

extern "C" long ShimSyscall(long number, ...) {
  if (number == SYS_renameat2 && mount_in_force.exclusive_rename != 0) {
    return Fail(mount_in_force.exclusive_rename);
  }
  std::array<long, 5> words{};  // All that renameat2 and our futex calls take.
  va_list arguments;
  va_start(arguments, number);
  for (long& word : words) word = va_arg(arguments, long);
  va_end(arguments);
  return RealSyscall(number, words[0], words[1], words[2], words[3], words[4]);
}

}  // namespace weir::test
