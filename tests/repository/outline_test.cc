// A restore reads only the outlines of the parts whose groups it does not take.

#include "backend/envelope.h"
#include "backend/part.h"
#include "repository/helpers.h"
#include "weir/operator_state.h"

namespace weir::test {
namespace {

class Outlines : public testing::Test {
 protected:
  RestoreSource Save() {
    job_.Fill(100);
    job_.Save(place_.Open());
    return Must(place_.Load().Source("default"));
  }

  Result<std::unique_ptr<Backend>> Restore(std::uint32_t instance, const RestoreSource& source) {
    BackendOptions options = {.directory = directory_ / "work"};
    options.instance = instance;
    options.parallelism = 2;
    return Backend::Restore(options, source);
  }

  TempDir directory_;
  Place place_ = {directory_ / "root"};
  Operator job_{2};
};

TEST_F(Outlines, OnlyTheInstanceThatTakesAPartDecodesItsTables) {
  RestoreSource source = Save();
  Part part = Must(DecodePart(source.descriptions.at(1)));
  part.tables.at(0).placement.visible = {0, 1};  // Not the part's own.
  source.descriptions[1] = Must(EncodePart(part));
  EXPECT_OK(Restore(0, source));
  EXPECT_ERROR(Restore(1, source), kCorruption, "malformed");
}

TEST_F(Outlines, EveryInstanceRefusesADamagedByteInAnyPart) {
  const RestoreSource intact = Save();
  for (std::size_t at = 0; at < intact.descriptions.at(1).size(); ++at) {
    RestoreSource source = intact;
    source.descriptions[1][at] ^= 1;
    EXPECT_ERROR(Restore(0, source), kCorruption, "is damaged");
  }
}

TEST_F(Outlines, OneThatIsUnsoundOrCutShortIsRefused) {
  RestoreSource source = Save();
  const EnvelopeKind envelope = {"description", "WEIP", VersionOf(source.descriptions.at(1))};
  const std::string content = Must(Unseal(envelope, source.descriptions[1]));
  Part part = Must(DecodePart(source.descriptions[1]));
  part.instance = part.parallelism;
  for (const std::string& wrong :
       {Must(EncodePart(part)), Must(Seal(envelope, content.substr(0, 20)))}) {
    source.descriptions[1] = wrong;
    EXPECT_ERROR(Restore(0, source), kCorruption, "malformed");
  }
}

TEST_F(Outlines, OneOfAnyLengthBringsItsOperatorState) {
  std::vector<std::string> names;
  for (int i = 0; i < 60; ++i) {
    const std::string& name = names.emplace_back(std::to_string(i) + std::string(10 * i, 'n'));
    const auto declare = [](Backend& backend, const std::string& list) {
      return Must(OperatorListState::Declare(backend, {.name = list}, Redistribution::kUnion));
    };
    Must(declare(*job_.backends[1], name).Append(name));
    const std::unique_ptr<Backend> first = Must(Restore(0, Save()));
    for (const std::string& list : names) {
      ASSERT_EQ(Must(declare(*first, list).Get()), std::vector{list});
    }
  }
}

}  // namespace
}  // namespace weir::test
