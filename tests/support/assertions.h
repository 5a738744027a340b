#pragma once

#include <gtest/gtest.h>

#include <initializer_list>
#include <stdexcept>
#include <string_view>

#include "weir/status.h"

namespace weir::test {

inline Status StatusOf(const Status& status) { return status; }
template <typename T>
Status StatusOf(const Result<T>& result) {
  return result.status();
}

inline ::testing::AssertionResult IsOk(const Status& status) {
  if (status.ok()) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << status.ToString();
}

inline ::testing::AssertionResult IsError(const Status& status, StatusCode code,
                                          std::initializer_list<std::string_view> phrases) {
  if (status.code() != code) return ::testing::AssertionFailure() << "got " << status.ToString();
  for (const std::string_view phrase : phrases) {
    if (status.message().find(phrase) == std::string_view::npos) {
      return ::testing::AssertionFailure() << '"' << phrase << "\" is not in " << status.ToString();
    }
  }
  return ::testing::AssertionSuccess();
}

// Unwraps a result anywhere in a test. A failure ends the test through an exception.
inline void Must(const Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}
template <typename T>
T Must(Result<T> result) {
  Must(result.status());
  return *std::move(result);
}

}  // namespace weir::test

#define ASSERT_OK(...) ASSERT_TRUE(::weir::test::IsOk(::weir::test::StatusOf(__VA_ARGS__)))
#define EXPECT_OK(...) EXPECT_TRUE(::weir::test::IsOk(::weir::test::StatusOf(__VA_ARGS__)))

// EXPECT_ERROR(call, kCorruption, "phrase", ...): the message must hold every phrase.
#define EXPECT_ERROR(outcome, code, ...)                                                       \
  EXPECT_TRUE(::weir::test::IsError(::weir::test::StatusOf(outcome), ::weir::StatusCode::code, \
                                    {__VA_ARGS__}))
