#include "tools/inspect/flink/lookup.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <vector>

#include "base/error.h"
#include "tools/inspect/flink/operator_id.h"
#include "tools/inspect/flink/savepoint.h"

namespace weir::flink {
namespace {

constexpr std::string_view kCheckpointPrefix = "chk-";

// The N of "chk-N/_metadata". Flink makes that file last, and whole at once.
std::optional<std::uint64_t> CompletedCheckpoint(std::string_view name) {
  std::uint64_t number = 0;
  const char* end = name.data() + name.size();
  const auto [stop, error] = std::from_chars(name.data() + kCheckpointPrefix.size(), end, number);
  const std::string_view rest(stop, end);
  if (error != std::errc() || !rest.starts_with('/') || rest.substr(1) != kMetadataName) {
    return std::nullopt;
  }
  return number;
}

using Operators = std::vector<const OperatorMetadata*>;

Operators Those(const Metadata& metadata, auto fits) {
  Operators found;
  for (const OperatorMetadata& op : metadata.operators) {
    if (fits(op)) found.push_back(&op);
  }
  return found;
}

std::string Listed(const Operators& operators) {
  std::string text = operators.empty() ? " none" : "";
  for (const OperatorMetadata* op : operators) text += "\n  " + DescribeOperator(*op);
  return text;
}

}  // namespace

Result<std::string> ResolveCheckpoint(std::string_view uri) {
  WEIR_ASSIGN_OR_RETURN(const auto store, OpenObjectStore(DirectoryUri(uri)));
  WEIR_ASSIGN_OR_RETURN(const bool is_checkpoint, HasMetadata(*store));
  if (is_checkpoint) return store->uri();

  std::vector<ObjectInfo> files;
  if (DirectoryUri(uri) == uri) {
    WEIR_ASSIGN_OR_RETURN(files, store->List(kCheckpointPrefix));
  }
  const auto number_of = [](const ObjectInfo& file) { return CompletedCheckpoint(file.name); };
  const auto newest = std::ranges::max_element(files, {}, number_of);
  if (newest == files.end() || !number_of(*newest)) {
    return Error(StatusCode::kNotFound,
                 "{} has no {} of Flink's, nor a folder chk-N with one. Name the folder of a "
                 "savepoint, of a checkpoint, or of a job that has completed one",
                 Quote(store->uri()), kMetadataName);
  }
  return store->uri() + '/' + newest->name.substr(0, newest->name.find('/'));
}

Result<const OperatorMetadata*> FindOperator(const Metadata& metadata,
                                             std::string_view uid_id_or_name) {
  const std::string wanted(uid_id_or_name);
  // Before format 5 a uid is not stored, but the id is its hash.
  for (const auto& [member, text] : {std::pair(&OperatorMetadata::uid, wanted),
                                     {&OperatorMetadata::id, wanted},
                                     {&OperatorMetadata::id, OperatorIdOf(wanted)},
                                     {&OperatorMetadata::title, wanted}}) {
    const Operators found = Those(metadata, [field = member, &value = text](const auto& op) {
      return !value.empty() && op.*field == value;
    });
    if (found.size() == 1) return found.front();
    if (found.empty()) continue;
    return Error(StatusCode::kInvalidArgument, "{} operators are called {}; name one of:{}",
                 found.size(), Quote(wanted), Listed(found));
  }
  return Error(StatusCode::kNotFound, "there is no operator {}; there are:{}", Quote(wanted),
               Listed(Those(metadata, [](const auto&) { return true; })));
}

std::string DescribeOperator(const OperatorMetadata& op) {
  if (op.title.empty() || op.title == op.name()) return Quote(op.name());
  return fmt::format("{} ({})", Quote(op.name()), Printable(op.title));
}

}  // namespace weir::flink
