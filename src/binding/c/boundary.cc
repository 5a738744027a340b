#include "binding/c/boundary.h"

#include <array>

namespace weir::c_api {
namespace {

static_assert(static_cast<int>(StatusCode::kInvalidArgument) == WEIR_INVALID_ARGUMENT &&
              static_cast<int>(StatusCode::kNotFound) == WEIR_NOT_FOUND &&
              static_cast<int>(StatusCode::kAlreadyExists) == WEIR_ALREADY_EXISTS &&
              static_cast<int>(StatusCode::kIncompatible) == WEIR_INCOMPATIBLE &&
              static_cast<int>(StatusCode::kLimitExceeded) == WEIR_LIMIT_EXCEEDED &&
              static_cast<int>(StatusCode::kCorruption) == WEIR_CORRUPTION &&
              static_cast<int>(StatusCode::kIoError) == WEIR_IO_ERROR &&
              static_cast<int>(StatusCode::kCancelled) == WEIR_CANCELLED &&
              static_cast<int>(StatusCode::kOutOfMemory) == WEIR_OUT_OF_MEMORY &&
              static_cast<int>(StatusCode::kInternal) == WEIR_INTERNAL &&
              static_cast<int>(StatusCode::kFenced) == WEIR_FENCED);

// No version will be this large, so a greater size was never set.
constexpr std::size_t kMaxStructBytes = 4096;

// Not a string, for whose destructor the C library would need memory, and abort without it.
thread_local std::array<char, 4096> last_error;

}  // namespace

weir_code Report(weir_code code, std::string_view message) noexcept {
  last_error[message.copy(last_error.data(), last_error.size() - 1)] = '\0';
  return code;
}

weir_code ReportMissingArgument() noexcept {
  return Report(WEIR_INVALID_ARGUMENT, "a required argument is NULL");
}

void PrepareThreadToReport() noexcept { last_error.back() = '\0'; }

Status Callback::Check(weir_code code) {
  code_ = code;
  if (code == WEIR_OK) return {};
  return Error(StatusCode::kCancelled, "the host's callback failed with code {}", code);
}

Result<std::string_view> CheckedView(weir_bytes bytes) {
  if (Required(bytes).present()) return View(bytes);
  return Error(StatusCode::kInvalidArgument, "{} bytes were given at NULL", bytes.size);
}

Result<std::vector<std::string>> ReadNames(const char* const* names, std::size_t count) {
  std::vector<std::string> copies;
  for (std::size_t i = 0; i < count; ++i) {
    if (names == nullptr || names[i] == nullptr) {
      return Error(StatusCode::kInvalidArgument, "name {} of {} is NULL", i + 1, count);
    }
    copies.emplace_back(names[i]);
  }
  return copies;
}

Result<std::vector<std::string>> ReadAllBytes(const weir_bytes* array, std::size_t count) {
  if (array == nullptr && count > 0) {
    return Error(StatusCode::kInvalidArgument, "an array of {} was given at NULL", count);
  }
  std::vector<std::string> copies;
  for (std::size_t i = 0; i < count; ++i) {
    WEIR_ASSIGN_OR_RETURN(const std::string_view bytes, CheckedView(array[i]));
    copies.emplace_back(bytes);
  }
  return copies;
}

Status WriteFound(Result<std::optional<std::string_view>> stored, weir_bytes* value, bool* found) {
  if (!stored.ok()) return std::move(stored).status();
  *found = stored->has_value();
  *value = BytesOf(stored->value_or(std::string_view()));
  return {};
}

Status CheckStructSize(std::size_t given) {
  if (given >= sizeof(std::size_t) && given <= kMaxStructBytes && given % sizeof(void*) == 0) {
    return {};
  }
  return Error(StatusCode::kInvalidArgument, "struct_size is {}; set it to the struct's sizeof",
               given);
}

// A newer program may run on this library, unless it asks for something that is not here.
Status CheckUnknownFields(const void* options, std::size_t given, std::size_t known) {
  const std::string_view bytes(static_cast<const char*>(options), given);
  if (bytes.find_first_not_of('\0', known) == std::string_view::npos) return {};
  return {StatusCode::kIncompatible, "the options set a field that this version of Weir lacks"};
}

}  // namespace weir::c_api

const char* weir_last_error() { return weir::c_api::last_error.data(); }
