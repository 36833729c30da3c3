# Finds one of gensim's C kernels. A plain cimport compiles, but fails on import when gensim was
# built with another Cython, so the pointer comes from the module's capsule instead.
from cpython.pycapsule cimport PyCapsule_GetName, PyCapsule_GetPointer


cdef inline void *gensim_kernel(str module, str name, str expected) except NULL:
    """`expected` is the C signature, with float for gensim's REAL_t and uint32_t for NumPy's."""
    import importlib
    import re

    capsule = getattr(importlib.import_module(module), "__pyx_capi__", {}).get(name)
    found = "missing"
    if capsule is not None:
        found = PyCapsule_GetName(capsule).decode()
        found = re.sub(r"__pyx_t_\w+_REAL_t", "float", found).replace("__pyx_t_5numpy_", "")
    if found.replace(" ", "") != expected.replace(" ", ""):
        raise ImportError(
            f"This gensim's {module}.{name} is {found}, where gensim_labels needs {expected}. "
            "Install gensim 4.4."
        )
    return PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule))
