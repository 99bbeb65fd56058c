// run_kernel NAME DTYPE COUNT RESULT_BYTES ROWS: runs one CPU kernel from standard input to
// standard output. Several inputs come one after another. Built as one unit, as at::vec is slow to
// parse.
#include <cstdio>
#include <numeric>
#include <string>
#include <vector>

#include "cpu/simd/kernel.cpp"
#include "ops/add_n/cpu/kernel.cpp"
#include "ops/apply_bitmask/cpu/kernel.cpp"
#include "ops/bincount/cpu/kernel.cpp"
#include "ops/bincount/cpu/short_rows/kernel.cpp"
#include "ops/hamming/cpu/kernel.cpp"
#include "ops/pack_bits/cpu/kernel.cpp"
#include "ops/population_count/cpu/kernel.cpp"
#include "ops/token_logprobs/cpu/kernel.cpp"
#include "special/cpu/kernel.cpp"

using namespace torch_ascend_ops;

// Row i has the id i, and the upstream gradients are the results. Writes those, and the gradient.
void run_token_logprobs(c10::ScalarType dtype, int64_t rows, int64_t length, const void* logits,
                        const void* bitmask, char* out) {
  using namespace token_logprobs;
  const int64_t bytes = rows * (dtype == c10::kDouble ? 8 : 4);
  int64_t ids[kMaxTileRows];
  std::iota(ids, ids + rows, 0);
  const std::vector masks(rows, static_cast<const uint8_t*>(bitmask));
  const Call call{dtype, length, length, 1.5};
  const Logits tile{logits, rows, 0, length, ids, masks.data()};
  Partial partials[kMaxTileRows];
  double statistics[kMaxTileRows * kStatistics];
  token_logprobs::DEFAULT::summarize(call, tile, partials, 1);
  token_logprobs::DEFAULT::finish(call, partials, ids, rows, 1, {out, out + bytes, statistics, 0});
  token_logprobs::DEFAULT::differentiate(call, tile, {out, out + bytes, statistics, 0},
                                         out + 2 * bytes);
}

int main(int, char** arguments) {
  const std::string name = arguments[1];
  const auto dtype = static_cast<c10::ScalarType>(std::stoi(arguments[2]));
  const int64_t count = std::stol(arguments[3]), rows = std::stol(arguments[5]);
  const size_t bytes = count * c10::elementSize(dtype);
  std::vector<char> data(4 * bytes), out(std::stol(arguments[4])), partial_sums(2 * bytes + 256);
  if (std::fread(data.data(), 1, data.size(), stdin) < bytes) return 1;
  const void* const inputs[] = {&data[0], &data[bytes], &data[2 * bytes], &data[3 * bytes]};

  // A special function's NAME is "name wrt n".
  const auto run_special = [&](auto evaluate) {
    int wrt, n;
    std::sscanf(arguments[1], "%*s %d %d", &wrt, &n);
    evaluate(special::Run{dtype, wrt, n, count, out.data(), inputs});
  };
#define ENTRY(function, F, ...)                          \
  if (name.starts_with(#function " ")) {                 \
    run_special(special::DEFAULT::evaluate<special::F>); \
  } else
  SPECIAL_FUNCTIONS(ENTRY)
  if (name == "population_count") {
    population_count::DEFAULT::count_bits(dtype, count, out.data(), inputs[0]);
  } else if (name.starts_with("pack_bits")) {
    const pack_bits::Layout layout{rows, count / rows, std::ssize(out) / rows,
                                   name.ends_with("big")};
    pack_bits::DEFAULT::pack_rows(layout, out.data(), inputs[0]);
  } else if (name.starts_with("unpack_bits")) {
    const pack_bits::Layout layout{rows, std::ssize(out) / rows, count / rows,
                                   name.ends_with("big")};
    pack_bits::DEFAULT::unpack_rows(layout, out.data(), inputs[0]);
  } else if (name == "is_positive") {
    pack_bits::DEFAULT::compare(dtype, count, out.data(), inputs[0], 0);
  } else if (name.starts_with("apply_bitmask")) {
    std::copy_n(data.data(), bytes, out.data());
    const void* const from = name.ends_with("in_place") ? out.data() : inputs[0];
    apply_bitmask::DEFAULT::mask_run(
        {static_cast<int64_t>(c10::elementSize(dtype)), 7, 1, 1},
        {out.data(), from, static_cast<const uint8_t*>(inputs[1]), count, count});
  } else if (name == "token_logprobs") {
    run_token_logprobs(dtype, rows, count / rows, inputs[0], inputs[1], out.data());
  } else if (name == "list_true") {
    hamming::DEFAULT::list_true(reinterpret_cast<int64_t*>(out.data()),
                                static_cast<const uint8_t*>(inputs[0]), count, 0);
  } else if (name == "hamming_distance") {
    const hamming::Codes codes{static_cast<const uint8_t*>(inputs[0]), rows, count / rows};
    hamming::DEFAULT::distances(reinterpret_cast<int32_t*>(out.data()), rows, codes, codes);
  } else if (name == "list_below") {
    auto* const keys = reinterpret_cast<int64_t*>(out.data());
    const auto* const distances = static_cast<const int32_t*>(inputs[0]);
    const auto* const mask = static_cast<const uint8_t*>(inputs[1]);
    std::fill(keys + hamming::DEFAULT::list_below(keys, distances, mask, count, 100, 16, 0),
              keys + count, -1);
  } else if (name == "add_n") {
    add_n::DEFAULT::add_group(dtype, count, {{inputs, 2}, partial_sums.data(), false, nullptr});
    add_n::DEFAULT::add_group(dtype, count,
                              {{inputs + 2, 1}, partial_sums.data(), true, out.data()});
  } else if (name == "max_as_unsigned") {
    *reinterpret_cast<uint64_t*>(out.data()) =
        bincount::DEFAULT::max_as_unsigned(dtype, count, inputs[0]);
  } else if (name == "to_slots") {
    bincount::DEFAULT::to_slots(dtype, count, reinterpret_cast<uint32_t*>(out.data()), inputs[0],
                                100);
  } else if (name.starts_with("fill_rows")) {  // The method follows the name.
    const int64_t length = count / rows, bins = std::ssize(out) / c10::elementSize(dtype) / rows;
    std::vector<double> sums(rows * bins);
    bincount::DEFAULT::fill_rows(
        static_cast<bincount::Method>(name.back() - '0'),
        {rows, length, bins, {c10::kInt, inputs[1], length}, {dtype, inputs[0], length}},
        out.data(), sums.data());
  } else if (name == "widen") {
    DEFAULT::widen(dtype, c10::kDouble, count, out.data(), inputs[0]);
  } else {
    return 1;
  }
  return std::fwrite(out.data(), 1, out.size(), stdout) != out.size();
}
