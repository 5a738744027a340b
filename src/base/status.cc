#include "weir/status.h"

#include <cstdio>
#include <cstdlib>
#include <new>

#include "base/check.h"

namespace weir {
namespace {

std::string_view Describe(StatusCode code) {
  switch (code) {
    case StatusCode::kOk:
      return "ok";
    case StatusCode::kInvalidArgument:
      return "invalid argument";
    case StatusCode::kNotFound:
      return "not found";
    case StatusCode::kAlreadyExists:
      return "already exists";
    case StatusCode::kIncompatible:
      return "incompatible";
    case StatusCode::kLimitExceeded:
      return "limit exceeded";
    case StatusCode::kCorruption:
      return "corruption";
    case StatusCode::kIoError:
      return "I/O error";
    case StatusCode::kCancelled:
      return "cancelled";
    case StatusCode::kOutOfMemory:
      return "out of memory";
    case StatusCode::kInternal:
      return "internal error";
    case StatusCode::kFenced:
      return "fenced";
  }
  return "unknown error";
}

}  // namespace

Status::Status(StatusCode code, std::string message)
    : error_(code == StatusCode::kOk ? nullptr : new Error{code, std::move(message)}) {}

// Short enough to lie within the string.
const Status::Error Status::kOutOfMemory = {StatusCode::kOutOfMemory, "out of memory"};

Status Status::OutOfMemory() noexcept {
  Status status;
  status.error_.reset(&kOutOfMemory);
  return status;
}

void Status::Deleter::operator()(const Error* error) const {
  if (error != &kOutOfMemory) delete error;
}

const Status::Error* Status::Clone(const Error& error) noexcept {
  try {
    return &error == &kOutOfMemory ? &error : new Error(error);
  } catch (const std::bad_alloc&) {
    return &kOutOfMemory;
  }
}

Status Status::WithContext(std::string_view context) const {
  if (ok()) return {};
  return {error_->code, std::string(context) + ": " + error_->message};
}

std::string Status::ToString() const {
  std::string text(Describe(code()));
  return ok() || text == error_->message ? text : text + ": " + error_->message;
}

void detail::AbortOnMissingValue(const Status& status) {
  std::fprintf(stderr, "weir: unhandled failure: %s\n", status.ToString().c_str());
  std::abort();
}

void AbortOnBrokenInvariant(const char* condition, const char* file, int line) {
  std::fprintf(stderr, "weir: internal error at %s:%d: expected %s\n", file, line, condition);
  std::abort();
}

}  // namespace weir
