"""Machine code: the kernel decorator, maths, the heap, the thread pool and freezing."""
