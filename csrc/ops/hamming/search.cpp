// Each query lists the codes that are nearer than its limit. When the list is twice as long as k,
// it is cut down to k, which lowers the limit.
#include "ops/hamming/search.h"

#include <memory>

#include "cpu/interruptible.h"
#include "ops/hamming/code_reader.h"
#include "ops/hamming/nearest.h"
#include "ops/hamming/tiles.h"

namespace torch_ascend_ops::hamming {
namespace {

// Searches rows [begin, end) of the database for one group of queries after another.
class Search {
 public:
  Search(const at::TensorBase& database, int64_t k, int64_t begin, int64_t end, int64_t group,
         GoOn go_on)
      : database_(database),
        reader_(database),
        chooser_(database.size(0), k),
        go_on_(go_on),
        k_(k),
        begin_(begin),
        end_(end),
        width_(reader_.rows_at_once(std::min(end - begin, tile_codes(group)))),
        room_(room(k, end - begin)),
        tile_(new int32_t[group * width_]),
        keys_(new int64_t[group * room_]) {}

  // The keys that a query's list may hold.
  static int64_t room(int64_t k, int64_t rows) { return std::min(2 * k + kTileCodes, rows); }

  // Returns false if it is interrupted.
  bool run(const Codes& queries) {
    restart(queries);
    bool has_looked_ahead = false;
    for (int64_t first = begin_; first < end_; first += width_) {
      if (!scan(queries, first, std::min(width_, end_ - first))) return false;
      // In a random order, a list is cut about once each time that the rows seen double.
      const int64_t usual = std::bit_width<uint64_t>((first + width_ - begin_) / k_) + 2;
      if (!has_looked_ahead && cuts_ > usual * queries.count) {
        if (!look_ahead(queries, first + width_)) return false;
        has_looked_ahead = true;
      }
    }
    return true;
  }

  // At least k keys, among which are the nearest.
  std::span<int64_t> list(int64_t query) const {
    return {&keys_[query * room_], static_cast<size_t>(lists_[query].size)};
  }

  Chooser& chooser() { return chooser_; }

 private:
  struct List {
    int64_t size;
    int32_t limit;
  };

  void restart(const Codes& queries) {
    std::fill_n(lists_, queries.count, List{0, INT32_MAX});
    cuts_ = 0;
  }

  bool scan(const Codes& queries, int64_t first, int64_t count) {
    CPU_KERNEL(distances)(tile_.get(), width_, queries, reader_.read(first, count));
    const auto list_below = CPU_KERNEL(list_below);
    for (int64_t query = 0; query < queries.count; ++query) {
      auto& [size, limit] = lists_[query];
      for (int64_t done = 0; done < count; done += kTileCodes) {
        size +=
            list_below(&keys_[query * room_ + size], &tile_[query * width_ + done],
                       std::min(kTileCodes, count - done), limit, chooser_.shift(), first + done);
        if (size >= 2 * k_) cut(query);
      }
    }
    return go_on_(queries.count * count * pair_work(database_));
  }

  void cut(int64_t query) {
    lists_[query] = {k_, std::min(lists_[query].limit, chooser_.keep(list(query)))};
    ++cuts_;
  }

  // When distances keep falling, nearly every code would be listed. But any k codes set a limit, so
  // this takes one from the last rows, and from a sample of the others that are still to come.
  bool look_ahead(const Codes& queries, int64_t begin) {
    constexpr int64_t kSampleOneIn = 32;
    if (end_ - begin < 4 * k_) return true;
    Search ahead(database_, k_, begin, end_, queries.count, go_on_);
    ahead.restart(queries);
    const int64_t width = std::min(ahead.width_, kTileCodes);
    for (int64_t end = end_; end > begin; end -= end_ - end < k_ ? width : kSampleOneIn * width) {
      const int64_t first = std::max(begin, end - width);
      if (!ahead.scan(queries, first, end - first)) return false;
    }
    for (int64_t query = 0; query < queries.count; ++query) {
      // One more than the distance found ahead, because an earlier code would win a tie with it.
      lists_[query].limit = std::min(lists_[query].limit, chooser_.keep(ahead.list(query)) + 1);
    }
    return true;
  }

  const at::TensorBase& database_;
  CodeReader reader_;
  Chooser chooser_;
  GoOn go_on_;
  int64_t k_, begin_, end_;
  int64_t width_, room_;
  std::unique_ptr<int32_t[]> tile_;
  std::unique_ptr<int64_t[]> keys_;
  List lists_[kTileQueries];
  int64_t cuts_ = 0;
};

// With few queries the threads share the database instead, if the parts' results are small.
int64_t count_parts(const at::TensorBase& queries, int64_t rows, int64_t k) {
  constexpr int64_t kMostKeys = 1 << 20;
  const int64_t count = queries.size(0), threads = at::get_num_threads();
  if (count >= 16 * threads) return 1;
  const int64_t least_rows = std::max({4 * k, kTileCodes, pairs_per_thread(queries) / count});
  return std::clamp<int64_t>(std::min(rows / least_rows, kMostKeys / (count * k)), 1, threads);
}

}  // namespace

void search(const at::TensorBase& distances, const at::TensorBase& indices,
            const at::TensorBase& queries, const at::TensorBase& database) {
  constexpr int64_t kMostListedKeys = 1 << 17;  // By one thread, unless one query needs more.
  const int64_t count = queries.size(0), rows = database.size(0), k = indices.size(1);
  const auto write = [&, lengths = distances.mutable_data_ptr<int32_t>(),
                      places = indices.mutable_data_ptr<int64_t>()](
                         Chooser& chooser, std::span<int64_t> keys, int64_t query) {
    chooser.sort(keys, lengths + query * k, places + query * k);
  };
  const int64_t parts = count_parts(queries, rows, k);
  std::vector<int64_t> by_part(parts > 1 ? count * parts * k : 0);
  const int64_t most =
      std::clamp<int64_t>(kMostListedKeys / Search::room(k, rows), 1, kTileQueries);

  const int64_t grain = at::divup(pairs_per_thread(queries), rows / parts + 16 * k);
  interruptible_for(parts * count, grain, [&](int64_t task, int64_t end, GoOn go_on) {
    CodeReader reader(queries);
    for (int64_t part = task / count; task < end; task = ++part * count) {
      const int64_t last = std::min(count, end - part * count);
      const int64_t group = reader.rows_at_once(std::min(most, last - task % count));
      Search search(database, k, rows * part / parts, rows * (part + 1) / parts, group, go_on);
      for (int64_t first = task % count; first < last; first += group) {
        const Codes codes = reader.read(first, std::min(group, last - first));
        if (!search.run(codes)) return;
        for (int64_t i = 0; i < codes.count; ++i) {
          const std::span keys = search.list(i);
          if (parts == 1) {
            write(search.chooser(), keys, first + i);
          } else {
            search.chooser().keep(keys);
            std::copy_n(keys.data(), k, &by_part[((first + i) * parts + part) * k]);
          }
        }
      }
    }
  });
  if (parts == 1) return;
  at::parallel_for(0, count, at::divup(4096, parts * k), [&](int64_t query, int64_t end) {
    for (Chooser chooser(rows, k); query < end; ++query) {
      write(chooser, std::span(by_part).subspan(query * parts * k, parts * k), query);
    }
  });
}

}  // namespace torch_ascend_ops::hamming
