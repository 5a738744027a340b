#pragma once

#include <atomic>
#include <functional>

#include "repository/helpers.h"
#include "support/mock_s3.h"

namespace weir::test {

inline Place OnS3(const S3Location& location) {
  return {location.uri, {.store = location.options()}};
}

inline Place Later(Place place, std::chrono::hours by) {
  place.seams.now = [by] { return std::chrono::system_clock::now() + by; };
  return place;
}

class OnEitherStore : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() != "S3") return;
    SKIP_WITHOUT_S3();
    place_ = OnS3(FreshS3Location());
  }

  TempDir directory_;
  Place place_ = {directory_ / "root"};
};

class OnAMock : public testing::Test {
 protected:
  // Runs `intruder` just before request `n` of `work`, or returns false if there are too few.
  bool Interleave(int n, const std::function<void()>& work, const std::function<void()>& intruder) {
    std::atomic<int> requests = 0;
    s3_.Intercept([&](const ServerRequest&, const MockS3::Serve& serve) {
      if (requests++ == n) intruder();
      return serve();
    });
    work();
    s3_.Intercept(nullptr);
    return requests > n;
  }

  MockS3 s3_;
  Place place_ = OnS3(s3_.location());
};

}  // namespace weir::test
