"""Machine code: the kernel decorator, its compiler, maths, the heap, threads and freezing."""
