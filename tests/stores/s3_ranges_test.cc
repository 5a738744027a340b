// The requests of a backend that reads its files in place.

#include "repository/helpers.h"
#include "stores/s3_fixture.h"

namespace weir::test {
namespace {

using namespace std::chrono_literals;
using S3Ranges = S3Fixture;

TEST_F(S3Ranges, EachIsOneRequestOnAKeptConnection) {
  ASSERT_OK(store_->CreateOwn("a", bytes_));
  const auto store = Open(kNever, 48);
  InParallel(40, [&](int thread) {
    std::string out(100, '\0');
    for (int read = 0; read < 10; ++read) {
      EXPECT_EQ(Must(store->ReadInto("a", 100 * thread + read, out)), out.size());
      EXPECT_EQ(out, bytes_.substr(100 * thread + read, 100));
    }
  });
  EXPECT_EQ(store->counters().requests, 400);
  EXPECT_EQ(store->counters().bytes_received, 400 * 100);
  EXPECT_LE(store->counters().connections, 40);
}

TEST_F(S3Ranges, BothStoresFillAsMuchAsTheObjectHas) {
  const auto directory = Must(OpenObjectStore(local_ / "root"));
  for (ObjectStore* store : {store_.get(), directory.get()}) {
    ASSERT_OK(store->CreateOwn("a", "0123456789"));
    for (const std::uint64_t offset : {0UL, 7UL, 10UL, 11UL, UINT64_MAX}) {
      for (const std::size_t size : {0, 3, 5}) {
        std::string out(size, '-');
        const std::string expected = Must(store->ReadRange("a", offset, size));
        EXPECT_EQ(Must(store->ReadInto("a", offset, out)), expected.size());
        EXPECT_EQ(out, expected + std::string(size - expected.size(), '-'));
      }
    }
    EXPECT_ERROR(store->ReadInto("b", 0, {}), kNotFound);
  }
}

TEST_F(S3Ranges, AReplyThatIsShortCutOrWholeGivesTheRightBytes) {
  ASSERT_OK(store_->CreateOwn("a", "0123456789"));
  for (const ServerReply& first :
       {ServerReply{206, "34", {{"Content-Range", "bytes 3-4/10"}}},
        {206, "3456", {{"Content-Range", "bytes 3-6/10"}}, ServerReply::Delivery::kHalfTheBody},
        {200, "0123456789"}}) {
    Once([&](const MockS3::Serve&) { return first; });
    std::string out = "----";
    EXPECT_EQ(Must(store_->ReadInto("a", 3, out)), 4);
    EXPECT_EQ(out, "3456");
  }
}

TEST_F(S3Ranges, ACancelledReadNamesTheLastCause) {
  std::stop_source cancel;
  std::atomic<int> requests = 0;
  mock_.Intercept([&](const ServerRequest&, const MockS3::Serve&) {
    if (++requests < 3) return S3ErrorReply(503, "SlowDown");
    cancel.request_stop();
    return ServerReply{.delivery = ServerReply::Delivery::kSilence};
  });
  EXPECT_ERROR(Open(kNever)->ReadRange("a", 0, 1, cancel.get_token()), kCancelled, "root/a",
               "503 SlowDown", mock_.location().settings.endpoint);
}

TEST_F(S3Ranges, FlinksSchemesNameTheSameRoot) {
  ASSERT_OK(store_->Create("a", "1"));
  for (const char* uri : {"s3a://mock/root", "S3P://mock/root/"}) {
    const auto store = Must(OpenObjectStore(uri, mock_.location().options()));
    EXPECT_EQ(store->uri(), "s3://mock/root");
    EXPECT_EQ(Must(store->Read("a", 1)), "1");
  }
}

TEST_F(S3Ranges, FewRequestsComeBeforeARestoreReadsItsFiles) {
  const Place place{mock_.location().uri, {.store = mock_.location().options()}};
  Operator job;
  job.Fill(10);
  job.Save(place.Open());
  const auto requests_until_held = [&](bool expects_hold) {
    mock_.ClearLog();
    const auto files = Must(Must(place.Load().Source("default")).remote({.limits_disk = true}));
    EXPECT_EQ(files != nullptr, expects_hold);
    return mock_.log().size();
  };
  // The listing, the manifest, the hold, and a look whether the manifest is still there.
  EXPECT_EQ(requests_until_held(true), 4);
  mock_.SetFaults({.denied = {MockS3::Action::kPut}});
  EXPECT_EQ(requests_until_held(false), 3);
}

}  // namespace
}  // namespace weir::test
