#include "ops/ndtri/aclnn.h"

#include "ascend/real_function.h"
#include "ops/ndtri/ascend_kernel.h"

using namespace torch_ascend_ops::ndtri;

DEFINE_REAL_FUNCTION(Ndtri, Quantile, Gradient)
