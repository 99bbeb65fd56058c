/* The list of special functions. Schemas, kernels, derivatives and C functions expand from it.
 *
 * An entry is (name, struct, kind, the names of its arguments...). The kind is ONE, TWO or THREE
 * for so many tensors, which broadcast, or INT_AND_ONE for an int from 0 and then a tensor. */

#define SPECIAL_FUNCTIONS(ENTRY)                         \
  ENTRY(betainc, Betainc, THREE, "a", "b", "x")          \
  ENTRY(betaln, Betaln, TWO, "a", "b")                   \
  ENTRY(digamma, Digamma, ONE, "input")                  \
  ENTRY(entr, Entr, ONE, "input")                        \
  ENTRY(erfcx, Erfcx, ONE, "input")                      \
  ENTRY(gammainc, Gammainc, TWO, "a", "x")               \
  ENTRY(gammaincc, Gammaincc, TWO, "a", "x")             \
  ENTRY(gammaln, Gammaln, ONE, "input")                  \
  ENTRY(log_ndtr, LogNdtr, ONE, "input")                 \
  ENTRY(ndtr, Ndtr, ONE, "input")                        \
  ENTRY(ndtri, Ndtri, ONE, "input")                      \
  ENTRY(ndtri_exp, NdtriExp, ONE, "input")               \
  ENTRY(polygamma, Polygamma, INT_AND_ONE, "n", "input") \
  ENTRY(xlog1py, Xlog1py, TWO, "x", "y")

#ifdef SPECIAL_FORMULAS /* formulas.h includes this file again for these. */
#include "special/betainc.h"
#include "special/betaln.h"
#include "special/digamma.h"
#include "special/entr.h"
#include "special/erfcx.h"
#include "special/gammainc.h"
#include "special/gammaln.h"
#include "special/log_ndtr.h"
#include "special/ndtr.h"
#include "special/ndtri.h"
#include "special/ndtri_exp.h"
#include "special/polygamma.h"
#include "special/xlog1py.h"
#endif
