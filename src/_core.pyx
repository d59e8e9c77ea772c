"""The compiled backend: typed, parallel loops around the C kernels."""

cimport numpy as cnp
from cpython.pycapsule cimport PyCapsule_New
from kernels cimport cgb_core, cgb_isa, cgb_mixture_of_samples, cgb_split_of_samples, cgb_usable_isa

cnp.import_array()

cdef const cgb_isa *isa = cgb_usable_isa(0)
cdef cgb_core exported = cgb_core(&isa, cgb_split_of_samples, cgb_mixture_of_samples)
CAPSULE = PyCapsule_New(&exported, "cgb_core", NULL)  # for cython_api


def usable_isas():
    """The instruction sets that run here, fastest first."""
    names = []
    while cgb_usable_isa(len(names)):
        names.append(cgb_usable_isa(len(names)).name.decode())
    return names


def use_isa(name):
    global isa
    isa = cgb_usable_isa(usable_isas().index(name))


def isa_name():
    return isa.name.decode()


include "loops/parallel.pxi"
include "loops/workers.pxi"
include "loops/brief.pxi"
include "loops/operands.pxi"
include "loops/elementwise.pxi"
include "loops/broadcast.pxi"
include "loops/shortcut.pxi"
include "loops/classes.pxi"
include "loops/groups.pxi"
include "loops/samples.pxi"
include "loops/problems.pxi"
include "loops/sparse.pxi"
include "loops/models.pxi"
include "loops/figures.pxi"
include "loops/binomial.pxi"
include "loops/sketches.pxi"
include "loops/information.pxi"
include "loops/estimators.pxi"
include "loops/scores.pxi"
include "loops/splits.pxi"
include "loops/cutpoints.pxi"
