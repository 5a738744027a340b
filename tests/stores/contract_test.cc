// What every object store must do.

#include <atomic>
#include <map>
#include <random>
#include <thread>

#include "snapshot/object_store/object_store.h"
#include "stores/helpers.h"
#include "support/assertions.h"
#include "support/files.h"
#include "support/mock_s3.h"
#include "support/s3.h"

namespace weir::test {
namespace {

class StoreContract : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    uri_ = local_ / "store";
    if (GetParam() == "SeaweedFs") {
      SKIP_WITHOUT_S3();
      Use(FreshS3Location());
    } else if (GetParam() == "MockS3") {
      mock_.emplace().SetFaults({.page_size = 2});
      Use(mock_->location());
    }
    store_ = Open(uri_);
  }

  void Use(const S3Location& location) {
    uri_ = location.uri;
    settings_ = location.settings;
  }

  std::unique_ptr<ObjectStore> Open(const std::string& uri) const {
    return Must(OpenObjectStore(uri, {.part_bytes = 5 << 20, .s3 = settings_}));
  }

  TempDir local_;
  std::optional<MockS3> mock_;
  std::optional<S3Settings> settings_;
  std::string uri_;
  std::unique_ptr<ObjectStore> store_;
};

TEST_P(StoreContract, MissingObjectsAreNotFound) {
  ASSERT_OK(store_->Create("folder/present", "x"));
  for (const char* name : {"absent", "folder", "folder/present/below"}) {
    EXPECT_ERROR(store_->Read(name, 10), kNotFound, name);
    EXPECT_ERROR(store_->ReadRange(name, 0, 1), kNotFound, name);
    EXPECT_ERROR(store_->ReadRange(name, 0, 0), kNotFound, name);
    EXPECT_ERROR(store_->Download(name, local_ / "out"), kNotFound, name);
    EXPECT_FALSE(std::filesystem::exists(local_ / "out"));
  }
  EXPECT_OK(store_->Delete("absent"));
}

TEST_P(StoreContract, ReadKeepsToItsLimit) {
  ASSERT_OK(store_->Create("five", "12345"));
  ASSERT_OK(store_->Create("empty", ""));
  EXPECT_EQ(Must(store_->Read("five", 5)), "12345");
  EXPECT_EQ(Must(store_->Read("five", kNoLimit)), "12345");
  EXPECT_EQ(Must(store_->Read("empty", 0)), "");
  EXPECT_ERROR(store_->Read("five", 4), kLimitExceeded, "five", "4 bytes");
}

TEST_P(StoreContract, RangesAreCutToTheObject) {
  for (const std::string bytes : {"", "abc"}) {
    const std::string name = "of" + bytes;
    ASSERT_OK(store_->Create(name, bytes));
    const std::vector<std::uint64_t> numbers = {0, 1, 2, 3, 4, kNoLimit};
    for (const std::uint64_t offset : numbers) {
      for (const std::uint64_t length : numbers) {
        EXPECT_EQ(Must(store_->ReadRange(name, offset, length)),
                  bytes.substr(std::min(offset, bytes.size()), length))
            << offset << "+" << length;
      }
    }
  }
}

TEST_P(StoreContract, FilesOfEverySizeTravelIntact) {
  for (const std::size_t size : {0, 1, 5 << 20, (10 << 20) + 1}) {
    const std::string name = std::to_string(size);
    const std::string bytes = RandomBytes(size);
    WriteFile(local_ / "in", bytes);
    ASSERT_OK(store_->Upload(AsItIs(local_ / "in"), name));
    WriteFile(local_ / "in", "damage to the working file");
    ASSERT_OK(store_->Download(name, local_ / name));
    EXPECT_TRUE(ReadFile(local_ / name) == bytes) << size;
  }
  EXPECT_TRUE(Must(store_->ListUnfinished("")).empty());
}

TEST_P(StoreContract, AFileThatIsNotWhatItShouldBeIsNotStored) {
  ASSERT_OK(store_->Create("a", "old"));
  WriteFile(local_ / "in", "right");
  const LocalFile file = AsItIs(local_ / "in");
  for (const char* damaged : {"wrong", "righ", "right+", ""}) {
    WriteFile(file.path, damaged);
    EXPECT_ERROR(store_->Upload(file, "a"), kCorruption, file.path, "damaged");
  }
  EXPECT_EQ(Must(store_->Read("a", kNoLimit)), "old");
  EXPECT_TRUE(Must(store_->ListUnfinished("")).empty());
}

TEST_P(StoreContract, LocalFaultsAreToldFromMissingObjects) {
  ASSERT_OK(store_->Create("a", "new"));
  WriteFile(local_ / "taken", "old");
  EXPECT_ERROR(store_->Download("a", local_ / "taken"), kAlreadyExists, "taken");
  EXPECT_EQ(ReadFile(local_ / "taken"), "old");
  EXPECT_ERROR(store_->Download("a", local_ / "nowhere/out"), kIoError, "nowhere");
  EXPECT_ERROR(store_->Upload({local_ / "nothing"}, "b"), kNotFound, local_ / "nothing");
}

TEST_P(StoreContract, ExactlyOneOfManyCreatorsWins) {
  std::atomic<int> winners = 0;
  // SeaweedFS makes each further rival wait seconds longer for a lock.
  InParallel(GetParam() == "SeaweedFs" ? 3 : 8, [&](int) {
    const Status status = Open(uri_)->Create("new/folder/manifest", "the same bytes");
    if (status.ok()) {
      ++winners;
    } else {
      EXPECT_ERROR(status, kAlreadyExists, "manifest");
    }
  });
  EXPECT_EQ(winners, 1);
  EXPECT_TRUE(Must(store_->ListUnfinished("")).empty());
}

TEST_P(StoreContract, BadNamesAreRefused) {
  WriteFile(local_ / "in", "x");
  for (const std::string& name : std::vector<std::string>{
           "", "/a", "a/", "a//b", "..", "../a", "a/../../b", "./a", "a\r\nHost: b",
           std::string("a\0b", 3), "\xff", std::string(201, 'a'), "a.1.weir-upload"}) {
    EXPECT_ERROR(store_->Read(name, 1), kInvalidArgument, "cannot name an object");
    EXPECT_ERROR(store_->ReadRange(name, 0, 1), kInvalidArgument);
    EXPECT_ERROR(store_->Download(name, local_ / "out"), kInvalidArgument);
    EXPECT_ERROR(store_->Upload(AsItIs(local_ / "in"), name), kInvalidArgument);
    EXPECT_ERROR(store_->Create(name, "x"), kInvalidArgument);
    EXPECT_ERROR(store_->Delete(name), kInvalidArgument);
    EXPECT_ERROR(store_->RemoveUnfinished({name, "1"}), kInvalidArgument);
    EXPECT_EQ(store_->LocalPath(name), std::nullopt);
  }
  EXPECT_ERROR(store_->List("../"), kInvalidArgument);
  EXPECT_ERROR(store_->ListUnfinished("/"), kInvalidArgument);
}

TEST_P(StoreContract, OddNamesAndRootsKeepTheirBytes) {
  const auto store = Open(uri_ + "/my jobs/a+b=größe 100%25/");
  const std::vector<std::string> names = {" a b ",  "%2F",   "<&>\"'", "a+b",
                                          "q?x=1#", "x/~*!", "日本/é"};
  for (const std::string& name : names) ASSERT_OK(store->Create(name, name));
  EXPECT_EQ(NamesIn(*store, ""), names);
  for (const std::string& name : names) {
    EXPECT_EQ(Must(store->Read(name, kNoLimit)), name);
    EXPECT_EQ(NamesIn(*store, name), std::vector{name});
  }
}

TEST_P(StoreContract, RootsThatShareAPrefixStayApart) {
  ASSERT_OK(Open(uri_ + "/job")->Create("a", "1"));
  ASSERT_OK(Open(uri_ + "/job2")->Create("b", "2"));
  EXPECT_EQ(NamesIn(*Open(uri_ + "/job"), ""), std::vector<std::string>{"a"});
  EXPECT_EQ(NamesIn(*store_, ""), (std::vector<std::string>{"job/a", "job2/b"}));
}

TEST_P(StoreContract, ListingsTellWhenAnObjectWasWritten) {
  ASSERT_OK(store_->Create("a", "1"));
  const auto age = std::chrono::system_clock::now() - Must(store_->List("")).at(0).modified;
  EXPECT_LT(std::chrono::abs(age), std::chrono::minutes(20));
}

TEST_P(StoreContract, CancelledCallsDoNothing) {
  std::stop_source cancel;
  cancel.request_stop();
  WriteFile(local_ / "in", "x");
  EXPECT_ERROR(store_->Upload(AsItIs(local_ / "in"), "a", cancel.get_token()), kCancelled);
  EXPECT_ERROR(store_->List("", cancel.get_token()), kCancelled);
  EXPECT_TRUE(NamesIn(*store_, "").empty());
}

TEST_P(StoreContract, AgreesWithAMap) {
  std::mt19937 random(1);
  const std::vector<std::string> names = {"a-1", "a.1", "a/1", "a/b/1", "a/b/2", "a0", "b/c/d"};
  std::map<std::string, std::string> model;
  for (int step = 0; step < 150; ++step) {
    SCOPED_TRACE(step);
    const std::string& name = names[random() % names.size()];
    const std::string bytes = RandomBytes(random() % 100);
    if (const auto roll = random() % 3; roll == 0) {
      ASSERT_EQ(store_->Create(name, bytes).code(),
                model.emplace(name, bytes).second ? StatusCode::kOk : StatusCode::kAlreadyExists);
    } else if (roll == 1) {
      WriteFile(local_ / "in", bytes);
      ASSERT_OK(store_->Upload(AsItIs(local_ / "in"), name));
      model[name] = bytes;
    } else {
      ASSERT_OK(store_->Delete(name));
      model.erase(name);
    }
    const std::string prefix = name.substr(0, random() % (name.size() + 1));
    auto expected = model.lower_bound(prefix);
    for (const ObjectInfo& object : Must(store_->List(prefix))) {
      ASSERT_NE(expected, model.end());
      ASSERT_EQ(object.name, expected->first);
      ASSERT_EQ(object.size, expected->second.size());
      ASSERT_EQ(Must(store_->Read(object.name, kNoLimit)), expected->second);
      ++expected;
    }
    ASSERT_TRUE(expected == model.end() || !expected->first.starts_with(prefix));
  }
}

TEST_P(StoreContract, WritersAndDeletersShareAFolder) {
  InParallel(4, [&](int thread) {
    const std::string name = "shared/folder/" + std::to_string(thread);
    for (int round = 0; round < 20; ++round) {
      ASSERT_OK(store_->Create(name, "x"));
      ASSERT_OK(store_->Read(name, 1));
      ASSERT_OK(store_->Delete(name));
    }
  });
  EXPECT_TRUE(NamesIn(*store_, "").empty());
}

INSTANTIATE_TEST_SUITE_P(Stores, StoreContract,
                         ::testing::Values("Directory", "MockS3", "SeaweedFs"),
                         [](const auto& kind) { return kind.param; });

TEST(DirectoryStore, PathsAndFileUrisLeadToOneRoot) {
  const TempDir local;
  const std::string root = local / "a b";
  const std::string escaped = local / "a%20b";
  for (const std::string& uri :
       {root + "/./", "file://" + escaped, "file:" + escaped, "FILE://localhost" + escaped}) {
    EXPECT_EQ(Must(OpenObjectStore(uri))->uri(), root) << uri;
  }
  EXPECT_FALSE(std::filesystem::exists(root));
  WriteFile(root, "x");
  EXPECT_ERROR(OpenObjectStore(root), kInvalidArgument, "not a directory");
  EXPECT_ERROR(OpenObjectStore("file://relative/path"), kInvalidArgument, "host");
  EXPECT_ERROR(OpenObjectStore("ftp://a"), kInvalidArgument, "'ftp'");
  EXPECT_ERROR(OpenObjectStore(""), kInvalidArgument);
}

TEST(DirectoryStore, WhatAKilledWriterLeavesIsOnlyAnUnfinishedUpload) {
  const TempDir local;
  const auto store = Must(OpenObjectStore(local.path()));
  ASSERT_OK(store->Create("data/a.sst", "whole"));
  WriteFile(local / "data/a.sst.17.weir-upload", "ha");
  EXPECT_EQ(NamesIn(*store, ""), std::vector<std::string>{"data/a.sst"});
  const auto uploads = Must(store->ListUnfinished("data/"));
  ASSERT_EQ(uploads.size(), 1);
  EXPECT_EQ(uploads[0].name, "data/a.sst");
  ASSERT_OK(store->RemoveUnfinished(uploads[0]));
  EXPECT_EQ(Must(store->Read("data/a.sst", kNoLimit)), "whole");
  ASSERT_OK(store->Delete("data/a.sst"));
  EXPECT_TRUE(std::filesystem::is_empty(local.path()));
}

}  // namespace
}  // namespace weir::test
