#include "table/pruning/expression.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <functional>
#include <queue>
#include <ranges>
#include <utility>
#include <vector>

#include "table/pruning/fragment.h"
#include "table/pruning/pair_map.h"

namespace weir::pruning {
namespace {

// The states that `start` reaches, each before all that it leads to, and otherwise lowest byte
// first. So the expression depends on the accepted strings alone, and not on how the states were
// made.
std::vector<StateId> InReadingOrder(const Automaton& automaton, StateId start) {
  std::vector<StateId> states;
  std::vector<bool> seen(start + 1);
  const auto visit = [&](const auto& self, StateId state) -> void {
    seen[state] = true;
    for (const Edge& edge : std::views::reverse(automaton.edges(state))) {
      if (!seen[edge.target]) self(self, edge.target);
    }
    states.push_back(state);
  };
  visit(visit, start);
  std::ranges::reverse(states);
  return states;
}

// A graph whose arcs carry fragments. Removing a node joins each arc into it with each arc out of
// it, which copies text, so the node that copies least goes first: another order can cost
// gigabytes.
class Elimination {
 public:
  // REQUIRES: `states` are in reading order.
  Elimination(const Automaton& automaton, const std::vector<StateId>& states)
      : nodes_(states.size() + 2), exit_(static_cast<NodeId>(states.size() + 1)) {
    std::vector<NodeId> node_of(states[0] + 1);
    for (NodeId node = 1; node < exit_; ++node) {
      const StateId state = states[node - 1];
      // Where all strings end, a node of its own would only add arcs.
      const bool ends = state != Automaton::kAcceptAll && automaton.edges(state).empty();
      node_of[state] = ends ? exit_ : node;
    }
    arcs_.reserve(4 * states.size());
    arc_between_.reserve(2 * states.size());
    Connect(kEntry, node_of[states[0]], Fragment());
    std::vector<Edge> edges;
    for (const StateId state : states) {
      const NodeId node = node_of[state];
      if (node == exit_) continue;
      if (automaton.accepting(state)) {
        Connect(node, exit_, state == Automaton::kAcceptAll ? Fragment::Anything() : Fragment());
      }
      edges.assign(automaton.edges(state).begin(), automaton.edges(state).end());
      std::ranges::sort(edges, {}, [](Edge edge) { return std::pair(edge.target, edge.first); });
      for (auto run = edges.begin(); run != edges.end();) {
        const auto end = std::ranges::upper_bound(edges, run->target, {}, &Edge::target);
        Connect(node, node_of[run->target], Fragment::OneOf({run, end}));
        run = end;
      }
    }
  }

  std::optional<std::string> Run(std::size_t max_bytes) {
    for (NodeId node = 1; node < exit_; ++node) Enqueue(node);
    while (!queue_.empty()) {
      const auto [cost, node] = queue_.top();
      queue_.pop();
      if (nodes_[node].in.count == 0 || cost != CostOf(node)) continue;
      // Counting repeats can still shorten the text, so this allows some slack.
      if (cost > 0 && (live_bytes_ + cost) / 2 > max_bytes) return std::nullopt;
      Remove(node);
    }
    std::string text = arcs_[arc_between_.at({kEntry, exit_})].label.Anchored();
    if (text.size() > max_bytes) return std::nullopt;
    return text;
  }

 private:
  using NodeId = std::uint32_t;
  using ArcId = std::uint32_t;
  static constexpr NodeId kEntry = 0;

  struct Arc {
    NodeId from;
    NodeId to;
    Fragment label;
    bool live = true;
  };
  struct Side {
    absl::InlinedVector<ArcId, 4> arcs;  // Also those that are no longer live.
    std::size_t count = 0;
    std::size_t bytes = 0;
  };
  struct Node {
    Side in;
    Side out;
  };

  // The bytes that removing the node would add.
  std::size_t CostOf(NodeId node) const {
    const auto& [in, out] = nodes_[node];
    return in.bytes * (out.count - 1) + out.bytes * (in.count - 1);
  }

  void Enqueue(NodeId node) {
    if (node != kEntry && node != exit_) queue_.emplace(CostOf(node), node);
  }

  void SetLive(Arc& arc, bool live) {
    arc.live = live;
    const std::size_t bytes = arc.label.size() + 1;
    live_bytes_ = live ? live_bytes_ + bytes : live_bytes_ - bytes;
    for (Side* side : {&nodes_[arc.from].out, &nodes_[arc.to].in}) {
      side->count = live ? side->count + 1 : side->count - 1;
      side->bytes = live ? side->bytes + bytes : side->bytes - bytes;
    }
  }

  // The automaton is deterministic, so arcs between the same two nodes share no string.
  void Connect(NodeId from, NodeId to, Fragment label) {
    const auto [entry, is_new] =
        arc_between_.try_emplace({from, to}, static_cast<ArcId>(arcs_.size()));
    const ArcId arc = entry->second;
    if (is_new) {
      arcs_.push_back({from, to, std::move(label)});
      nodes_[from].out.arcs.push_back(arc);
      nodes_[to].in.arcs.push_back(arc);
    } else {
      SetLive(arcs_[arc], false);
      arcs_[arc].label.AddAlternative(label);
    }
    SetLive(arcs_[arc], true);
  }

  void Remove(NodeId node) {
    auto& [in, out] = nodes_[node];
    for (Side* side : {&in, &out}) {
      const auto dead = std::ranges::remove_if(side->arcs, [&](ArcId a) { return !arcs_[a].live; });
      side->arcs.erase(dead.begin(), dead.end());
      for (const ArcId arc : side->arcs) SetLive(arcs_[arc], false);
    }
    for (const ArcId before : in.arcs) {
      for (const ArcId after : out.arcs) {
        Fragment& head = arcs_[before].label;
        Fragment label = after == out.arcs.back() ? std::move(head) : head;
        label.Append(arcs_[after].label);
        Connect(arcs_[before].from, arcs_[after].to, std::move(label));
      }
    }
    for (const ArcId arc : in.arcs) Enqueue(arcs_[arc].from);
    for (const ArcId arc : out.arcs) Enqueue(arcs_[arc].to);
  }

  std::vector<Node> nodes_;
  NodeId exit_;
  std::vector<Arc> arcs_;
  PairMap arc_between_;
  std::size_t live_bytes_ = 0;

  // Among equal costs the earliest node goes first, so that runs grow at their end and are counted.
  using Candidate = std::pair<std::size_t, NodeId>;
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> queue_;
};

}  // namespace

std::optional<std::string> ToExpression(const Automaton& automaton, StateId start,
                                        FilterBudget budget) {
  if (automaton.Reachable(start, budget.states).size() > budget.states) return std::nullopt;
  return Elimination(automaton, InReadingOrder(automaton, start)).Run(budget.bytes);
}

}  // namespace weir::pruning
