#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "backend/part.h"
#include "lsm/lsm.h"
#include "runtime/disk/cut_ledger.h"
#include "state/operator_state.h"
#include "weir/cut.h"

namespace weir {

// What a Cut stands for.
struct CutContents {
  static Cut AsCut(std::shared_ptr<const CutContents> contents) { return Cut(std::move(contents)); }
  static const CutContents& Of(const Cut& cut) { return *cut.contents_; }

  Part part;
  std::string description;
  std::shared_ptr<const TableSet> tables;
  std::vector<CutFile> files;
  std::vector<std::shared_ptr<WorkFile>> sources;  // Of the files, in the same order.
  std::vector<std::shared_ptr<const std::string>> pins;

  std::uint64_t number = 0;
  std::vector<CutLedger::Listed> listed;  // Of the tables. Two of them may be alike.
  std::shared_ptr<WorkDirectory> directory;
  std::weak_ptr<Lsm> lsm;
};

// What a StoredCut stands for. It keeps no file alive.
struct CutHome {
  void Change(void (WorkFile::*change)(const WorkFile::Home&)) const;

  std::uint64_t cut = 0;
  std::vector<std::weak_ptr<WorkFile>> files;
  std::weak_ptr<RemoteFiles> place;
  std::weak_ptr<Lsm> lsm;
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
    std::uint64_t number = 0;
  };

  explicit CutPromise(Frozen frozen) : frozen_(std::move(frozen)) {}

  Result<Cut> Wait(const std::stop_token& cancel, CutFiles where);

 private:
  Result<std::shared_ptr<const CutContents>> Assemble(std::shared_ptr<const TableSet> tables,
                                                      std::vector<CutLedger::Listed> listed,
                                                      const std::stop_token& cancel) const;

  const Frozen frozen_;
  std::mutex mutex_;
  std::shared_ptr<const CutContents> contents_;
};

}  // namespace weir
