"""The same recursions, compiled by Numba and spread over the cores.

Nothing here changes an answer or knows an algorithm, and nothing outside this folder knows Numba
but ``backends``. ``layout`` arranges a matrix for the processor's vector instructions, ``twins``
gives each step a compiled body, and ``jit`` compiles whatever is written in those steps.
"""

import numpy as np

from hmmref.engine.compiled import block_twins, twins  # noqa: F401 (importing defines them)
from hmmref.engine.compiled.jit import jit
from hmmref.engine.compiled.layout import aligned, lay_out
from hmmref.engine.compiled.threads import spread
from hmmref.engine.plain import Backend, Kernel

# Until a large block has been freed, glibc hands every freed table back to the system, and each
# update then spends a third of its time on page faults. This one is never touched.
np.empty(3 * 10**6)


class Compiled(Backend):
    zeros = staticmethod(aligned)
    lay_out = staticmethod(lay_out)
    spread = staticmethod(spread)

    def block_width(self, steps: int) -> int:
        return block_twins.WIDTH

    def prepared(self, kernel: Kernel, allocates: bool = True) -> Kernel:
        return jit(kernel, allocates)  # type: ignore[no-any-return]
