#pragma once

namespace torch_ascend_ops::ascend {

// What the kernels are compiled for. The Ascend950 has it, as do chips with other names.
constexpr int kArchitecture = 3510;

}  // namespace torch_ascend_ops::ascend
