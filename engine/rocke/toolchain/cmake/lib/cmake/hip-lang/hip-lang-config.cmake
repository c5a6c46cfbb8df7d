# CMake reads this for the HIP language, and links what it names. Our compiler links the runtime by itself.
