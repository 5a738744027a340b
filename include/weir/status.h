#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace weir {

// The numbers are those of weir.h.
enum class StatusCode {
  kOk = 0,
  kInvalidArgument,  // The call or its input is wrong. Nothing has changed.
  kNotFound,       // A named file, snapshot or state does not exist. Never used for an absent key.
  kAlreadyExists,  // The name or directory is taken.
  kIncompatible,   // Kinds, schemas, key groups or format versions do not match.
  kLimitExceeded,  // A stated limit would be passed. Nothing has changed.
  kCorruption,     // Stored bytes are damaged.
  kIoError,        // The disk or the object store failed.
  kCancelled,      // The work was aborted, or its owner was closed.
  kOutOfMemory,    // The system had no more memory or threads to give.
  kInternal,       // An exception, for hosts in other languages. The C++ API never returns it.
  kFenced,         // Another process has claimed the job.
};

// Success, or what failed and where. Success costs no allocation.
class [[nodiscard]] Status {
 public:
  Status() = default;
  Status(StatusCode code, std::string message);
  Status(const Status& other) noexcept : error_(other.ok() ? nullptr : Clone(*other.error_)) {}
  Status(Status&&) noexcept = default;
  Status& operator=(const Status& other) noexcept { return *this = Status(other); }
  Status& operator=(Status&&) noexcept = default;
  ~Status() = default;

  // It needs no memory itself.
  static Status OutOfMemory() noexcept;

  bool ok() const { return error_ == nullptr; }
  StatusCode code() const { return ok() ? StatusCode::kOk : error_->code; }
  std::string_view message() const { return ok() ? std::string_view() : error_->message; }

  // The same failure with "context: " before its message. Success stays success.
  Status WithContext(std::string_view context) const;

  // "ok", or the kind of failure and its message.
  std::string ToString() const;

 private:
  struct Error {
    StatusCode code;
    std::string message;
  };
  // Out of line, so that the many places that handle a Status stay small.
  struct Deleter {
    void operator()(const Error* error) const;
  };
  static const Error* Clone(const Error& error) noexcept;  // Or else kOutOfMemory.
  static const Error kOutOfMemory;

  std::unique_ptr<const Error, Deleter> error_;
};

namespace detail {
[[noreturn]] void AbortOnMissingValue(const Status& status);
}  // namespace detail

// A T, or the failure that prevented it. Reading the value of a failure aborts with its message.
template <typename T>
class [[nodiscard]] Result {
 public:
  // REQUIRES: !failure.ok()
  Result(Status failure) : status_(std::move(failure)) {}

  template <typename U = T>
    requires(std::is_convertible_v<U, T> && !std::is_same_v<std::remove_cvref_t<U>, Status> &&
             !std::is_same_v<std::remove_cvref_t<U>, Result>)
  Result(U&& value) : value_(std::in_place, std::forward<U>(value)) {}

  bool ok() const { return value_.has_value(); }
  const Status& status() const& { return status_; }
  Status status() && { return std::move(status_); }

  T& operator*() & { return Checked(*this); }
  const T& operator*() const& { return Checked(*this); }
  T operator*() && { return std::move(Checked(*this)); }
  T* operator->() { return &Checked(*this); }
  const T* operator->() const { return &Checked(*this); }

 private:
  static auto& Checked(auto& self) {
    if (!self.ok()) [[unlikely]] {
      detail::AbortOnMissingValue(self.status_);
    }
    return *self.value_;
  }

  Status status_;
  std::optional<T> value_;
};

}  // namespace weir

// Returns from the calling function if the Status is a failure.
#define WEIR_RETURN_IF_ERROR(...) \
  WEIR_DETAIL_RETURN(WEIR_DETAIL_JOIN(weir_status_, __COUNTER__), __VA_ARGS__)

// Assigns a Result's value to `target`, which may be a declaration, or returns its failure.
#define WEIR_ASSIGN_OR_RETURN(target, ...) \
  WEIR_DETAIL_ASSIGN(WEIR_DETAIL_JOIN(weir_result_, __COUNTER__), target, __VA_ARGS__)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and declarations.
#define WEIR_DETAIL_RETURN(status, ...)                                   \
  do {                                                                    \
    if (::weir::Status status = (__VA_ARGS__); !status.ok()) [[unlikely]] \
      return status;                                                      \
  } while (false)
#define WEIR_DETAIL_ASSIGN(result, target, ...) \
  auto result = (__VA_ARGS__);                  \
  if (!result.ok()) [[unlikely]]                \
    return std::move(result).status();          \
  target = std::move(*result)
// NOLINTEND(bugprone-macro-parentheses)
#define WEIR_DETAIL_JOIN(a, b) WEIR_DETAIL_PASTE(a, b)
#define WEIR_DETAIL_PASTE(a, b) a##b
