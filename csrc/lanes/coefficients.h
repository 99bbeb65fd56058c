// Written by tools/fit.py, as the headers in this folder ask.
#pragma once

// clang-format off
namespace torch_ascend_ops::special {

template <typename T> struct Log2;
template <> struct Log2<float> {
  static constexpr float kOrigin = 0;
  static constexpr int kTerms = 4;
  static constexpr float kValues[] = {
      2.88539004e+00f, 9.61806774e-01f, 5.76234162e-01f, 4.40428644e-01f};
};
template <> struct Log2<double> {
  static constexpr double kOrigin = 0;
  static constexpr int kTerms = 8;
  static constexpr double kValues[] = {
      2.8853900817779268e+00, 9.6179669392603206e-01, 5.7707801633079814e-01,
      4.1219858814997801e-01, 3.2059834697739248e-01, 2.6234259353945838e-01,
      2.2072837630218142e-01, 2.1531890301270748e-01};
};

}  // namespace torch_ascend_ops::special
