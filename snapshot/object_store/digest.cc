#include "snapshot/object_store/digest.h"

#include <openssl/err.h>
#include <openssl/evp.h>

#include <array>

#include "base/error.h"

namespace weir {
namespace {

using Buffer = std::array<unsigned char, EVP_MAX_MD_SIZE>;

Result<std::string> Outcome(bool ok, std::string_view name, const Buffer& out, std::size_t size) {
  if (ok) return std::string(out.begin(), out.begin() + size);
  ERR_clear_error();  // The queue is the thread's, and the host may use it too.
  return Error(StatusCode::kIoError, "libcrypto cannot compute {}: see OpenSSL's configuration",
               name);
}

}  // namespace

Result<std::string> Sha256(std::string_view bytes) {
  Buffer out;
  std::size_t size = 0;
  const int ok =
      EVP_Q_digest(nullptr, "SHA256", nullptr, bytes.data(), bytes.size(), out.data(), &size);
  return Outcome(ok == 1, "SHA-256", out, size);
}

Result<std::string> HmacSha256(std::string_view key, std::string_view bytes) {
  Buffer out;
  std::size_t size = 0;
  const unsigned char* code =
      EVP_Q_mac(nullptr, "HMAC", nullptr, "SHA256", nullptr, key.data(), key.size(),
                reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), out.data(),
                out.size(), &size);
  return Outcome(code != nullptr, "HMAC-SHA-256", out, size);
}

Md5::Md5() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  // It serves as a checksum, so a host that prefers FIPS algorithms may use it too.
  EVP_MD* md5 = EVP_MD_fetch(nullptr, "MD5", "-fips");
  ok_ = context_ && md5 != nullptr && EVP_DigestInit_ex(context_.get(), md5, nullptr) == 1;
  EVP_MD_free(md5);
}

void Md5::Add(std::string_view bytes) {
  ok_ = ok_ && EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) == 1;
}

Result<std::string> Md5::Finish() {
  Buffer out;
  unsigned size = 0;
  ok_ = ok_ && EVP_DigestFinal_ex(context_.get(), out.data(), &size) == 1;
  return Outcome(ok_, "MD5", out, size);
}

}  // namespace weir
