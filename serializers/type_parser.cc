#include <algorithm>
#include <set>

#include "base/error.h"
#include "serializers/scalar_text.h"
#include "serializers/type.h"
#include "weir/serializer.h"

namespace weir {
namespace {

class TypeParser {
 public:
  explicit TypeParser(std::string_view text) : text_(text), rest_(text) {}

  Result<Type> ParseAll() {
    WEIR_ASSIGN_OR_RETURN(Type type, Parse(0));
    if (!rest_.empty()) return Fail(rest_, "expected the end");
    return type;
  }

 private:
  Result<Type> Parse(int depth) {
    const std::string_view start = rest_;
    if (depth > kMaxTypeDepth) {
      return Fail(start, fmt::format("types nest more than {} deep", kMaxTypeDepth));
    }
    const std::string_view word = TakeWord();
    if (word.empty()) return Fail(start, "expected a type");
    const auto* known = std::ranges::find(kTypeKindNames, word);
    if (known == kTypeKindNames.end()) return Fail(start, "unknown type " + Quote(word));

    Type type{.kind = static_cast<TypeKind>(known - kTypeKindNames.begin())};
    if (IsScalar(type.kind)) return type;
    if (!Take("<")) return Fail(rest_, "expected '<'");
    if (type.kind == TypeKind::kOptional || type.kind == TypeKind::kList) {
      WEIR_ASSIGN_OR_RETURN(type.children.emplace_back(), Parse(depth + 1));
      if (!Take(">")) return Fail(rest_, "expected '>'");
    } else {
      WEIR_RETURN_IF_ERROR(ParseFields(depth + 1, type));
    }
    return type;
  }

  Status ParseFields(int depth, Type& parent) {
    std::set<std::string> names;
    while (!Take(">")) {
      if (!parent.children.empty() && !Take(",")) return Fail(rest_, "expected ',' or '>'");
      if (parent.kind == TypeKind::kStruct) {
        const std::string_view start = rest_;
        WEIR_ASSIGN_OR_RETURN(std::string name, ParseName());
        if (!names.insert(name).second) return Fail(start, "a second field named " + Quote(name));
        if (!Take(":")) return Fail(rest_, "expected ':'");
        parent.names.push_back(std::move(name));
      }
      WEIR_ASSIGN_OR_RETURN(parent.children.emplace_back(), Parse(depth));
    }
    return {};
  }

  Result<std::string> ParseName() {
    const std::string_view start = rest_;
    std::string name(TakeWord());
    if (name.empty()) {
      if (!Take("\"")) return Fail(start, "expected a field name");
      while (!Take("\"")) {
        if (rest_.empty()) return Fail(start, "the name has no closing quote");
        if (!Take("\\x")) {
          name += rest_[0];
          rest_.remove_prefix(1);
        } else if (rest_.size() >= 2 && ParseHex(rest_.substr(0, 2), name)) {
          rest_.remove_prefix(2);
        } else {
          return Fail(rest_, "expected two hexadecimal digits");
        }
      }
    }
    const std::string spelling = detail::SpellFieldName(name);
    if (spelling != start.substr(0, start.size() - rest_.size())) {
      return Fail(start, "the name must be written as " + Quote(spelling));
    }
    return name;
  }

  bool Take(std::string_view token) {
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  std::string_view TakeWord() {
    const std::string_view word(rest_.begin(),
                                std::ranges::find_if_not(rest_, detail::IsNameCharacter));
    rest_.remove_prefix(word.size());
    return word;
  }

  Status Fail(std::string_view from, std::string_view cause) const {
    return Error(StatusCode::kInvalidArgument, "bad type {}: at byte {}, {}{}", Quote(text_),
                 text_.size() - from.size(), cause, from.starts_with(' ') ? ", not a space" : "");
  }

  std::string_view text_;
  std::string_view rest_;
};

}  // namespace

Result<Type> ParseType(std::string_view text) { return TypeParser(text).ParseAll(); }

}  // namespace weir
