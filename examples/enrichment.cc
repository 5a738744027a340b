// Keeps one record per SKU from three streams, and passes on only what changes it.

#include <cstdint>
#include <filesystem>
#include <iostream>
#include <string>

#include "weir/backend.h"
#include "weir/state.h"

namespace {

struct Article {
  double price = 0;  // From offers, as the stock is.
  std::int32_t stock = 0;
  std::string state;  // From products.
  double score = 0;   // From boosts.
  WEIR_FIELDS(Article, price, stock, state, score);
};

class Enrichment {
 public:
  Enrichment(weir::Backend& backend, weir::ValueState<Article> articles)
      : backend_(backend), articles_(std::move(articles)) {}

  weir::Status OnOffer(const std::string& sku, double price, std::int32_t stock) {
    return Update("offer", sku, offers_, {}, [&](Article& article) {
      article.price = price;
      article.stock = stock;
    });
  }

  weir::Status OnProduct(const std::string& sku, const std::string& state) {
    return Update("product", sku, products_, {}, [&](Article& article) { article.state = state; });
  }

  weir::Status OnBoost(const std::string& sku, double score, std::int64_t time) {
    return Update("boost", sku, boosts_, time, [&](Article& article) { article.score = score; });
  }

 private:
  using Filter = weir::WriteFilter<Article>;

  weir::Status Update(const char* stream, const std::string& sku, const Filter& filter,
                      std::optional<std::int64_t> time, const auto& change) {
    WEIR_RETURN_IF_ERROR(backend_.SetKey(sku));
    WEIR_ASSIGN_OR_RETURN(const auto outcome, articles_.Update(change, filter, time));
    std::cout << stream << " for " << sku << ": ";
    if (outcome != weir::WriteOutcome::kWritten) {
      std::cout << (outcome == weir::WriteOutcome::kStale ? "stale\n" : "unchanged\n");
      return {};
    }
    WEIR_ASSIGN_OR_RETURN(const auto article, articles_.Get());
    std::cout << "emit price=" << article->price << " stock=" << article->stock
              << " state=" << article->state << " score=" << article->score << "\n";
    return {};
  }

  weir::Backend& backend_;
  weir::ValueState<Article> articles_;
  // Each filter guards its own fields of the one record.
  Filter offers_ = Filter().SkipUnchanged(&Article::price, &Article::stock);
  Filter products_ = Filter().SkipUnchanged(&Article::state);
  Filter boosts_ = Filter().SkipStale();
};

weir::Status Run() {
  WEIR_ASSIGN_OR_RETURN(const auto backend,
                        weir::Backend::Open({.directory = std::filesystem::temp_directory_path(),
                                             .operator_id = "enrichment"}));
  WEIR_ASSIGN_OR_RETURN(auto articles,
                        weir::ValueState<Article>::Declare(*backend, {.name = "articles"}));
  Enrichment job(*backend, articles);

  WEIR_RETURN_IF_ERROR(job.OnOffer("boots", 79.5, 12));
  WEIR_RETURN_IF_ERROR(job.OnProduct("boots", "active"));
  WEIR_RETURN_IF_ERROR(job.OnOffer("boots", 79.5, 12));  // Sent again.
  WEIR_RETURN_IF_ERROR(job.OnBoost("boots", 0.9, 200));
  WEIR_RETURN_IF_ERROR(job.OnBoost("boots", 0.4, 100));  // Overtaken on its way.
  return job.OnOffer("boots", 79.5, 11);
}

}  // namespace

int main() {
  const weir::Status status = Run();
  if (!status.ok()) std::cerr << status.ToString() << "\n";
  return status.ok() ? 0 : 1;
}
