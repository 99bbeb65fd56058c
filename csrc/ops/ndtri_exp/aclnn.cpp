#include "ops/ndtri_exp/aclnn.h"

#include "ascend/real_function.h"
#include "ops/ndtri_exp/ascend_kernel.h"

using namespace torch_ascend_ops::ndtri_exp;

DEFINE_REAL_FUNCTION(NdtriExp, Quantile, Gradient)
