#include "binding/catch.h"

#include <exception>
#include <new>

#include "base/error.h"

namespace weir::binding {

Status StatusOfException() noexcept {
  return CatchOutOfMemory([]() -> Status {
    try {
      throw;
    } catch (const std::bad_alloc&) {
      return Status::OutOfMemory();
    } catch (const std::exception& exception) {
      return {StatusCode::kInternal, exception.what()};
    } catch (...) {
      return {StatusCode::kInternal, "an unknown exception was thrown"};
    }
  });
}

void PrepareThreadToThrow() noexcept {
  [[maybe_unused]] const volatile int used = std::uncaught_exceptions();
}

}  // namespace weir::binding
