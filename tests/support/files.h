#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace weir::test {

// A fresh directory that is removed with all its content.
class TempDir {
 public:
  TempDir();
  ~TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }

 private:
  std::string path_;
};

std::string ReadFile(const std::filesystem::path& path);
void WriteFile(const std::filesystem::path& path, std::string_view bytes);

// A file of the reference data, which lies beside the checkout in ../shared if it is there at all.
std::string SharedPath(std::string_view name);

}  // namespace weir::test

#define SKIP_WITHOUT_SHARED(name)                               \
  if (!std::filesystem::exists(::weir::test::SharedPath(name))) \
  GTEST_SKIP() << "skipped: ../shared/" << (name) << " is absent"
