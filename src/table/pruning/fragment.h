#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "table/pruning/automaton.h"

namespace weir::pruning {

// Part of a regular expression, in the syntax that RE2, PCRE, Java and Python share. Its last unit
// is kept apart from the text before it, so that repeats can be counted: `[0-9]{2,4}`.
class Fragment {
 public:
  // Matches the empty string.
  Fragment() = default;

  // Matches a byte of any of the edges. REQUIRES: there is one.
  static Fragment OneOf(std::span<const Edge> edges);
  static Fragment Anything();

  // REQUIRES: this fragment does not match the empty string, unless it matches nothing else.
  void Append(const Fragment& next);

  // REQUIRES: the two match no string in common. Older RE2 releases get `a|[Aa]` wrong.
  void AddAlternative(const Fragment& other);

  // About the length of the text.
  std::size_t size() const { return lead_.size() + unit_.size(); }

  // The whole expression. The group also keeps older RE2 releases from taking a literal prefix out
  // of an alternation, which they would encode as UTF-8.
  std::string Anchored() const;

 private:
  bool empty() const { return size() == 0; }
  bool IsLoneUnit() const { return lead_.empty() && !unit_.empty(); }
  void AppendBody(std::string& out) const;
  void AppendUnit(std::string& out) const;
  void AppendAlternatives(std::string& out) const;
  void FlushUnit();
  Fragment WithoutOptionalFlag() const;

  std::string lead_;
  std::string unit_;  // A byte, a class, or alternatives with no parentheses around them.
  bool unit_is_choice_ = false;
  std::size_t least_ = 1;
  std::size_t most_ = 1;
  bool optional_ = false;  // The whole may be left out.
};

}  // namespace weir::pruning
