/* The list of special functions. Schemas, kernels, derivatives and C functions expand from it.
 *
 * An entry is (name, struct, kind, the names of its arguments...). The kind is ONE, TWO or THREE
 * for so many tensors, which broadcast, or INT_AND_ONE for an int from 0 and then a tensor. */

#define SPECIAL_FUNCTIONS(ENTRY)         \
  ENTRY(erfcx, Erfcx, ONE, "input")      \
  ENTRY(log_ndtr, LogNdtr, ONE, "input") \
  ENTRY(ndtr, Ndtr, ONE, "input")        \
  ENTRY(ndtri, Ndtri, ONE, "input")      \
  ENTRY(ndtri_exp, NdtriExp, ONE, "input")

#ifdef SPECIAL_FORMULAS /* formulas.h includes this file again for these. */
#include "special/erfcx.h"
#include "special/log_ndtr.h"
#include "special/ndtr.h"
#include "special/ndtri.h"
#include "special/ndtri_exp.h"
#endif
