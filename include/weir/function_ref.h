#pragma once

#include <memory>
#include <type_traits>
#include <utility>

namespace weir {

template <typename Signature>
class FunctionRef;

// A callback that is only called during the call that it is passed to. It allocates nothing, and
// must not outlive the callable that it refers to.
template <typename R, typename... Args>
class FunctionRef<R(Args...)> {
 public:
  template <typename F>
    requires(!std::is_same_v<std::remove_cvref_t<F>, FunctionRef> &&
             std::is_object_v<std::remove_reference_t<F>> && std::is_invocable_r_v<R, F&, Args...>)
  FunctionRef(F&& callable)  // NOLINT(bugprone-forwarding-reference-overload): constrained above.
      : callable_(const_cast<void*>(static_cast<const void*>(std::addressof(callable)))),
        invoke_([](void* erased, Args... arguments) -> R {
          return (*static_cast<std::remove_reference_t<F>*>(erased))(
              std::forward<Args>(arguments)...);
        }) {}

  R operator()(Args... arguments) const {
    return invoke_(callable_, std::forward<Args>(arguments)...);
  }

 private:
  void* callable_;
  R (*invoke_)(void*, Args...);
};

}  // namespace weir
