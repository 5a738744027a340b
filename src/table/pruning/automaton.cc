#include "table/pruning/automaton.h"

#include <algorithm>

namespace weir::pruning {
namespace {

std::uint32_t HashOf(bool accepting, std::span<const Edge> edges) {
  std::uint64_t hash = accepting ? 1 : 0;
  for (const Edge& edge : edges) {
    const std::uint64_t word = std::uint64_t{edge.target} << 16 | edge.first << 8 | edge.last;
    hash = ((hash >> 29) ^ hash ^ (word << 1)) * 0x9E3779B97F4A7C15;
  }
  return static_cast<std::uint32_t>(hash >> 32);
}

}  // namespace

Automaton::Automaton() : states_{{.accepting = true}}, index_(64, kAcceptAll) {}

StateId Automaton::Intern(bool accepting, std::span<const Edge> edges) {
  // Joining neighbours gives equal states equal edge lists.
  const std::size_t first_edge = edges_.size();
  std::uint32_t height = 0;
  for (const Edge& edge : edges) {
    if (edges_.size() > first_edge && edges_.back().target == edge.target &&
        edges_.back().last + 1 == edge.first) {
      edges_.back().last = edge.last;
    } else {
      edges_.push_back(edge);
      height = std::max(height, states_[edge.target].height + 1);
    }
  }
  const std::span<const Edge> joined = std::span(edges_).subspan(first_edge);
  if (joined.size() == 1 && joined[0] == Edge{0x00, 0xFF, kAcceptAll}) {
    edges_.resize(first_edge);
    return kAcceptAll;
  }

  const std::uint32_t hash = HashOf(accepting, joined);
  const std::size_t mask = index_.size() - 1;
  std::size_t slot = hash & mask;
  for (; index_[slot] != kAcceptAll; slot = (slot + 1) & mask) {
    const StateId known = index_[slot];
    if (states_[known].hash == hash && states_[known].accepting == accepting &&
        std::ranges::equal(this->edges(known), joined)) {
      edges_.resize(first_edge);
      return known;
    }
  }

  const auto state = static_cast<StateId>(states_.size());
  states_.push_back({hash, static_cast<std::uint32_t>(first_edge), height,
                     static_cast<std::uint16_t>(joined.size()), accepting});
  index_[slot] = state;
  if (states_.size() * 2 > index_.size()) GrowIndex();
  return state;
}

void Automaton::GrowIndex() {
  index_.assign(index_.size() * 4, kAcceptAll);
  const std::size_t mask = index_.size() - 1;
  for (StateId state = 1; state < states_.size(); ++state) {
    std::size_t slot = states_[state].hash & mask;
    while (index_[slot] != kAcceptAll) slot = (slot + 1) & mask;
    index_[slot] = state;
  }
}

std::vector<StateId> Automaton::Reachable(StateId start, std::size_t limit) const {
  std::vector<StateId> found = {start};
  std::vector<bool> seen(start);
  for (std::size_t next = 0; next < found.size() && found.size() <= limit; ++next) {
    for (const Edge& edge : edges(found[next])) {
      if (seen[edge.target]) continue;
      seen[edge.target] = true;
      found.push_back(edge.target);
    }
  }
  return found;
}

}  // namespace weir::pruning
