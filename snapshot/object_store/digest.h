#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "weir/status.h"

struct evp_md_ctx_st;

// The hashes that S3's protocol prescribes, from libcrypto. Results are raw bytes.

namespace weir {

Result<std::string> Sha256(std::string_view bytes);
Result<std::string> HmacSha256(std::string_view key, std::string_view bytes);

class Md5 {
 public:
  Md5();

  void Add(std::string_view bytes);
  // Reports the failure of any earlier step too. REQUIRES: it is the last call.
  Result<std::string> Finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
  bool ok_;
};

}  // namespace weir
