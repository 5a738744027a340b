#pragma once

// Sets and deletes chosen entries of a snapshot or of Flink's state, and keeps all else.

#include <simdjson.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "tools/inspect/rewrite/dump_line.h"
#include "tools/inspect/rewrite/edit.h"
#include "tools/inspect/rewrite/patch/report.h"

namespace weir::rewrite {

using StateNames = std::set<std::string>;

// One operator's share of a patch, in whatever form its state is stored.
class OperatorPatch {
 public:
  struct States {
    std::set<std::pair<std::string, EntryKind>> all;
    Status hidden;  // If a failure, there may be more.
  };

  virtual ~OperatorPatch() = default;

  // As a dump has it.
  virtual const std::string& name() const = 0;
  virtual Result<States> ListStates() = 0;

  // REQUIRES, for both: ListStates() has named the line's state.
  virtual Result<Edit> EncodeKeyed(const DumpLine& line) = 0;
  virtual Status AddUnkeyed(const DumpLine& line) = 0;

  // The writing starts with this. Each entry then comes once, by ascending key group.
  virtual Status Begin(const StateNames& dropped) = 0;
  virtual Status Apply(Edit edit, PatchReport& report) = 0;
  virtual Status Finish(PatchReport& report) = 0;
  // In place of those three, and at any time before.
  virtual Status Drop() = 0;
};

class Patch {
 public:
  using OperatorFinder = std::function<Result<std::size_t>(std::string_view name)>;

  Patch(std::vector<std::unique_ptr<OperatorPatch>> operators, OperatorFinder find,
        const query::Scratch& scratch, query::Progress progress);

  // These come before any line. Without an operator, only one may have the state.
  Status DropOperator(std::string_view name);
  Status DropState(const std::optional<std::string>& operator_name, const std::string& state);

  // Takes a line as a dump has it, or with "delete":true. See DumpLine::ParseEdit().
  Status Add(std::string_view text, std::uint64_t line_number, const EditDefaults& defaults);

  // Fills the draft. Fails, naming both lines, if an entry came twice.
  Status Finish();

  PatchReport& report() { return report_; }

 private:
  struct Operator {
    std::unique_ptr<OperatorPatch> patch;
    std::optional<OperatorPatch::States> states;
    bool is_dropped = false;
    StateNames dropped_states;
  };
  struct Match {
    std::size_t number;
    EntryKind kind;
  };

  Result<std::vector<Match>> FindState(const std::optional<std::string>& operator_name,
                                       const std::string& state);
  Result<Match> Resolve(const EntryName& name);
  Status Store(std::size_t number, const Edit& edit);
  Status WriteBelow(std::size_t number);

  std::vector<Operator> operators_;
  OperatorFinder find_;
  query::Progress progress_;
  query::Sorter edits_;
  PatchReport report_;
  simdjson::dom::parser parser_;
  std::size_t begun_ = 0;  // Of the operators. All but the last of these are finished.
};

}  // namespace weir::rewrite
