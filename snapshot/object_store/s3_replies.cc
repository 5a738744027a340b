#include "snapshot/object_store/s3_replies.h"

#include <absl/time/time.h>

#include <algorithm>
#include <charconv>
#include <pugixml.hpp>

#include "base/error.h"
#include "snapshot/object_store/percent_coding.h"

namespace weir {
namespace {

Status Malformed(std::string_view what) {
  return Error(StatusCode::kIoError, "the server's reply has no valid {}", what);
}

// The root element, or a null node if the body is not well-formed or has another root.
pugi::xml_node Load(pugi::xml_document& document, std::string_view body, const char* root) {
  constexpr unsigned kKeepBlankKeys = pugi::parse_default | pugi::parse_ws_pcdata_single;
  if (!document.load_buffer(body.data(), body.size(), kKeepBlankKeys, pugi::encoding_utf8)) {
    return {};
  }
  return document.child(root);
}

std::string_view TextOf(pugi::xml_node parent, const char* name) {
  return parent.child_value(name);
}

// Takes a number and then `separator` off the front of the text.
bool TakeNumber(std::string_view& text, std::uint64_t& number, std::string_view separator) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  if (error != std::errc() || !text.starts_with(separator)) return false;
  text.remove_prefix(separator.size());
  return true;
}

bool ParseNumber(std::string_view text, std::uint64_t& number) {
  return TakeNumber(text, number, "") && text.empty();
}

// Kept between 1970 and 2200, so that no sum or difference of times overflows.
std::optional<std::chrono::system_clock::time_point> ParseTime(std::string_view text) {
  absl::Time time;
  if (!absl::ParseTime(absl::RFC3339_full, std::string(text), &time, nullptr)) return std::nullopt;
  return absl::ToChronoTime(std::clamp(time, absl::UnixEpoch(), absl::FromUnixSeconds(7258118400)));
}

// XML cannot hold every key, so a server may encode them, and then says so.
std::string DecodeKey(pugi::xml_node listing, std::string_view text) {
  std::string key(text);
  if (TextOf(listing, "EncodingType") != "url") return key;
  std::ranges::replace(key, '+', ' ');
  return PercentDecode(key);
}

// A listing that does not say that it is whole must never pass for whole.
Result<bool> IsLastPage(pugi::xml_node listing) {
  const std::string_view truncated = TextOf(listing, "IsTruncated");
  if (truncated != "true" && truncated != "false") return Malformed("listing");
  return truncated == "false";
}

}  // namespace

std::optional<S3Error> ParseS3Error(std::string_view body) {
  pugi::xml_document document;
  const pugi::xml_node error = Load(document, body, "Error");
  if (!error) return std::nullopt;
  return S3Error{error.child_value("Code"), error.child_value("Message")};
}

Result<S3Page<ObjectInfo>> ParseObjectPage(std::string_view body) {
  pugi::xml_document document;
  const pugi::xml_node listing = Load(document, body, "ListBucketResult");
  S3Page<ObjectInfo> page{.next_token = listing.child_value("NextContinuationToken")};
  WEIR_ASSIGN_OR_RETURN(page.is_last, IsLastPage(listing));
  if (!page.is_last && page.next_token.empty()) return Malformed("continuation token");
  for (const pugi::xml_node entry : listing.children("Contents")) {
    ObjectInfo object{.name = DecodeKey(listing, TextOf(entry, "Key"))};
    if (object.name.empty()) return Malformed("key");
    if (!ParseNumber(TextOf(entry, "Size"), object.size)) return Malformed("size");
    const auto modified = ParseTime(TextOf(entry, "LastModified"));
    if (!modified) return Malformed("time");
    object.modified = *modified;
    page.entries.push_back(std::move(object));
  }
  return page;
}

Result<S3Page<UnfinishedUpload>> ParseUploadPage(std::string_view body) {
  pugi::xml_document document;
  const pugi::xml_node listing = Load(document, body, "ListMultipartUploadsResult");
  S3Page<UnfinishedUpload> page{.next_token = listing.child_value("NextUploadIdMarker"),
                                .next_key = DecodeKey(listing, TextOf(listing, "NextKeyMarker"))};
  WEIR_ASSIGN_OR_RETURN(page.is_last, IsLastPage(listing));
  if (!page.is_last && page.next_token.empty() && page.next_key.empty()) return Malformed("marker");
  for (const pugi::xml_node entry : listing.children("Upload")) {
    UnfinishedUpload upload{DecodeKey(listing, TextOf(entry, "Key")), entry.child_value("UploadId"),
                            ParseTime(TextOf(entry, "Initiated"))};
    if (upload.name.empty() || upload.id.empty()) return Malformed("upload");
    // A zero time is a server's way not to tell, and must not make a running upload look dead.
    if (upload.alive_at == std::chrono::system_clock::time_point()) upload.alive_at.reset();
    page.entries.push_back(std::move(upload));
  }
  return page;
}

Result<std::string> ParseUploadId(std::string_view body) {
  pugi::xml_document document;
  std::string id = Load(document, body, "InitiateMultipartUploadResult").child_value("UploadId");
  if (id.empty()) return Malformed("upload id");
  return id;
}

Status ParseUploadCompletion(std::string_view body) {
  pugi::xml_document document;
  if (!Load(document, body, "CompleteMultipartUploadResult")) return Malformed("confirmation");
  return {};
}

Result<ContentRange> ParseContentRange(std::string_view range, std::string_view length) {
  ContentRange content;
  if (range.empty()) {
    if (!ParseNumber(length, content.total)) return Malformed("Content-Length");
    content.end = content.total;
    return content;
  }
  constexpr std::string_view kUnit = "bytes ";
  if (!range.starts_with(kUnit)) return Malformed("Content-Range");
  range.remove_prefix(kUnit.size());
  std::uint64_t last = 0;
  if (!TakeNumber(range, content.begin, "-") || !TakeNumber(range, last, "/") ||
      !ParseNumber(range, content.total) || content.begin > last || last >= content.total) {
    return Malformed("Content-Range");
  }
  content.end = last + 1;
  return content;
}

}  // namespace weir
