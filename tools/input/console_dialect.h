#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weir/function_ref.h"
#include "weir/status.h"

namespace weir::input {

// What kafka-console-consumer prints of each message. Its print.* properties choose among these
// fields, which have the names that kcat gives them:
//
//   ts                        partition    offset    headers     key  payload
//   CreateTime:1709647500250  Partition:0  Offset:7  NO_HEADERS  a    {"price":5}
//
// Nothing is quoted, so only the payload and a key in JSON can hold the separator.
class ConsoleDialect {
 public:
  // That of these lines, none of which is blank. Unless `is_certain`, it is nullopt if they could
  // as well be CSV or JSON Lines.
  static std::optional<ConsoleDialect> Of(const std::vector<std::string_view>& lines,
                                          std::string separator, bool is_certain);

  using Visitor = FunctionRef<Status(std::string_view name, std::string_view text)>;
  Status Split(std::string_view line, Visitor visit) const;

 private:
  Status SplitLabelled(std::string_view& line, Visitor visit) const;
  std::optional<std::string_view> TakeField(std::string_view& line) const;
  void FindBareFields(const std::vector<std::string_view>& lines);
  bool ShowsJson(const std::vector<std::string_view>& lines) const;

  std::string separator_;
  std::vector<std::string_view> labelled_;  // The names of the fields that start with a label,
  std::vector<std::string_view> bare_;      // and of the others before the payload.
};

}  // namespace weir::input
