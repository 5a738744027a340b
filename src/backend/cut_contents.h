#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "backend/part.h"
#include "lsm/lsm.h"
#include "state/operator_state.h"
#include "weir/cut.h"

namespace weir {

// What a Cut stands for.
struct CutContents {
  // Makes a cut of the tables and of the operator state, which it writes to `directory`. `part` has
  // all the rest.
  static Result<Cut> Assemble(Part part, std::shared_ptr<const TableSet> tables,
                              const std::vector<OperatorPiece>& operator_state,
                              WorkDirectory& directory);

  static const CutContents& Of(const Cut& cut) { return *cut.contents_; }

  Part part;
  std::string description;
  std::shared_ptr<const TableSet> tables;
  std::vector<CutFile> files;
  std::vector<std::shared_ptr<const FileSource>> sources;  // Of the files, in the same order.
};

// What a PendingCut stands for. The writer only gathers pointers for it; whoever waits does the
// rest.
class CutPromise {
 public:
  struct Frozen {
    Part part;  // Without states and tables.
    std::shared_ptr<const std::vector<StoredState>> states;
    std::vector<OperatorPiece> operator_state;
    std::shared_ptr<Lsm> lsm;
    std::shared_ptr<Ticket> ticket;
  };

  explicit CutPromise(Frozen frozen) : frozen_(std::move(frozen)) {}

  Result<Cut> Wait(const std::stop_token& cancel);

 private:
  const Frozen frozen_;
  std::mutex mutex_;
  std::optional<Cut> cut_;
};

}  // namespace weir
