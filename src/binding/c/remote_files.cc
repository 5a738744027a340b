#include "binding/c/remote_files.h"

#include <utility>

#include "binding/c/boundary.h"

namespace weir::c_api {
namespace {

class HostFiles final : public RemoteFiles {
 public:
  explicit HostFiles(const weir_remote_files& host) : host_(host) {}
  HostFiles(HostFiles&& other) noexcept : host_(std::exchange(other.host_, {})) {}
  ~HostFiles() override {
    if (host_.release != nullptr) host_.release(host_.context);
  }

  Status Read(std::string_view id, std::uint64_t offset, std::span<char> out,
              const std::stop_token& cancel) override {
    const weir_cancel handle = {cancel};
    return StatusOfCallback(host_.read(host_.context, std::string(id).c_str(), offset, out.data(),
                                       out.size(), &handle));
  }

 private:
  weir_remote_files host_;
};

}  // namespace

Result<std::shared_ptr<RemoteFiles>> AdoptRemoteFiles(const weir_remote_files* given) {
  WEIR_ASSIGN_OR_RETURN(const weir_remote_files in, ReadOptions(given));
  HostFiles files(in);
  if (in.read == nullptr) {
    return Status(StatusCode::kInvalidArgument, "the remote files have no read function");
  }
  return std::make_shared<HostFiles>(std::move(files));
}

Status StatusOfCallback(weir_code code) {
  if (code == WEIR_OK) return {};
  return Error(static_cast<StatusCode>(code), "the host's callback failed with code {}", code);
}

extern "C" bool weir_is_cancelled(const weir_cancel* cancel) {
  return cancel != nullptr && cancel->token.stop_requested();
}

}  // namespace weir::c_api
