#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "tools/inspect/query/json_form.h"
#include "tools/inspect/query/source.h"
#include "tools/inspect/rewrite/dump_line.h"
#include "tools/inspect/rewrite/edit.h"

namespace weir::rewrite {

// Lets the part have the state in this group, and in those around it that lack the state too.
// Returns the state's place in the part. REQUIRES: the part has the group, and not the state there.
std::size_t DeclareAround(KeyGroup group, const StateDescriptor& state, Part& part);

// Turns lines of a dump into bytes, by the schemas of one operator of a snapshot.
class LineEncoder {
 public:
  // One descriptor of a state, and where it applies.
  struct Variant {
    const StateDescriptor* state;
    query::StateForms forms;
    std::size_t part;
    KeyGroupRange groups;   // Of keyed state.
    std::size_t piece = 0;  // Of operator state: its place in the part.
  };

  // An entry of operator state.
  struct Unkeyed {
    const Variant* variant = nullptr;  // Of another part, if its own lacks the state.
    std::string place;                 // The map key, or the index within the piece in big-endian.
    std::string value;
  };

  // The parts must outlive it.
  explicit LineEncoder(const query::OperatorParts& like);

  // A copy of them, with the states and the filter times that the lines so far have needed.
  query::OperatorParts& parts() { return parts_; }
  // How many values had stamps so old that a restore will not see them.
  std::uint64_t expired() const { return expired_; }

  // A key's group follows from the key, whatever the line says, unless the host assigns the groups.
  Result<Edit> EncodeKeyed(const DumpLine& line);
  // REQUIRES, for both: the edit came from here.
  std::size_t PartOf(const Edit& edit) const;
  const Variant& VariantOf(const Edit& edit) const;

  Result<std::size_t> PartOfSubtask(std::uint64_t subtask) const;
  Result<Unkeyed> EncodeUnkeyed(const DumpLine& line, std::size_t part) const;
  // The piece of parts() that takes the entries of this variant. It is added if need be.
  StoredOperatorState& PieceOf(std::size_t part, const Variant& variant);

 private:
  Result<const std::vector<Variant>*> FindState(const DumpLine& line) const;
  Status EncodeContent(const DumpLine& line, const Variant& variant, Part& part, Content& content);

  const query::OperatorParts& like_;
  query::OperatorParts parts_;
  std::map<StateId, std::vector<Variant>> variants_;  // In the order of the parts.
  std::multimap<std::string, StateId> by_name_;
  std::uint64_t expired_ = 0;
};

}  // namespace weir::rewrite
