#pragma once

namespace weir::test {

// Makes this process's system calls answer as a network or FUSE mount does, while it lives. The
// numbers are values of errno, and zero lets the call through.
struct Mount {
  bool locks_need_access = false;  // As on NFS: writing for an exclusive one, reading for a shared.
  int lock_conflict = 0;           // In place of EWOULDBLOCK.
  int lock = 0;
  int directory_sync = 0;
  int file_sync = 0;
  int exclusive_rename = 0;
  int link = 0;
  bool repeats_links = false;  // As NFS does when a reply is lost: the second try finds the first.
  bool keeps_open_files = false;   // They cannot be removed, and so neither can their directory.
  bool maps_owners = false;        // What we make belongs to another user.
  bool remembers_absence = false;  // What was missing stays so until its directory is opened.
};

class ScopedMount {
 public:
  explicit ScopedMount(const Mount& mount);
  ~ScopedMount();
  ScopedMount(const ScopedMount&) = delete;
  ScopedMount& operator=(const ScopedMount&) = delete;
};

}  // namespace weir::test
