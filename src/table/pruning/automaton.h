#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace weir::pruning {

using StateId = std::uint32_t;

// A transition on each byte from `first` to `last`.
struct Edge {
  std::uint8_t first;
  std::uint8_t last;
  StateId target;

  friend bool operator==(const Edge&, const Edge&) = default;
};

// The states of any number of deterministic automata over bytes, each known by its start state.
// States never change, and no two accept the same strings, so whatever a state reaches is a minimal
// automaton. Edges lead to lower ids; the only loop is the one implied by kAcceptAll.
class Automaton {
 public:
  // Accepts every string. It lists no edges.
  static constexpr StateId kAcceptAll = 0;

  Automaton();

  // The state with these edges, made if there is none yet. A state that sends every byte to
  // kAcceptAll is kAcceptAll: to reject one string is not worth an expression.
  // REQUIRES: the edges ascend and do not overlap; `accepting` or some edge.
  StateId Intern(bool accepting, std::span<const Edge> edges);

  std::size_t size() const { return states_.size(); }
  bool accepting(StateId state) const { return states_[state].accepting; }

  // The length of the longest path from the state.
  std::size_t height(StateId state) const { return states_[state].height; }

  // Valid until the next Intern.
  std::span<const Edge> edges(StateId state) const {
    return {edges_.data() + states_[state].first_edge, states_[state].edge_count};
  }

  // The states that `start` reaches, itself first. Stops early once it has more than `limit`.
  std::vector<StateId> Reachable(StateId start, std::size_t limit) const;

 private:
  struct State {
    std::uint32_t hash;
    std::uint32_t first_edge;
    std::uint32_t height;
    std::uint16_t edge_count;
    bool accepting;
  };

  void GrowIndex();

  std::vector<State> states_;
  std::vector<Edge> edges_;
  std::vector<StateId> index_;  // Open addressing by hash; kAcceptAll marks a free slot.
};

}  // namespace weir::pruning
