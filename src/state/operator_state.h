#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "hot/storage.h"
#include "weir/descriptor.h"

namespace weir {

// The content of an operator list or a broadcast map.
struct OperatorEntries {
  // Format 1: the byte 1, then sized entries. A map has each key followed by its value.
  std::string Encode() const;
  static Result<OperatorEntries> Decode(std::string_view bytes, StateKind kind);

  std::size_t size() const { return list.size() + map.size(); }

  std::vector<std::string> list;
  std::map<std::string, std::string, std::less<>> map;
};

// Entries that share a descriptor. Until it is declared, a restored list may have several pieces.
struct OperatorPiece {
  StateDescriptor descriptor;
  std::shared_ptr<const OperatorEntries> entries;
};

// What an OperatorListState or a BroadcastState stands for. A snapshot shares its entries, and the
// next change copies them.
class OperatorState {
 public:
  // Joins the restored pieces, and migrates their values.
  static Result<std::unique_ptr<OperatorState>> Declare(Storage& storage,
                                                        const StateDescriptor& descriptor,
                                                        const std::vector<OperatorPiece>& restored,
                                                        const Migration& migrate);

  OperatorState(Storage& storage, StateDescriptor descriptor, OperatorEntries entries);

  const StateDescriptor& descriptor() const { return descriptor_; }
  OperatorPiece Share();
  void MarkDropped();

 private:
  friend class OperatorListState;
  friend class BroadcastState;

  Status Check(std::string_view key = {}, std::string_view value = {}) const;
  OperatorEntries& Mutable();
  Status Clear();

  Storage& storage_;
  const StateDescriptor descriptor_;
  std::shared_ptr<OperatorEntries> entries_;  // Null once dropped.
  bool shared_ = false;
};

}  // namespace weir
