#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tools/input/row_reader.h"
#include "weir/schema.h"

namespace weir::tool {

// A key is a tuple of its columns' text.
Schema KeySchema(std::size_t columns);
void EncodeKey(const input::InputRow& row, std::span<const std::size_t> columns, std::string& out);
std::vector<std::string> DecodeKey(std::string_view key);

std::vector<std::string> KeyNames(const input::RowReader& reader);

// A value is a struct of the other columns that the reader knew when the codec was made. They are
// strings, and optional where a row can lack a field.
class RowCodec {
 public:
  explicit RowCodec(const input::RowReader& reader);

  const std::vector<std::string>& names() const { return names_; }
  Schema ValueSchema() const;

  // What a descriptor calls the column: "key.0" or "value.price".
  std::string FieldPath(std::size_t column) const;

  void EncodeValue(const input::InputRow& row, std::string& out) const;

  // What a value of an earlier codec lacks at its end.
  std::string FieldsAddedSince(const RowCodec& earlier) const;

  // Whether SameContent() is the same as equal bytes.
  bool all_is_content() const;
  bool SameContent(std::string_view a, std::string_view b) const;
  std::size_t content_columns() const;

  // Visits the columns of content in which the values differ, with the text of each.
  using ChangeVisitor = FunctionRef<void(std::size_t column, std::string_view, std::string_view)>;
  void ForEachChange(std::string_view a, std::string_view b, ChangeVisitor visit) const;

  // `partial` with the fields of `stored` in place of those that Debezium calls unavailable.
  std::string FillUnavailable(std::string_view partial, std::string_view stored) const;

  // Puts a row together again, in the order of the input's columns.
  class Decoder {
   public:
    explicit Decoder(const RowCodec& codec);
    // Valid until the next call.
    std::span<const std::string_view> Decode(std::string_view key, std::string_view value);

   private:
    const RowCodec& codec_;
    std::vector<std::string_view> fields_;
    std::vector<std::string> unescaped_;
  };

 private:
  struct ValueField {
    std::size_t column;
    bool is_content;
  };

  // Fails if a field has the byte 0 or 1, which a nested string escapes.
  bool EncodePlainValue(const input::InputRow& row, std::string& out) const;

  // Removes the first field from `value`, and returns its bytes.
  std::string_view TakeField(std::string_view& value) const;

  // Of such bytes. It is missing if the field is absent.
  std::string_view TextOf(std::string_view field, std::string& unescaped) const;

  std::vector<std::string> names_;
  std::vector<std::size_t> key_columns_;
  std::vector<ValueField> value_fields_;
  bool optional_;
};

}  // namespace weir::tool
