// A search cannot guess a checksum, so most inputs are sealed here. They stand for manifests that
// are intact and yet tell lies.

#include <algorithm>
#include <array>
#include <tuple>

#include "backend/envelope.h"
#include "fuzz/snapshots.h"
#include "fuzz/target.h"
#include "snapshot/object_store/object_name.h"
#include "snapshot/repository/layout.h"
#include "snapshot/repository/manifest.h"
#include "support/assertions.h"
#include "support/files.h"
#include "tools/inspect/query/filter_probe.h"

namespace weir::fuzz {
namespace {

using test::Must;

enum Choice : unsigned {
  kPart,
  kManifest,
  kIntent,
  kEnvelope,
  kFilter,
  kEntries,
  kPartOfFormat1,
  kPartOfCurrentFiles,
  kChoices
};

constexpr EnvelopeKind kPartKind = {"part", "WEIP", 2};
constexpr EnvelopeKind kFirstPartKind = {"part", "WEIP", 1};
constexpr EnvelopeKind kManifestKind = {"manifest", "WEIM", 1};
constexpr EnvelopeKind kIntentKind = {"intent", "WEII", 2};

// Puts the manifest in a root that has the sample's files.
void Store(const Manifest& manifest, Format format = Format::kFirst) {
  const test::TempDir root;
  const auto store = Must(OpenObjectStore(root.path()));
  Must(store->Create(OutcomeName(manifest.id), Must(EncodeManifest(manifest))));
  std::filesystem::copy(Sample(format).stored()->root->store().uri() + "/data", root / "data");
  UseInEveryWay(root.path());
}

// An input may come from another process, whose sample had other hashes. So its files are those
// that have the same places in the sample's description.
void AdoptFiles(const Part& sample, Part& part) {
  for (std::size_t i = 0; i < std::min(sample.tables.size(), part.tables.size()); ++i) {
    const TableInfo& real = *sample.tables[i].info;
    const auto info = std::make_shared<TableInfo>(*part.tables[i].info);
    info->hash = real.hash;
    info->size = real.size;
    part.tables[i].info = info;
  }
}

void TryPart(std::string description, Format format = Format::kFirst) {
  Result<Part> part = DecodePart(description);
  if (!part.ok()) return;
  Must(DecodePart(Must(EncodePart(*part))));
  if (format == Format::kCurrent) {
    AdoptFiles(SamplePart(format), *part);
    description = Must(EncodePart(*part));
  }
  Manifest manifest = Sample(format).stored()->manifest;
  manifest.operators = {{part->operator_id, {description}}};
  Store(manifest, format);
}

void TryManifest(const std::string& bytes) {
  const Result<Manifest> manifest = DecodeManifest(bytes);
  if (!manifest.ok()) return;
  for (const auto& [hash, file] : manifest->files) {
    Require(CheckObjectName(DataName(file.uploader, hash)).ok(), "files lie inside the root");
  }
  Store(*manifest);
}

void TryFilter(std::string_view bytes) {
  const auto filter = pruning::FieldFilter::Decode(bytes);
  if (!filter.ok()) return;
  Require(Must(pruning::FieldFilter::Decode(filter->Encode())) == *filter, "a filter stays itself");
  std::ignore = pruning::FilterProbe(*filter).MayContainAny(std::array{filter->min + "x"});
}

void Run(std::string_view input) {
  switch (TakeChoice(input) % kChoices) {
    case kPart:
      return TryPart(Must(Seal(kPartKind, input)));
    case kPartOfFormat1:
      return TryPart(Must(Seal(kFirstPartKind, input)));
    case kPartOfCurrentFiles:
      return TryPart(Must(Seal(kPartKind, input)), Format::kCurrent);
    case kManifest:
      return TryManifest(Must(Seal(kManifestKind, input)));
    case kIntent:
      std::ignore = DecodeIntent(Must(Seal(kIntentKind, input)));
      return;
    case kEnvelope: {
      std::string envelope(input);
      const ContentHash checksum = ContentHash::Of(input);
      for (const auto half : {checksum.high, checksum.low}) AppendBigEndian(half, envelope);
      std::ignore = DecodeManifest(envelope);
      std::ignore = DecodeAbandonment(envelope);
      return;
    }
    case kFilter:
      return TryFilter(input);
    default:
      std::ignore = OperatorEntries::Decode(input, StateKind::kSplitList);
      std::ignore = OperatorEntries::Decode(input, StateKind::kBroadcastMap);
  }
}

Seeds Contents() {
  const Manifest& manifest = Sample().stored()->manifest;
  const std::string sealed = Must(EncodeManifest(manifest));
  const std::string intent = Must(EncodeIntent({.reusable = manifest.files, .owner = Owner()}));
  const pruning::FieldFilter filter = {true, "a", "z", "^(ab|c[d-f]*)$"};
  const auto content_of = [](const Part& part) {
    return Must(Unseal(kPartKind, Must(EncodePart(part))));
  };
  const std::string& first = manifest.operators.begin()->second.front();
  return {WithChoice(kPart, content_of(SamplePart())),
          WithChoice(kPartOfFormat1, Must(Unseal(kFirstPartKind, first))),
          WithChoice(kPartOfCurrentFiles, content_of(SamplePart(Format::kCurrent))),
          WithChoice(kManifest, Must(Unseal(kManifestKind, sealed))),
          WithChoice(kIntent, Must(Unseal(kIntentKind, intent))),
          WithChoice(kEnvelope, sealed.substr(0, sealed.size() - sizeof(ContentHash))),
          WithChoice(kFilter, filter.Encode()),
          WithChoice(kEntries, OperatorEntries{.list = {"key", "value"}}.Encode())};
}

}  // namespace

const Target kManifests = {"manifests", Run, Contents};

}  // namespace weir::fuzz
