#include "table/pruning/trim.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <array>
#include <limits>
#include <utility>
#include <vector>

#include "table/pruning/expression.h"
#include "table/pruning/pair_map.h"
#include "weir/function_ref.h"

namespace weir::pruning {
namespace {

constexpr StateId kAcceptAll = Automaton::kAcceptAll;
constexpr StateId kNoState = std::numeric_limits<StateId>::max();

using Edges = absl::InlinedVector<Edge, 8>;

// Each of these operations only ever adds strings. They recurse once for each byte of a path.
class Merger {
 public:
  explicit Merger(Automaton& automaton)
      : automaton_(automaton), widened_(automaton.size(), kNoState) {}

  // Makes all ten digits lead wherever any of them did, here and below.
  // REQUIRES: the state is older than this object.
  StateId WidenDigits(StateId state) {
    if (state == kAcceptAll) return state;
    if (widened_[state] != kNoState) return widened_[state];
    Edges edges = EdgesOf(state);
    StateId after_digit = kNoState;
    for (Edge& edge : edges) {
      edge.target = WidenDigits(edge.target);
      if (edge.first <= '9' && edge.last >= '0') after_digit = Union(after_digit, edge.target);
    }
    if (after_digit != kNoState) edges = Overlay(edges, {{'0', '9', after_digit}});
    return widened_[state] = automaton_.Intern(automaton_.accepting(state), edges);
  }

  // Element d accepts, position by position, whatever any state at depth d does.
  std::vector<StateId> MergeByDepth(StateId start) {
    struct Level {
      bool accepting = false;
      std::array<bool, 256> bytes = {};
    };
    std::vector<Level> levels;
    std::vector<std::size_t> last_depth(start + 1, 0);
    std::vector<StateId> states = {start};
    while (!states.empty() && std::ranges::find(states, kAcceptAll) == states.end()) {
      Level& level = levels.emplace_back();
      for (const StateId state : std::exchange(states, {})) {
        level.accepting |= automaton_.accepting(state);
        for (const Edge& edge : automaton_.edges(state)) {
          std::fill(&level.bytes[edge.first], &level.bytes[edge.last] + 1, true);
          if (std::exchange(last_depth[edge.target], levels.size()) != levels.size()) {
            states.push_back(edge.target);
          }
        }
      }
    }

    std::vector<StateId> merged(automaton_.height(start) + 2, kAcceptAll);
    for (std::size_t depth = levels.size(); depth-- > 0;) {
      Edges edges;
      for (std::size_t byte = 0; byte < 256; ++byte) {
        const auto label = static_cast<std::uint8_t>(byte);
        if (levels[depth].bytes[byte]) edges.push_back({label, label, merged[depth + 1]});
      }
      merged[depth] = automaton_.Intern(levels[depth].accepting, edges);
    }
    return merged;
  }

  // Puts `replace(state)` in the place of each state at `depth`. Gives up, with kNoState, once it
  // has added more than `max_states`.
  StateId ReplaceAtDepth(StateId start, std::size_t depth, std::size_t max_states,
                         FunctionRef<StateId(StateId)> replace) {
    replaced_.clear();
    const std::size_t size_before = automaton_.size();
    const auto visit = [&](const auto& self, StateId state, std::size_t left) -> StateId {
      if (state == kAcceptAll) return state;
      if (left == 0) return replace(state);
      if (automaton_.height(state) < left) return state;
      const std::pair key(state, static_cast<StateId>(left));
      if (const auto known = replaced_.find(key); known != replaced_.end()) return known->second;
      Edges edges = EdgesOf(state);
      for (Edge& edge : edges) {
        edge.target = self(self, edge.target, left - 1);
        if (edge.target == kNoState) return kNoState;
      }
      if (automaton_.size() - size_before > max_states) return kNoState;
      return replaced_[key] = automaton_.Intern(automaton_.accepting(state), edges);
    };
    return visit(visit, start, depth);
  }

 private:
  // A copy, which stays valid while states are added.
  Edges EdgesOf(StateId state) const {
    return {automaton_.edges(state).begin(), automaton_.edges(state).end()};
  }

  // Either may be kNoState, which accepts nothing.
  StateId Union(StateId a, StateId b) {
    if (a > b) std::swap(a, b);
    if (a == b || a == kAcceptAll || b == kNoState) return a;
    if (const auto known = unions_.find({a, b}); known != unions_.end()) return known->second;
    const Edges edges = Overlay(EdgesOf(a), EdgesOf(b));
    const bool accepting = automaton_.accepting(a) || automaton_.accepting(b);
    return unions_[{a, b}] = automaton_.Intern(accepting, edges);
  }

  // Sends each byte to the union of where the two lists send it.
  Edges Overlay(const Edges& a, const Edges& b) {
    Edges edges;
    std::array<std::span<const Edge>, 2> lists = {a, b};
    for (int first = 0; !lists[0].empty() || !lists[1].empty();) {
      int last = 0xFF;
      StateId target = kNoState;
      for (const auto& list : lists) {
        if (list.empty()) continue;
        const bool covers = list[0].first <= first;
        last = std::min<int>(last, covers ? list[0].last : list[0].first - 1);
        if (covers) target = Union(target, list[0].target);
      }
      if (target != kNoState) {
        edges.push_back(
            {static_cast<std::uint8_t>(first), static_cast<std::uint8_t>(last), target});
      }
      for (auto& list : lists) {
        if (!list.empty() && list[0].last == last) list = list.subspan(1);
      }
      first = last + 1;
    }
    return edges;
  }

  Automaton& automaton_;
  std::vector<StateId> widened_;
  PairMap unions_;
  PairMap replaced_;  // By state and remaining depth.
};

std::optional<Trimmed> IfItFits(const Automaton& automaton, StateId start, FilterBudget budget) {
  if (start == kNoState) return std::nullopt;
  if (start == kAcceptAll) return Trimmed();
  std::optional<std::string> expression = ToExpression(automaton, start, budget);
  if (!expression) return std::nullopt;
  return Trimmed{start, std::move(expression)};
}

}  // namespace

Trimmed Trim(Automaton& automaton, StateId start, FilterBudget budget) {
  if (auto exact = IfItFits(automaton, start, budget)) return *std::move(exact);
  Merger merger(automaton);

  // Bisects for the greatest depth at which replacing states gives something that fits. Size does
  // not always grow with depth, so it may settle for less, but never for what does not fit.
  const auto deepest = [&](FunctionRef<StateId(StateId, std::size_t)> replace) {
    std::optional<Trimmed> best = IfItFits(automaton, replace(start, 0), budget);
    std::size_t fits = 0;
    std::size_t too_deep = automaton.height(start) + 1;
    StateId refused = start;
    while (best && fits + 1 < too_deep) {
      const std::size_t depth = (fits + too_deep) / 2;
      const StateId trimmed = merger.ReplaceAtDepth(
          start, depth, budget.states, [&](StateId state) { return replace(state, depth); });
      // Neighbouring depths often give the same automaton, which need not be projected again.
      if (trimmed != best->start && trimmed != refused) {
        if (auto better = IfItFits(automaton, trimmed, budget)) best = std::move(better);
      }
      if (trimmed == best->start) {
        fits = depth;
      } else {
        too_deep = depth;
        refused = trimmed;
      }
    }
    return best;
  };

  if (const StateId widened = merger.WidenDigits(start); widened != start) {
    auto trimmed = deepest([&](StateId state, std::size_t) { return merger.WidenDigits(state); });
    if (trimmed) return *std::move(trimmed);
    // Where digits are not what makes the automaton large, they are worth more as they are.
    const auto size_of = [&](StateId state) {
      return automaton.Reachable(state, automaton.size()).size();
    };
    if (size_of(widened) * 2 <= size_of(start)) start = widened;
  }

  const std::vector<StateId> merged = merger.MergeByDepth(start);
  auto trimmed = deepest([&](StateId, std::size_t depth) { return merged[depth]; });
  if (!trimmed) trimmed = deepest([](StateId, std::size_t) { return kAcceptAll; });
  return *std::move(trimmed);
}

}  // namespace weir::pruning
