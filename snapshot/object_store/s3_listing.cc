#include "snapshot/object_store/s3_listing.h"

#include <set>
#include <utility>

#include "snapshot/object_store/s3_replies.h"

namespace weir {
namespace {

template <typename Entry>
Result<std::vector<Entry>> ListPages(S3Client& client, const S3Address& address,
                                     std::string_view prefix, S3Query query,
                                     std::string_view token_parameter,
                                     Result<S3Page<Entry>> (*parse)(std::string_view),
                                     const std::stop_token& cancel) {
  const std::string key_prefix = address.prefix + std::string(prefix);
  if (!key_prefix.empty()) query["prefix"] = key_prefix;
  std::vector<Entry> entries;
  std::set<S3Query> asked;
  while (asked.insert(query).second) {
    S3Page<Entry> page;
    S3Request request{{"GET", address.BucketUrl(query)}};
    request.check = [&](const HttpReply& reply) -> Status {
      WEIR_ASSIGN_OR_RETURN(page, parse(reply.body));
      return {};
    };
    WEIR_RETURN_IF_ERROR(client.Send(request, cancel).status);
    for (Entry& entry : page.entries) {
      if (!entry.name.starts_with(key_prefix)) continue;
      entry.name.erase(0, address.prefix.size());
      entries.push_back(std::move(entry));
    }
    if (page.is_last) return entries;
    query[token_parameter] = page.next_token;
    if (!page.next_key.empty()) query["key-marker"] = page.next_key;
  }
  return Status(StatusCode::kIoError, "the server's pages go round in a circle");
}

}  // namespace

Result<std::vector<ObjectInfo>> ListObjects(S3Client& client, const S3Address& address,
                                            std::string_view prefix,
                                            const std::stop_token& cancel) {
  return ListPages(client, address, prefix, {{"encoding-type", "url"}, {"list-type", "2"}},
                   "continuation-token", ParseObjectPage, cancel);
}

Result<std::vector<UnfinishedUpload>> ListUploads(S3Client& client, const S3Address& address,
                                                  std::string_view prefix,
                                                  const std::stop_token& cancel) {
  // Keys are not asked for in encoded form, which SeaweedFS would claim to send and not send.
  return ListPages(client, address, prefix, {{"uploads", ""}}, "upload-id-marker", ParseUploadPage,
                   cancel);
}

}  // namespace weir
