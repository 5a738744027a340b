#include "tools/replay/repeatable_source.h"

#include <utility>
#include <vector>

#include "base/file_system.h"

namespace weir::tool {
namespace {

using input::ByteSource;

// The copy of a pipe, which messages call by the pipe's name.
class Spool final : public ByteSource {
 public:
  Spool(std::unique_ptr<ByteSource> file, std::string name)
      : file_(std::move(file)), name_(std::move(name)) {}

  Result<std::size_t> Read(std::span<char> out) override { return file_->Read(out); }
  std::string name() const override { return name_; }
  input::ReadProgress progress() const override { return file_->progress(); }
  std::unique_ptr<ByteSource> Reopen() const override {
    std::unique_ptr<ByteSource> file = file_->Reopen();
    return file ? std::make_unique<Spool>(std::move(file), name_) : nullptr;
  }

 private:
  std::unique_ptr<ByteSource> file_;
  std::string name_;
};

}  // namespace

Result<std::unique_ptr<ByteSource>> MakeRepeatable(std::unique_ptr<ByteSource> source,
                                                   const std::string& spool_path) {
  if (source->Reopen()) return source;
  WEIR_RETURN_IF_ERROR(FillNewFile(FileSystem::Posix(), spool_path, [&](File& file) -> Status {
    std::vector<char> buffer(1 << 16);
    for (std::uint64_t offset = 0;;) {
      WEIR_ASSIGN_OR_RETURN(const std::size_t bytes, source->Read(buffer));
      if (bytes == 0) return {};
      WEIR_RETURN_IF_ERROR(file.WriteAt(offset, {buffer.data(), bytes}));
      offset += bytes;
    }
  }));
  WEIR_ASSIGN_OR_RETURN(std::unique_ptr<ByteSource> file, input::OpenSource(spool_path));
  return std::make_unique<Spool>(std::move(file), source->name());
}

}  // namespace weir::tool
