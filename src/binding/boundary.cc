#include "binding/boundary.h"

#include <exception>
#include <new>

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
              static_cast<int>(StatusCode::kFenced) == WEIR_FENCED);

// No version will be this large, so a greater size was never set.
constexpr std::size_t kMaxStructBytes = 4096;

thread_local std::string error_text;
thread_local const char* last_error = "";

}  // namespace

weir_code Report(const Status& failure) {
  error_text = failure.message();
  last_error = error_text.c_str();
  return static_cast<weir_code>(failure.code());
}

weir_code Report(weir_code code, const char* message) noexcept {
  try {
    error_text = message;
    last_error = error_text.c_str();
  } catch (const std::bad_alloc&) {
    last_error = "out of memory";
  }
  return code;
}

weir_code ReportCurrentException() noexcept {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return Report(WEIR_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& exception) {
    return Report(WEIR_INTERNAL, exception.what());
  } catch (...) {
    return Report(WEIR_INTERNAL, "an unknown exception was thrown");
  }
}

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

Result<FieldChanges> ReadFieldChanges(const weir_field_change* changes, std::size_t count) {
  FieldChanges read;
  for (std::size_t i = 0; i < count; ++i) {
    if (changes == nullptr || changes[i].field == nullptr) {
      return Error(StatusCode::kInvalidArgument, "field change {} of {} is NULL", i + 1, count);
    }
    if (changes[i].new_name == nullptr) {
      read.dropped.emplace_back(changes[i].field);
    } else {
      read.renamed.push_back({changes[i].field, changes[i].new_name});
    }
  }
  return read;
}

Schema ReadSchema(weir_schema schema) {
  Schema result;
  if (schema.type != nullptr) result.type = schema.type;
  if (schema.version != 0) result.version = schema.version;
  return result;
}

Result<TimeDomain> ReadDomain(std::int32_t domain) {
  if (domain == WEIR_EVENT_TIME) return TimeDomain::kEventTime;
  if (domain == WEIR_PROCESSING_TIME) return TimeDomain::kProcessingTime;
  return Error(StatusCode::kInvalidArgument, "{} is not a time domain", domain);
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

const char* weir_last_error() { return weir::c_api::last_error; }
