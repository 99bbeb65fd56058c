/* The list of special functions. Schemas, kernels, derivatives and C functions expand from it.
 *
 * An entry is (name, struct, kind, stock, the names of its arguments...). The kind is ONE, TWO or
 * THREE for so many tensors, which broadcast, or INT_AND_ONE for an int from 0 and then a tensor.
 * `stock` is the aten operator that accelerate_torch serves with it, or "". */

#define SPECIAL_FUNCTIONS(ENTRY)                                      \
  ENTRY(betainc, Betainc, THREE, "", "a", "b", "x")                   \
  ENTRY(betaincc, Betaincc, THREE, "", "a", "b", "x")                 \
  ENTRY(betainccinv, Betainccinv, THREE, "", "a", "b", "q")           \
  ENTRY(betaincinv, Betaincinv, THREE, "", "a", "b", "p")             \
  ENTRY(betaln, Betaln, TWO, "", "a", "b")                            \
  ENTRY(digamma, Digamma, ONE, "digamma", "input")                    \
  ENTRY(entr, Entr, ONE, "special_entr", "input")                     \
  ENTRY(erfcx, Erfcx, ONE, "special_erfcx", "input")                  \
  ENTRY(gammainc, Gammainc, TWO, "igamma", "a", "x")                  \
  ENTRY(gammaincc, Gammaincc, TWO, "igammac", "a", "x")               \
  ENTRY(gammainccinv, Gammainccinv, TWO, "", "a", "q")                \
  ENTRY(gammaincinv, Gammaincinv, TWO, "", "a", "p")                  \
  ENTRY(gammaln, Gammaln, ONE, "lgamma", "input")                     \
  ENTRY(i0, I0, ONE, "i0", "input")                                   \
  ENTRY(i0e, I0e, ONE, "special_i0e", "input")                        \
  ENTRY(i1, I1, ONE, "special_i1", "input")                           \
  ENTRY(i1e, I1e, ONE, "special_i1e", "input")                        \
  ENTRY(log_ndtr, LogNdtr, ONE, "special_log_ndtr", "input")          \
  ENTRY(ndtr, Ndtr, ONE, "", "input")                                 \
  ENTRY(ndtri, Ndtri, ONE, "special_ndtri", "input")                  \
  ENTRY(ndtri_exp, NdtriExp, ONE, "", "input")                        \
  ENTRY(polygamma, Polygamma, INT_AND_ONE, "polygamma", "n", "input") \
  ENTRY(stdtr, Stdtr, TWO, "", "df", "t")                             \
  ENTRY(stdtrit, Stdtrit, TWO, "", "df", "p")                         \
  ENTRY(xlog1py, Xlog1py, TWO, "special_xlog1py", "x", "y")

#ifdef SPECIAL_FORMULAS /* special/apply.h includes this file again for these. */
#include "special/math/bessel.h"
#include "special/math/betainc.h"
#include "special/math/betaincinv.h"
#include "special/math/betaln.h"
#include "special/math/digamma.h"
#include "special/math/entr.h"
#include "special/math/erfcx.h"
#include "special/math/gammainc.h"
#include "special/math/gammaincinv.h"
#include "special/math/gammaln.h"
#include "special/math/log_ndtr.h"
#include "special/math/ndtr.h"
#include "special/math/ndtri.h"
#include "special/math/ndtri_exp.h"
#include "special/math/polygamma.h"
#include "special/math/student.h"
#include "special/math/xlog1py.h"
#endif
