#include "table/pruning/fragment.h"

#include <string_view>
#include <utility>

namespace weir::pruning {
namespace {

constexpr std::string_view kAnyByte = R"([\s\S])";  // A dot would miss newlines.
constexpr std::string_view kSpecial = R"(\.+*?()|[]{}^$)";
constexpr std::string_view kSpecialInClass = R"(\[]^-&)";

void AppendByte(std::uint8_t byte, std::string_view special, std::string& out) {
  if (byte < 0x20 || byte > 0x7E) {
    constexpr std::string_view kDigits = "0123456789abcdef";
    out += {'\\', 'x', kDigits[byte >> 4], kDigits[byte & 15]};
    return;
  }
  if (special.find(static_cast<char>(byte)) != std::string_view::npos) out += '\\';
  out += static_cast<char>(byte);
}

void AppendRepeated(std::string_view unit, std::size_t least, std::size_t most, std::string& out) {
  constexpr std::size_t kCountBytes = 3;
  out += unit;
  if (least == most && (most - 1) * unit.size() <= kCountBytes) {
    for (std::size_t i = 1; i < most; ++i) out += unit;
  } else if (least == most) {
    out += '{' + std::to_string(most) + '}';
  } else if (least == 0 && most == 1) {
    out += '?';
  } else {
    out += '{' + std::to_string(least) + ',' + std::to_string(most) + '}';
  }
}

}  // namespace

Fragment Fragment::OneOf(std::span<const Edge> edges) {
  Fragment fragment;
  std::string& out = fragment.unit_;
  if (edges.size() == 1 && edges[0].first == edges[0].last) {
    AppendByte(edges[0].first, kSpecial, out);
  } else if (edges[0].first == 0x00 && edges[0].last == 0xFF) {
    out = kAnyByte;
  } else {
    out += '[';
    for (const Edge& edge : edges) {
      AppendByte(edge.first, kSpecialInClass, out);
      if (edge.last > edge.first + 1) out += '-';
      if (edge.last > edge.first) AppendByte(edge.last, kSpecialInClass, out);
    }
    out += ']';
  }
  return fragment;
}

Fragment Fragment::Anything() {
  Fragment fragment;
  fragment.lead_ = std::string(kAnyByte) + '*';
  return fragment;
}

void Fragment::Append(const Fragment& next) {
  if (next.empty()) return;
  if (next.optional_) {
    Append(next.WithoutOptionalFlag());
  } else if (next.IsLoneUnit() && !next.unit_is_choice_ && next.unit_ == unit_) {
    least_ += next.least_;
    most_ += next.most_;
  } else {
    FlushUnit();
    lead_ += next.lead_;
    unit_ = next.unit_;
    unit_is_choice_ = next.unit_is_choice_;
    least_ = next.least_;
    most_ = next.most_;
  }
}

void Fragment::AddAlternative(const Fragment& other) {
  const bool optional = optional_ || other.optional_ || empty() || other.empty();
  if (empty()) {
    *this = other;
  } else if (!other.empty()) {
    if (!IsLoneUnit() || !unit_is_choice_ || least_ != 1) {
      FlushUnit();
      unit_ = std::exchange(lead_, {});
      unit_is_choice_ = true;
    }
    unit_ += '|';
    other.AppendAlternatives(unit_);
  }
  optional_ = optional;
}

std::string Fragment::Anchored() const {
  std::string out = "^(";
  (optional_ ? WithoutOptionalFlag() : *this).AppendAlternatives(out);
  return out + ")$";
}

void Fragment::AppendBody(std::string& out) const {
  out += lead_;
  AppendUnit(out);
}

void Fragment::AppendUnit(std::string& out) const {
  if (unit_.empty()) return;
  AppendRepeated(unit_is_choice_ ? '(' + unit_ + ')' : unit_, least_, most_, out);
}

// The body, for a place where a bar needs no parentheses.
void Fragment::AppendAlternatives(std::string& out) const {
  if (IsLoneUnit() && unit_is_choice_ && least_ == 1) {
    out += unit_;
  } else {
    AppendBody(out);
  }
}

void Fragment::FlushUnit() {
  AppendUnit(lead_);
  unit_.clear();
  unit_is_choice_ = false;
  least_ = most_ = 1;
}

// The same strings, as one unit that may occur no times.
Fragment Fragment::WithoutOptionalFlag() const {
  Fragment fragment;
  if (IsLoneUnit() && least_ <= 1) {
    fragment = *this;
  } else {
    AppendBody(fragment.unit_);
    fragment.unit_is_choice_ = true;
  }
  fragment.least_ = 0;
  fragment.optional_ = false;
  return fragment;
}

}  // namespace weir::pruning
