#include "repository/fixtures.h"
#include "snapshot/repository/layout.h"

namespace weir::test {
namespace {

using namespace std::chrono_literals;

class CollectorFailures : public OnAMock {
 protected:
  Repository Open(std::uint32_t retain) {
    return place_.Open({.retain = retain, .on_collector_failure = [this](const Status& failure) {
                          failures_.push_back(failure);
                        }});
  }

  // Each with a file of its own.
  void Save(const Repository& repository, int snapshots) {
    for (int i = 0; i < snapshots; ++i) {
      job_.Fill(5, 100, ++seed_);
      job_.Compact();
      job_.Save(repository);
    }
  }

  Operator job_;
  int seed_ = 0;
  std::vector<Status> failures_;
};

TEST_F(CollectorFailures, RetentionGoesOnWithoutTheListOfUploads) {
  s3_.SetFaults({.denied = {MockS3::Action::kListUploads}});
  const Repository repository = Open(2);
  Save(repository, 11);
  EXPECT_EQ(place_.Listed(), (Ids{10, 11}));
  EXPECT_EQ(place_.Names("data/").size(), 2);
  EXPECT_EQ(repository.collector_failures(), 11);
  ASSERT_EQ(failures_.size(), 11);
  EXPECT_ERROR(failures_.back(), kIoError, "could not list unfinished uploads", "403");
  EXPECT_ERROR(repository.Collect(), kIoError, "could not list unfinished uploads");
}

TEST_F(CollectorFailures, ObjectsThatCannotBeDeletedKeepNoOthers) {
  const Repository repository = Open(1);
  s3_.Intercept([](const ServerRequest& request, const MockS3::Serve& serve) {
    const bool is_locked = request.path.find(OutcomeName(1)) != std::string::npos ||
                           request.path.find("data/0000000002") != std::string::npos;
    return request.method == "DELETE" && is_locked ? ServerReply{.code = 403} : serve();
  });
  Save(repository, 5);
  EXPECT_EQ(place_.Listed(), (Ids{1, 5}));
  EXPECT_EQ(place_.Names("data/").size(), 3);
  ASSERT_EQ(failures_.size(), 4 + 3);
  EXPECT_ERROR(failures_[5], kIoError, "could not expire a snapshot", OutcomeName(1));
  EXPECT_ERROR(failures_[6], kIoError, "could not delete a file", "data/0000000002");

  s3_.Intercept(nullptr);
  EXPECT_EQ(Must(repository.Collect()).expired_snapshots, 1);
  EXPECT_EQ(place_.Names("data/").size(), 1);
}

TEST_F(CollectorFailures, ThatEachTakeTheDeadlineEndTheRound) {
  Save(Open(0), 10);
  std::atomic<int> deletes = 0;
  place_.seams.now = [&] { return std::chrono::system_clock::now() + deletes.load() * 1min; };
  const Repository repository = place_.Claiming(place_.Load(), {.retain = 1});
  s3_.Intercept([&](const ServerRequest& request, const MockS3::Serve& serve) {
    if (request.method != "DELETE") return serve();
    ++deletes;
    return ServerReply{.code = 403};
  });
  EXPECT_ERROR(repository.Collect(), kIoError, "could not expire");
  EXPECT_EQ(deletes, 1);
  s3_.Intercept(nullptr);
}

}  // namespace
}  // namespace weir::test
