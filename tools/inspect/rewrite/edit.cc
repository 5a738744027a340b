#include "tools/inspect/rewrite/edit.h"

#include <algorithm>

#include "base/error.h"

namespace weir::rewrite {
namespace {

constexpr std::size_t kFragmentBytes = 8 << 10;

using RowVisitor = FunctionRef<Status(const KeyParts&, const Row&)>;

Status ForEachFragment(const Edit& edit, bool stamped, std::uint64_t number, RowVisitor visit) {
  std::string payload;
  for (ByteReader in(edit.content.values); !in.empty(); ++number) {
    Row row{.flags = stamped ? std::uint8_t{Row::kList | Row::kStamped} : Row::kList,
            .stamp = INT64_MIN};
    payload.clear();
    while (!in.empty() && payload.size() < kFragmentBytes) {
      const ListElement element = ReadElement(in, /*stamped=*/true);
      AppendElement(element, stamped, payload);
      row.stamp = std::max(row.stamp, element.stamp);
    }
    row.payload = payload;
    std::string suffix;
    AppendBigEndian(number, suffix);
    KeyParts key = edit.parts();
    key.tag = Tag::kFragment;
    key.suffix = suffix;
    WEIR_RETURN_IF_ERROR(visit(key, row));
  }
  return {};
}

}  // namespace

void Content::ForEach(FunctionRef<void(const ListElement&)> visit) const {
  for (ByteReader in(values); !in.empty();) visit(ReadElement(in, /*stamped=*/true));
}

KeyParts Edit::parts() const {
  const Tag tag = kind == EntryKind::kMap ? Tag::kMember : Tag::kValue;
  return {group, state, key, name_space, tag, map_key, time};
}

void Edit::Pack(std::string& out) const {
  for (const std::uint64_t number :
       {line, state, std::uint64_t{group}, static_cast<std::uint64_t>(time)}) {
    AppendVarint(number, out);
  }
  out += {static_cast<char>(kind), static_cast<char>(deletes),
          static_cast<char>(content.filter_times.has_value())};
  for (const std::string* bytes : {&key, &name_space, &map_key}) AppendSized(*bytes, out);
  if (content.filter_times) AppendSized(*content.filter_times, out);
  out += content.values;
}

Edit Edit::Unpack(std::string_view packed) {
  ByteReader in(packed);
  Edit edit = {in.Varint(), in.Varint()};
  edit.group = static_cast<KeyGroup>(in.Varint());
  edit.time = static_cast<std::int64_t>(in.Varint());
  edit.kind = static_cast<EntryKind>(in.BigEndian<std::uint8_t>());
  edit.deletes = in.BigEndian<std::uint8_t>() != 0;
  const bool has_filter_times = in.BigEndian<std::uint8_t>() != 0;
  for (std::string* bytes : {&edit.key, &edit.name_space, &edit.map_key}) *bytes = in.Sized();
  if (has_filter_times) edit.content.filter_times = in.Sized();
  edit.content.values = in.rest();
  return edit;
}

Status ForEachRow(const Edit& edit, bool stamped, std::uint64_t first_fragment,
                  FunctionRef<Status(std::string_view key, std::string_view row)> visit) {
  const auto store = [&](const KeyParts& parts, const Row& row) {
    std::string key;
    AppendKey(edit.family(), parts, key);
    return visit(key, std::string(RowHeader(row).bytes()).append(row.payload));
  };
  if (edit.content.empty()) return {};
  if (edit.kind == EntryKind::kList) return ForEachFragment(edit, stamped, first_fragment, store);

  ByteReader in(edit.content.values);
  const ListElement value = ReadElement(in, /*stamped=*/true);
  Row row{stamped ? Row::kStamped : std::uint8_t{0}, value.stamp, value.bytes};
  KeyParts key = edit.parts();
  WEIR_RETURN_IF_ERROR(store(key, row));
  if (!edit.content.filter_times || edit.content.filter_times->empty()) return {};
  // They live exactly as long as their value, so their row has its stamp.
  key.tag = Tag::kSide;
  row.payload = *edit.content.filter_times;
  return store(key, row);
}

Status Repeated(std::uint64_t line, std::uint64_t earlier_line) {
  return Error(StatusCode::kInvalidArgument, "line {} gives the same entry as line {}", line,
               earlier_line);
}

}  // namespace weir::rewrite
