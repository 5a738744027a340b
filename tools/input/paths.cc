#include "tools/input/paths.h"

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "tools/input/json_fields.h"
#include "tools/input/text.h"

namespace weir::input {
namespace {

// What is left of the path within the column, if it leads there.
std::optional<std::string> RestOf(std::string_view path, std::string_view column) {
  const std::string folded = FoldColumnName(path);
  const std::string start = FoldColumnName(column) + '.';
  return folded.starts_with(start) ? std::optional(folded.substr(start.size())) : std::nullopt;
}

class PathParser final : public RowParser {
 public:
  PathParser(RowParser& flat, const Columns& flat_columns, const Paths& paths, Columns& columns,
             ParserNotes& notes)
      : flat_(flat), flat_columns_(flat_columns), paths_(paths), columns_(columns), notes_(notes) {}

  Result<Record> Next(ReadBuffer& text, InputRow& row) override {
    WEIR_ASSIGN_OR_RETURN(const Record record, flat_.Next(text, row));
    if (record == Record::kEnd || record == Record::kHeader) return record;
    fields_.assign(columns_.size(), {});
    WEIR_RETURN_IF_ERROR(Spread(flat_columns_, row.fields, top_));
    row.fields = fields_;
    return record;
  }

 private:
  // A place in the rows, and what becomes of the values there.
  struct Node {
    std::string path;
    bool opens_objects = false;
    bool opens_arrays = false;
    bool stays_whole = false;
    std::optional<std::size_t> column;
    std::unique_ptr<JsonObject> object;
    std::vector<Node> children;  // One for each name that the object has had.
  };

  Node MakeNode(std::string path) const {
    Node node = {.path = std::move(path)};
    for (const std::string& wanted : paths_.opening) {
      const std::optional<std::string> rest = RestOf(wanted, node.path);
      node.opens_objects = node.opens_objects || rest;
      node.opens_arrays = node.opens_arrays || (rest && !rest->empty() && IsDigit(rest->front()));
    }
    node.stays_whole = std::ranges::any_of(paths_.whole, [&](const std::string& name) {
      return FoldColumnName(name) == FoldColumnName(node.path);
    });
    return node;
  }

  Status Spread(const Columns& names, std::span<const std::string_view> values, Node& parent) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (i == parent.children.size()) {
        const std::string& name = names.names()[i];
        parent.children.push_back(MakeNode(&parent == &top_ ? name : parent.path + '.' + name));
      }
      if (!IsMissing(values[i])) WEIR_RETURN_IF_ERROR(Place(values[i], parent.children[i]));
    }
    return {};
  }

  Status Place(std::string_view value, Node& node) {
    if ((node.opens_objects && IsJsonObject(value)) || (node.opens_arrays && IsJsonArray(value))) {
      if (!node.object) {
        node.object = std::make_unique<JsonObject>();
        notes_.opened.insert(node.path);
      }
      JsonFields& inner = node.object->values;
      if (const Status read = inner.ReadValue(value); !read.ok()) {
        return read.WithContext("field " + Quote(node.path));
      }
      WEIR_RETURN_IF_ERROR(Spread(node.object->names, inner.fields(), node));
      // An empty object would leave no trace.
      if (!node.stays_whole && !std::ranges::all_of(inner.fields(), IsMissing)) return {};
    }
    if (!node.column) {
      WEIR_ASSIGN_OR_RETURN(node.column, columns_.FindOrAdd(node.path));
      fields_.resize(columns_.size());
    }
    if (!IsMissing(fields_[*node.column])) {
      return Error(StatusCode::kInvalidArgument, "field {} appears twice", Quote(node.path));
    }
    fields_[*node.column] = value;
    return {};
  }

  RowParser& flat_;
  const Columns& flat_columns_;
  const Paths& paths_;
  Columns& columns_;
  ParserNotes& notes_;
  Node top_;
  std::vector<std::string_view> fields_;
};

}  // namespace

bool LeadsInto(std::string_view path, std::string_view column) {
  return RestOf(path, column).has_value();
}

std::unique_ptr<RowParser> MakePathParser(RowParser& flat, const Columns& flat_columns,
                                          const Paths& paths, Columns& columns,
                                          ParserNotes& notes) {
  return std::make_unique<PathParser>(flat, flat_columns, paths, columns, notes);
}

}  // namespace weir::input
