#include "tools/replay/event_sender.h"

#include <algorithm>
#include <utility>

#include "tools/input/debezium.h"
#include "tools/replay/row_codec.h"

namespace weir::tool {

using input::Change;

EventSender::EventSender(const PipelineContext& context, StreamJob& job, Pipeline& pipeline)
    : context_(context),
      key_columns_(context.reader.selected().key),
      has_partial_rows_(context.reader.format() == input::Format::kDebezium &&
                        !context.options.window),
      job_(job),
      pipeline_(pipeline) {
  if (context.reader.may_delete()) removals_.emplace();
}

Status EventSender::Send(const input::InputRow& row, FunctionRef<Status()> make_room) {
  if (row.change == Change::kTruncate) ++removals_->truncates;
  if (context_.options.window) {
    // Windows count rows, and keep none that could be deleted.
    if (row.change == Change::kDelete) ++removals_->deleted;
    if (row.change != Change::kWrite) return {};
  } else {
    line_.clear();
    if (context_.output.wants(OutputFormat::kJsonLines)) {
      context_.reader.AppendJson(line_);
      line_ += '\n';
    }
    if (row.change == Change::kTruncate || !row.former_key.empty()) {
      return SendToSeveralKeys(row, make_room);
    }
  }
  return SendToKey(row);
}

Status EventSender::SendToKey(const input::InputRow& row) {
  EncodeKey(row, key_columns_, key_);
  Event event = EventOf(row);
  if (row.change == Change::kWrite) {
    if (has_partial_rows_ && std::ranges::any_of(row.fields, input::IsUnavailableValue)) {
      event.input = kPartialRow;
    }
    return pipeline_.Send(row, event);
  }
  event.input = kDelete;
  return job_.Send(event);
}

Event EventSender::EventOf(const input::InputRow& row) const {
  return {.key = key_,
          .time = row.has_time ? row.time.milliseconds : kNoTime,
          .nanoseconds = row.time.nanoseconds,
          .watermark = context_.bookmark.watermark,
          .group = Xxh3KeyGroup(key_, context_.options.key_groups),
          .line = line_};
}

// Its line must come once, after the earlier ones of all those keys and before the later ones.
Status EventSender::SendToSeveralKeys(const input::InputRow& row, FunctionRef<Status()> make_room) {
  const auto send = [&] {
    return row.change == Change::kTruncate ? Truncate(row, make_room) : Move(row);
  };
  if (line_.empty()) return send();
  WEIR_RETURN_IF_ERROR(pipeline_.Settle(context_.bookmark.watermark));
  context_.output.Offer(std::exchange(line_, {}));
  WEIR_RETURN_IF_ERROR(send());
  WEIR_RETURN_IF_ERROR(pipeline_.Settle(context_.bookmark.watermark));
  context_.output.Offer({});
  return {};
}

Status EventSender::Move(const input::InputRow& row) {
  key_.clear();
  for (const std::string& field : row.former_key) AppendNestedString(field, key_);
  Event event = EventOf(row);
  event.input = kMoveOut;
  WEIR_RETURN_IF_ERROR(job_.Send(event));
  return SendToKey(row);
}

Status EventSender::Truncate(const input::InputRow& row, FunctionRef<Status()> make_room) {
  WEIR_RETURN_IF_ERROR(pipeline_.Settle(context_.bookmark.watermark));
  const auto agrees = [&](std::string_view key) {
    const std::vector<std::string> fields = DecodeKey(key);
    for (std::size_t part = 0; part < fields.size(); ++part) {
      const std::string_view wanted = row.fields[key_columns_[part]];
      if (!input::IsMissing(wanted) && wanted != fields[part]) return false;
    }
    return true;
  };
  Event event = EventOf(row);
  event.input = kClear;
  return pipeline_.ClearKeys(agrees, event, make_room);
}

}  // namespace weir::tool
