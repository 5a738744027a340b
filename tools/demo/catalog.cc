#include "tools/demo/catalog.h"

#include <fmt/format.h>

#include <array>
#include <random>
#include <utility>

#include "base/check.h"
#include "weir/state.h"

namespace weir::tool {
namespace {

class CatalogTask : public Task {
 public:
  explicit CatalogTask(Backend& backend) : backend_(backend) {}

  Status Process(const Batch& batch) final {
    return batch.ForEach([this](const Event& event) -> Status {
      Article fields;
      WEIR_CHECK(Decode(event.value, fields));
      WEIR_RETURN_IF_ERROR(backend_.SetKey(event.key));
      return Handle(static_cast<Stream>(event.input), fields);
    });
  }

 private:
  virtual Status Handle(Stream stream, const Article& fields) = 0;

  Backend& backend_;
};

class RecordTask final : public CatalogTask {
 public:
  RecordTask(Backend& backend, ValueState<Article> articles, bool filtered)
      : CatalogTask(backend), articles_(std::move(articles)) {
    if (!filtered) return;
    FilterOf(Stream::kOffers).SkipUnchanged(&Article::price, &Article::stock);
    FilterOf(Stream::kProducts).SkipUnchanged(&Article::state);
    FilterOf(Stream::kBoosts).SkipStale();
  }

 private:
  WriteFilter<Article>& FilterOf(Stream stream) { return filters_[static_cast<int>(stream)]; }

  Status Handle(Stream stream, const Article& fields) override {
    const auto change = [&](Article& article) { Apply(stream, fields, article); };
    return articles_.Update(change, FilterOf(stream), fields.boosted).status();
  }

  ValueState<Article> articles_;
  std::array<WriteFilter<Article>, 3> filters_;
};

// Each side holds only its latest row, which is the best case for joins.
class JoinTask final : public CatalogTask {
 public:
  static Result<std::unique_ptr<Task>> Declare(Backend& backend) {
    const auto side = [&](const char* join, const char* name) {
      return RawValueState::Declare(backend, {.owner = join, .name = name});
    };
    WEIR_ASSIGN_OR_RETURN(const auto offers, side("first-join", "left"));
    WEIR_ASSIGN_OR_RETURN(const auto products, side("first-join", "right"));
    WEIR_ASSIGN_OR_RETURN(const auto joined, side("second-join", "left"));
    WEIR_ASSIGN_OR_RETURN(const auto boosts, side("second-join", "right"));
    return std::make_unique<JoinTask>(backend, Sides{offers, products, joined, boosts});
  }

  struct Sides {
    RawValueState offers, products, joined, boosts;
  };
  JoinTask(Backend& backend, Sides sides) : CatalogTask(backend), sides_(sides) {}

 private:
  Status Handle(Stream stream, const Article& fields) override {
    if (stream == Stream::kBoosts) {
      return sides_.boosts.Put(Encoded(std::pair(fields.score, fields.boosted)));
    }
    WEIR_RETURN_IF_ERROR(stream == Stream::kOffers
                             ? sides_.offers.Put(Encoded(std::pair(fields.price, fields.stock)))
                             : sides_.products.Put(fields.state));
    std::string row;
    for (const RawValueState& side : {sides_.offers, sides_.products}) {
      WEIR_ASSIGN_OR_RETURN(const auto stored, side.Get());
      if (!stored) return {};
      row += *stored;
    }
    return sides_.joined.Put(row);
  }

  Sides sides_;
};

// What a job does for itself where its store has no filters.
class BaselineRecordTask final : public Task {
 public:
  BaselineRecordTask(BaselineJob::Instance& instance, bool filtered)
      : instance_(instance), filtered_(filtered) {}

  Status Process(const Batch& batch) override {
    return batch.ForEach([this](const Event& event) {
      const std::string key = instance_.db.KeyOf(event.group, event.key);
      const std::optional<std::string_view> stored = instance_.db.Get(0, key);
      Article fields;
      Article before;
      WEIR_CHECK(Decode(event.value, fields) && (!stored || Decode(*stored, before)));
      const auto stream = static_cast<Stream>(event.input);
      Article after = before;
      Apply(stream, fields, after);
      const WriteOutcome outcome =
          filtered_ && stored ? Judge(stream, before, after) : WriteOutcome::kWritten;
      const std::string value = Encoded(after);
      if (outcome == WriteOutcome::kWritten) instance_.db.Put(0, key, value);
      instance_.Count(event, value.size(), outcome);
      return Status();
    });
  }

 private:
  static WriteOutcome Judge(Stream stream, const Article& before, const Article& after) {
    if (stream == Stream::kBoosts) {
      return after.boosted <= before.boosted ? WriteOutcome::kStale : WriteOutcome::kWritten;
    }
    return after == before ? WriteOutcome::kUnchanged : WriteOutcome::kWritten;
  }

  BaselineJob::Instance& instance_;
  const bool filtered_;
};

}  // namespace

void Apply(Stream stream, const Article& fields, Article& article) {
  if (stream == Stream::kOffers) {
    article.price = fields.price;
    article.stock = fields.stock;
  } else if (stream == Stream::kProducts) {
    article.state = fields.state;
  } else {
    article.score = fields.score;
    article.boosted = fields.boosted;
  }
}

std::vector<CatalogEvent> GenerateCatalog(std::uint64_t seed, std::size_t events,
                                          std::size_t skus) {
  constexpr std::array kStates = {"active", "sold out", "paused", "discontinued"};
  std::mt19937_64 random(seed);
  const auto below = [&](std::size_t bound) { return static_cast<std::int64_t>(random() % bound); };
  std::vector<Article> truth(skus);
  std::vector<CatalogEvent> stream(events);
  for (std::size_t i = 0; i < events; ++i) {
    const std::int64_t sku = below(skus);
    const std::int64_t roll = below(100);
    CatalogEvent& event = stream[i];
    event.sku = fmt::format("SKU-{:06}", sku);
    event.stream = roll < 65 ? Stream::kOffers : roll < 90 ? Stream::kProducts : Stream::kBoosts;
    Article& article = truth[sku];
    if (event.stream == Stream::kOffers && (article.price == 0 || below(100) < 10)) {
      article.price = 99 + 100 * below(200);
      article.stock = static_cast<std::int32_t>(below(500));
    } else if (event.stream == Stream::kProducts && (article.state.empty() || below(100) < 5)) {
      article.state = kStates[below(kStates.size())];
    } else if (event.stream == Stream::kBoosts) {
      const std::int64_t delay = below(100) < 40 ? below(events / 2) : 0;
      article.score = static_cast<double>(below(1000)) / 1000;
      article.boosted = static_cast<std::int64_t>(events + i) - delay;
    }
    Apply(event.stream, article, event.fields);
  }
  return stream;
}

Result<std::unique_ptr<Task>> MakeCatalogTask(Design design, Backend& backend) {
  if (design == Design::kChainedJoins) return JoinTask::Declare(backend);
  WEIR_ASSIGN_OR_RETURN(auto articles, ValueState<Article>::Declare(backend, {.name = "articles"}));
  return std::make_unique<RecordTask>(backend, std::move(articles),
                                      design == Design::kFilteredRecord);
}

std::unique_ptr<Task> MakeCatalogTask(Design design, BaselineJob::Instance& instance) {
  return std::make_unique<BaselineRecordTask>(instance, design == Design::kFilteredRecord);
}

}  // namespace weir::tool
