// Typed keys and values.

#include "binding/c/boundary.h"
#include "weir/serializer.h"

namespace weir::c_api {
namespace {

Status Append(std::string_view bytes, weir_buffer& out) {
  if (out.size > out.capacity || (out.data == nullptr && out.capacity > 0)) {
    return {StatusCode::kInvalidArgument, "the buffer is NULL, or its size exceeds its capacity"};
  }
  if (bytes.size() > out.capacity - out.size) {
    return Error(StatusCode::kLimitExceeded, "the buffer has room for {} more bytes, but needs {}",
                 out.capacity - out.size, bytes.size());
  }
  std::ranges::copy(bytes, static_cast<char*>(out.data) + out.size);
  out.size += bytes.size();
  return {};
}

Status NotAValue(const Schema& schema) {
  return Error(StatusCode::kCorruption, "the bytes do not start with a valid {}", schema.type);
}

template <typename T>
weir_code EncodeFixed(weir_buffer* out, T value) {
  return Guard({out}, [&] {
    std::string bytes;
    Encode(value, bytes);
    return Append(bytes, *out);
  });
}

template <typename T>
weir_code DecodeFixed(weir_bytes* in, T* value) {
  return Guard({in, value}, [&]() -> Status {
    WEIR_ASSIGN_OR_RETURN(const std::string_view bytes, CheckedView(*in));
    T decoded{};
    if (!Decode(bytes.substr(0, sizeof(T)), decoded)) return NotAValue(SchemaOf<T>());
    *value = decoded;
    *in = BytesOf(bytes.substr(sizeof(T)));
    return {};
  });
}

}  // namespace

extern "C" {

weir_code weir_encode_bool(weir_buffer* out, bool value) { return EncodeFixed(out, value); }
weir_code weir_encode_i8(weir_buffer* out, int8_t value) { return EncodeFixed(out, value); }
weir_code weir_encode_i16(weir_buffer* out, int16_t value) { return EncodeFixed(out, value); }
weir_code weir_encode_i32(weir_buffer* out, int32_t value) { return EncodeFixed(out, value); }
weir_code weir_encode_i64(weir_buffer* out, int64_t value) { return EncodeFixed(out, value); }
weir_code weir_encode_u8(weir_buffer* out, uint8_t value) { return EncodeFixed(out, value); }
weir_code weir_encode_u16(weir_buffer* out, uint16_t value) { return EncodeFixed(out, value); }
weir_code weir_encode_u32(weir_buffer* out, uint32_t value) { return EncodeFixed(out, value); }
weir_code weir_encode_u64(weir_buffer* out, uint64_t value) { return EncodeFixed(out, value); }
weir_code weir_encode_f32(weir_buffer* out, float value) { return EncodeFixed(out, value); }
weir_code weir_encode_f64(weir_buffer* out, double value) { return EncodeFixed(out, value); }

weir_code weir_encode_nested_string(weir_buffer* out, weir_bytes text) {
  return Guard({out, text}, [&] {
    std::string bytes;
    AppendNestedString(View(text), bytes);
    return Append(bytes, *out);
  });
}

weir_code weir_decode_bool(weir_bytes* in, bool* value) { return DecodeFixed(in, value); }
weir_code weir_decode_i8(weir_bytes* in, int8_t* value) { return DecodeFixed(in, value); }
weir_code weir_decode_i16(weir_bytes* in, int16_t* value) { return DecodeFixed(in, value); }
weir_code weir_decode_i32(weir_bytes* in, int32_t* value) { return DecodeFixed(in, value); }
weir_code weir_decode_i64(weir_bytes* in, int64_t* value) { return DecodeFixed(in, value); }
weir_code weir_decode_u8(weir_bytes* in, uint8_t* value) { return DecodeFixed(in, value); }
weir_code weir_decode_u16(weir_bytes* in, uint16_t* value) { return DecodeFixed(in, value); }
weir_code weir_decode_u32(weir_bytes* in, uint32_t* value) { return DecodeFixed(in, value); }
weir_code weir_decode_u64(weir_bytes* in, uint64_t* value) { return DecodeFixed(in, value); }
weir_code weir_decode_f32(weir_bytes* in, float* value) { return DecodeFixed(in, value); }
weir_code weir_decode_f64(weir_bytes* in, double* value) { return DecodeFixed(in, value); }

weir_code weir_decode_nested_string(weir_bytes* in, weir_buffer* text) {
  return Guard({in, text}, [&]() -> Status {
    WEIR_ASSIGN_OR_RETURN(std::string_view rest, CheckedView(*in));
    std::string scratch;
    const std::optional<std::string_view> decoded = ReadNestedString(rest, scratch);
    if (!decoded) return NotAValue(SchemaOf<std::string>());
    WEIR_RETURN_IF_ERROR(Append(*decoded, *text));
    *in = BytesOf(rest);
    return {};
  });
}

}  // extern "C"
}  // namespace weir::c_api
