#include "snapshot/repository/manifest.h"

#include <algorithm>

#include "backend/envelope.h"
#include "base/coding.h"
#include "base/error.h"

namespace weir {
namespace {

constexpr EnvelopeKind kManifestEnvelope = {"manifest", "WEIM", 1};
constexpr EnvelopeKind kIntentEnvelope = {"intent", "WEII", 2};
constexpr EnvelopeKind kAbandonmentEnvelope = {"mark of abandonment", "WEIA", 1};

// About 285 years either side of 1970: what a clock that counts nanoseconds can hold.
constexpr std::int64_t kMaxMilliseconds = 9'000'000'000'000;

Status Malformed(const EnvelopeKind& kind) {
  return Error(StatusCode::kCorruption, "the {} is malformed", kind.name);
}

void AppendHash(const ContentHash& hash, std::string& out) {
  AppendBigEndian(hash.high, out);
  AppendBigEndian(hash.low, out);
}

ContentHash ReadHash(ByteReader& in) {
  return {in.BigEndian<std::uint64_t>(), in.BigEndian<std::uint64_t>()};
}

void AppendFiles(const DataObjects& files, std::string& out) {
  AppendVarint(files.size(), out);
  for (const auto& [hash, object] : files) {
    AppendHash(hash, out);
    AppendVarint(object.size, out);
    AppendVarint(object.uploader, out);
  }
}

DataObjects ReadFiles(ByteReader& in, SnapshotId latest_uploader) {
  DataObjects files;
  for (std::uint64_t count = in.Varint(); count > 0 && in.ok(); --count) {
    const ContentHash hash = ReadHash(in);
    const DataObject object = {in.Varint(), in.Varint()};
    if (object.uploader > latest_uploader || !files.emplace(hash, object).second) in.Fail();
  }
  return files;
}

}  // namespace

Result<std::string> EncodeManifest(const Manifest& manifest) {
  std::string out;
  AppendVarint(manifest.id, out);
  AppendHash(manifest.job, out);
  AppendHash(manifest.attempt, out);
  const auto since_1970 = manifest.published.time_since_epoch();
  AppendTime(std::chrono::floor<std::chrono::milliseconds>(since_1970).count(), out);
  AppendFiles(manifest.files, out);
  AppendVarint(manifest.operators.size(), out);
  for (const auto& [operator_id, descriptions] : manifest.operators) {
    AppendSized(operator_id, out);
    AppendVarint(descriptions.size(), out);
    for (const std::string& description : descriptions) AppendSized(description, out);
  }
  return Seal(kManifestEnvelope, out);
}

Result<Manifest> DecodeManifest(std::string_view bytes) {
  WEIR_ASSIGN_OR_RETURN(const std::string content, Unseal(kManifestEnvelope, bytes));
  ByteReader in(content);
  Manifest manifest = {.id = in.Varint(), .job = ReadHash(in), .attempt = ReadHash(in)};
  manifest.published +=
      std::chrono::milliseconds(std::clamp(in.Time(), -kMaxMilliseconds, kMaxMilliseconds));
  manifest.files = ReadFiles(in, manifest.id);
  for (std::uint64_t operators = in.Varint(); operators > 0 && in.ok(); --operators) {
    std::vector<std::string>& descriptions = manifest.operators[std::string(in.Sized())];
    if (!descriptions.empty()) in.Fail();
    for (std::uint64_t parts = in.Varint(); parts > 0 && in.ok(); --parts) {
      if (descriptions.emplace_back(in.Sized()).empty()) in.Fail();
    }
    if (descriptions.empty()) in.Fail();
  }
  if (!in.ok() || !in.empty() || manifest.operators.empty()) return Malformed(kManifestEnvelope);
  return manifest;
}

Result<std::string> EncodeIntent(const Intent& intent) {
  std::string out;
  AppendHash(intent.attempt, out);
  AppendFiles(intent.reusable, out);
  AppendHash(intent.owner.value().job, out);
  AppendVarint(intent.owner.value().epoch, out);
  return Seal(kIntentEnvelope, out);
}

Result<Intent> DecodeIntent(std::string_view bytes) {
  WEIR_ASSIGN_OR_RETURN(const std::string content, Unseal(kIntentEnvelope, bytes));
  ByteReader in(content);
  Intent intent = {ReadHash(in), ReadFiles(in, INT64_MAX)};
  if (VersionOf(bytes) >= 2) intent.owner = Owner{ReadHash(in), in.Varint()};
  if (!in.ok() || !in.empty()) return Malformed(kIntentEnvelope);
  return intent;
}

Result<std::string> EncodeAbandonment(Abandonment how) {
  return Seal(kAbandonmentEnvelope, std::string(1, static_cast<char>(how)));
}

bool LooksLikeAbandonment(std::string_view bytes) {
  return bytes.starts_with(kAbandonmentEnvelope.magic);
}

Result<Abandonment> DecodeAbandonment(std::string_view bytes) {
  WEIR_ASSIGN_OR_RETURN(const std::string content, Unseal(kAbandonmentEnvelope, bytes));
  ByteReader in(content);
  const auto how = static_cast<Abandonment>(in.BigEndian<std::uint8_t>());
  if (!in.ok() || !in.empty() || how > Abandonment::kFenced) return Malformed(kAbandonmentEnvelope);
  return how;
}

}  // namespace weir
