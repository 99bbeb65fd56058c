// A composed form works in pieces, to bound its scratch memory.
#pragma once

#include <ATen/core/Tensor.h>

#include <algorithm>

namespace torch_ascend_ops::composed {

// Large enough that a batch of a few hundred vocabularies is one piece.
constexpr int64_t kScratchBytes = 256 << 20;

struct Piece {
  at::Tensor of(const at::Tensor& tensor, int64_t dim = 0) const {
    return tensor.narrow(dim, first, count);
  }

  int64_t first, count;
};

template <typename Visit>
void for_each_piece(int64_t length, int64_t most, Visit visit) {
  const int64_t step = std::max<int64_t>(most, 1);
  for (int64_t first = 0; first < length; first += step)
    visit(Piece{first, std::min(step, length - first)});
}

// Columns that need `bytes` of scratch each. A piece starts at a whole word of any mask.
template <typename Visit>
void for_each_columns(int64_t length, int64_t bytes, Visit visit) {
  for_each_piece(length, std::max<int64_t>(kScratchBytes / bytes / 64, 1) * 64, visit);
}

// Calls visit(rows, columns) on a matrix whose elements need `bytes` of scratch each. It cuts rows
// only if one is too long.
template <typename Visit>
void for_each_block(int64_t rows, int64_t length, int64_t bytes, Visit visit) {
  for_each_columns(length, bytes, [&](Piece columns) {
    for_each_piece(rows, kScratchBytes / bytes / columns.count,
                   [&](Piece some) { visit(some, columns); });
  });
}

// A piece of each of the first few dimensions.
struct Slab {
  // Leaves alone a dimension of size 1, which broadcasts.
  at::Tensor of(at::Tensor tensor) const {
    for (size_t d = 0; d < pieces.size(); ++d) {
      if (tensor.size(d) > 1) tensor = pieces[d].of(tensor, d);
    }
    return tensor;
  }

  c10::SmallVector<Piece, 4> pieces;
};

// Calls visit(slab) on a tensor of `shape` whose elements need `bytes` of scratch each. Unlike a
// matrix, a slab is a view for any strides.
template <typename Visit>
void for_each_slab(at::IntArrayRef shape, int64_t bytes, const Visit& visit, Slab outer = {}) {
  if (shape.empty()) return visit(outer);
  const int64_t fitting = kScratchBytes / bytes / c10::multiply_integers(shape.slice(1));
  outer.pieces.emplace_back();
  for_each_piece(shape[0], fitting, [&](Piece piece) {
    outer.pieces.back() = piece;
    fitting > 0 ? visit(outer) : for_each_slab(shape.slice(1), bytes, visit, outer);
  });
}

// The elements of a dense tensor, in the order of memory.
inline at::Tensor flat(const at::Tensor& dense) {
  return dense.as_strided({dense.numel()}, {1});
}

}  // namespace torch_ascend_ops::composed
