#include "support/mock_bucket.h"

#include <algorithm>
#include <array>

#include "snapshot/object_store/percent_coding.h"

namespace weir::test {
namespace {

// Starts each continuation token and upload id, with all that a client might sign wrongly.
constexpr std::string_view kAwkward = "a+b c/%2B=é";

std::string Element(const std::string& name, const std::string& content) {
  return "<" + name + ">" + content + "</" + name + ">";
}

std::string TimeText(std::time_t time) {
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%T.000Z", gmtime_r(&time, &parts));
  return text.data();
}

// As AWS does it, with '+' for a space.
std::string EncodeKey(const std::string& key) {
  std::string text = PercentEncode(key, "/ ");
  std::ranges::replace(text, ' ', '+');
  return text;
}

ServerReply Page(const std::string& root, const std::string& entries, const std::string& next) {
  return {200, Element(root, Element("EncodingType", "url") + entries + next +
                                 Element("IsTruncated", next.empty() ? "false" : "true"))};
}

}  // namespace

ServerReply S3ErrorReply(int code, const std::string& name, const std::string& message) {
  return {code, Element("Error", Element("Code", name) + Element("Message", message))};
}

ServerReply MockBucket::Answer(const ServerRequest& request, const std::string& key,
                               std::size_t page_size) {
  const Fields& query = request.query;
  if (key.empty()) {
    return query.contains("uploads") ? ListUploads(query, page_size)
                                     : ListObjects(query, page_size);
  }
  if (query.contains("uploadId")) return ContinueUpload(request, {key, query.at("uploadId")});
  if (query.contains("uploads")) {
    const std::string id = std::string(kAwkward) + std::to_string(++serial_);
    uploads_[{key, id}] = {ObjectFrom(request)};
    return {200, Element("InitiateMultipartUploadResult", Element("UploadId", id))};
  }
  if (request.method == "DELETE") {
    objects_.erase(key);
    return {204};
  }
  if (request.method != "PUT") return Get(request, key);
  if (request.headers.contains("if-none-match") && objects_.contains(key)) {
    return S3ErrorReply(412, "PreconditionFailed");
  }
  objects_[key] = ObjectFrom(request);
  return {};
}

std::vector<std::string> MockBucket::keys() const {
  std::vector<std::string> keys;
  keys.reserve(objects_.size());
  for (const auto& [key, object] : objects_) keys.push_back(key);
  return keys;
}

void MockBucket::Age(std::time_t seconds) {
  for (auto& [key, object] : objects_) object.written -= seconds;
}

MockBucket::Object MockBucket::ObjectFrom(const ServerRequest& request) {
  Object object{
      request.body, {{"ETag", '"' + std::to_string(++serial_) + '"'}}, std::time(nullptr)};
  for (const auto& header : request.headers) {
    if (header.first.starts_with("x-amz-meta-") || header.first.starts_with("x-amz-server-side-")) {
      object.headers.insert(header);
    }
  }
  return object;
}

ServerReply MockBucket::Get(const ServerRequest& request, const std::string& key) const {
  if (!objects_.contains(key)) return S3ErrorReply(404, "NoSuchKey");
  const Object& object = objects_.at(key);
  const std::string range = FieldOf(request.headers, "range");
  if (range.empty()) return {200, object.bytes, object.headers};
  const std::size_t first = std::stoull(range.substr(range.find('=') + 1));
  const std::size_t last = std::stoull(range.substr(range.find('-') + 1));
  if (first >= object.bytes.size()) return S3ErrorReply(416, "InvalidRange");
  ServerReply reply{206, object.bytes.substr(first, last - first + 1), object.headers};
  reply.headers["Content-Range"] = "bytes " + std::to_string(first) + "-" +
                                   std::to_string(first + reply.body.size() - 1) + "/" +
                                   std::to_string(object.bytes.size());
  return reply;
}

ServerReply MockBucket::ContinueUpload(const ServerRequest& request, const UploadName& name) {
  if (!uploads_.contains(name)) return S3ErrorReply(404, "NoSuchUpload");
  Upload& upload = uploads_.at(name);
  if (request.method == "PUT") {
    const Object& part = upload.parts[std::stoi(request.query.at("partNumber"))] =
        ObjectFrom(request);
    return {200, "", part.headers};
  }
  if (request.method == "DELETE") {
    uploads_.erase(name);
    return {204};
  }
  Object whole = upload.object;
  std::string listed;
  for (const auto& [number, part] : upload.parts) {
    whole.bytes += part.bytes;
    listed += Element("Part", Element("PartNumber", std::to_string(number)) +
                                  Element("ETag", part.headers.at("ETag")));
  }
  if (request.body != Element("CompleteMultipartUpload", listed)) {
    return S3ErrorReply(400, "InvalidPart");
  }
  objects_[name.first] = std::move(whole);
  uploads_.erase(name);
  return {200, Element("CompleteMultipartUploadResult", "")};
}

ServerReply MockBucket::ListObjects(const Fields& query, std::size_t page_size) const {
  const std::string prefix = FieldOf(query, "prefix");
  std::string entries;
  std::string next;
  const std::string token = FieldOf(query, "continuation-token");
  if (!token.empty() && !token.starts_with(kAwkward)) return S3ErrorReply(400, "InvalidArgument");
  const std::string from = token.empty() ? "" : PercentDecode(token.substr(kAwkward.size()));
  auto at = objects_.lower_bound(prefix + from);
  for (; at != objects_.end() && at->first.starts_with(prefix); ++at) {
    const auto& [key, object] = *at;
    if (page_size-- == 0) {
      next = Element("NextContinuationToken",
                     std::string(kAwkward) + PercentEncode(key.substr(prefix.size())));
      break;
    }
    entries += Element("Contents", Element("Key", EncodeKey(key)) +
                                       Element("Size", std::to_string(object.bytes.size())) +
                                       Element("LastModified", TimeText(object.written)));
  }
  return Page("ListBucketResult", entries, next);
}

ServerReply MockBucket::ListUploads(const Fields& query, std::size_t page_size) const {
  UploadName last = {FieldOf(query, "key-marker"), FieldOf(query, "upload-id-marker")};
  std::string entries;
  std::string next;
  for (auto at = uploads_.upper_bound(last); at != uploads_.end(); ++at) {
    if (!at->first.first.starts_with(FieldOf(query, "prefix"))) continue;
    if (page_size-- == 0) {
      next = Element("NextKeyMarker", EncodeKey(last.first)) +
             Element("NextUploadIdMarker", last.second);
      break;
    }
    last = at->first;
    entries +=
        Element("Upload", Element("Key", EncodeKey(last.first)) + Element("UploadId", last.second) +
                              Element("Initiated", TimeText(at->second.object.written)));
  }
  return Page("ListMultipartUploadsResult", entries, next);
}

}  // namespace weir::test
