#pragma once

// What every function of the C API does on its way in and out.

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "binding/catch.h"
#include "weir/weir.h"

namespace weir::c_api {

// Each keeps the message of a failure for weir_last_error(), and returns the code.
weir_code Report(weir_code code, std::string_view message) noexcept;
weir_code ReportMissingArgument() noexcept;
inline weir_code Report(const Status& status) noexcept {
  return status.ok() ? WEIR_OK : Report(static_cast<weir_code>(status.code()), status.message());
}

// binding::PrepareThreadToThrow() for the message.
void PrepareThreadToReport() noexcept;

// The arguments of a call that must not be NULL.
class Required {
 public:
  Required(const auto&... arguments) : present_((IsPresent(arguments) && ...)) {}
  bool present() const { return present_; }

 private:
  static bool IsPresent(auto* pointer) { return pointer != nullptr; }
  static bool IsPresent(weir_bytes bytes) { return bytes.data != nullptr || bytes.size == 0; }
  bool present_;
};

// Runs `body`, which returns a Status, and lets no exception out.
weir_code Guard(Required arguments, const auto& body) noexcept {
  return arguments.present() ? Report(binding::Catch(body)) : ReportMissingArgument();
}

// Carries the code of the host's callback, which may be one of its own, past the C++ API.
class Callback {
 public:
  Status Check(weir_code code);
  weir_code Prevail(weir_code result) const { return code_ != WEIR_OK ? code_ : result; }

 private:
  weir_code code_ = WEIR_OK;
};

inline std::string_view View(weir_bytes bytes) {
  return bytes.size == 0 ? "" : std::string_view(static_cast<const char*>(bytes.data), bytes.size);
}
inline weir_bytes BytesOf(std::string_view view) { return {view.data(), view.size()}; }

inline const char* OrEmpty(const char* text) { return text != nullptr ? text : ""; }

struct PairVisitor {
  bool operator()(std::string_view first, std::string_view second) const {
    return visit(context, BytesOf(first), BytesOf(second));
  }

  weir_pair_fn visit;
  void* context;
};

// For bytes that Required does not see: those in arrays, and from callbacks.
Result<std::string_view> CheckedView(weir_bytes bytes);

Result<std::vector<std::string>> ReadNames(const char* const* names, std::size_t count);
Result<std::vector<std::string>> ReadAllBytes(const weir_bytes* array, std::size_t count);

// Yields the value of a Get() to the host.
Status WriteFound(Result<std::optional<std::string_view>> stored, weir_bytes* value, bool* found);

Status CheckStructSize(std::size_t given);
Status CheckUnknownFields(const void* options, std::size_t given, std::size_t known);

// Options of any version as those of this one. A field that the host lacks is zero, its default.
template <typename Options>
Result<Options> ReadOptions(const Options* given) {
  if (given->struct_size == sizeof(Options)) return *given;
  WEIR_RETURN_IF_ERROR(CheckStructSize(given->struct_size));
  WEIR_RETURN_IF_ERROR(CheckUnknownFields(given, given->struct_size, sizeof(Options)));
  Options options{};
  std::memcpy(&options, given, std::min(given->struct_size, sizeof(Options)));
  return options;
}

}  // namespace weir::c_api
